import json

import pytest

from bnlang.cli.app import run
from tests.scoring.nets import coin

NET = "\n".join([coin("A", "", 1), coin("B", "A", 0.3, 0.6), "queries q {\nP(B = yes | A = no)\n%s}\n"])


@pytest.mark.parametrize("command", ["query", "sensitivity"])
def test_an_impossible_declared_query_does_not_stop_the_others(tmp_path, capsys, command):
    path = tmp_path / "net.bn"
    path.write_text(NET % "P(B = yes)\n")
    assert run([command, str(path), "--format", "json"]) == 0
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert [each["probability"] for each in result["answers"]] == [pytest.approx(0.3)]
    assert [each["query"] for each in result["unanswered"]] == ["P(B = yes | A = no)"]
    assert "P(B = yes | A = no) has no answer: the evidence is impossible" in printed.err
    path.write_text(NET % "")
    assert run([command, str(path)]) == 2
