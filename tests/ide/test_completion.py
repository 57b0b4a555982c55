import pytest

from bnlang.compiler import Compiler
from bnlang.errors import BnlangError
from bnlang.ide.completion import complete
from bnlang.ide.declared import header
from tests.ide.marked import compiled

NET = """\
node A { states a1, "a 2"
  table { 0.5, 0.5 } }
node data { states table, else2
  parents A
  table { else: 0.5, 0.5 } }
node Late { states x, y
  parents New
  table { else: 0.5, 0.5 } }
group G { A }
opinion other from "other.bn"
"""
NEW = "node New {\n  states n1, n2, n3\n  parents A, data\n  "
DATA = 'data d from "d.csv" {\n  '
NODES = "A|data|Late"
COLUMNS = 'first|the "second"'


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("no$", "network|node|data|opinion|group|tiers|forbid|queries|assert|propose|accept|layout"),
        ("node $", ""),
        ("# no$", ""),
        ("network {\n  $\n}", "alpha|tolerance|ess"),
        ("node New {\n  states $", ""),
        ("node New {\n  states a, b\n  parents $\n}", "A|data"),
        ("node New {\n  states a, b\n  parents A, # more\n    d$", "data"),
        (NEW + "$", "states|parents|table|noisy-or|noisy-max|logistic|cuts|ess|title|table { … }"),
        (NEW + "table {\n  $\n}\n}", "a1|a 2|*|else|rows …"),
        (NEW + "table {\n  a1, $", "table|else2|*"),
        (NEW + "table {\n  a1, table, $", ""),
        (NEW + "table {\n  a1, table: 1, 0, 0\n  a$", "a1|a 2|*|else"),
        (NEW + "table {\n  *, table -> $", "n1|n2|n3"),
        (NEW + "table {\n  else: 0.2, r$", "rest"),
        (NEW + "table {\n  else: 0.2, rest $", "ess"),
        (NEW + "noisy-max {\n  $", "A|data|leak"),
        (NEW + "noisy-max {\n  data = $", "table|else2"),
        ("data d $", "from"),
        (DATA + "$", "column|missing|ignore|weight|encoding|sheet|cluster|survey-weight|selected|time|random-sample"),
        (DATA + "selected $", "by"),
        (DATA + "selected by $", NODES),
        (DATA + 'cluster "$"\n}', COLUMNS),
        (DATA + 'survey-weight "$"\n}', COLUMNS),
        (DATA + 'time "A" $', "from"),
        (DATA + "column $", NODES + "|G"),
        (DATA + "column A $", "from"),
        (DATA + 'column A from "$"\n}', COLUMNS),
        (DATA + 'weight "fi$', COLUMNS),
        (DATA + 'column A from "first" {\n  $', "a1|a 2"),
        (DATA + "ignore A, $", NODES + "|G"),
        (DATA + "ignore A where $", COLUMNS),
        (DATA + 'ignore A where "a" = "x" $', "and"),
        (DATA + 'ignore A where "a" = "x" and $', COLUMNS),
        ('data d from "absent.csv" {\n  weight $', ""),
        ("group H { A, $ }", NODES),
        ("queries q {\n  $", "P"),
        ("queries q {\n  10%: P($)", NODES),
        ("queries q {\n  P(A | data = $", "table|else2"),
        ("assert P(A = a1) > P(A = $", "a1|a 2"),
        ("propose p {\n  add A -> $", NODES),
        ("accept disputed-node $", NODES + "|G"),
        ("accept disputed-table data($", "a1|a 2|*|else"),
        ("accept disputed-query P(A = $", "a1|a 2"),
        ("accept missing-link A -> data $", "because|in"),
        ("accept missing-link A -> data in $", "other"),
        ('accept missing-link A -> data because "$', ""),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_what_fits(tmp_path, typed, expected, ending):
    (tmp_path / "d.csv").write_text('first,"the ""second"""\n1,2\n')
    _, found = complete(*compiled(tmp_path, (NET + typed).replace("\n", ending)))
    assert "|".join(each.label for each in found) == expected


def test_rules_follow_accept(tmp_path):
    assert "missing-link" in [each.label for each in complete(*compiled(tmp_path, "accept missing-$"))[1]]


@pytest.mark.parametrize(
    ("typed", "rows"),
    [(NEW + "ta$\n}", 4), (NEW + "table {\n  $\n  }\n}", 4), ("node New {\n  states a, b\n  $\n}", 1)],
)
def test_a_skeleton_completes_the_node(tmp_path, typed, rows):
    analysis, offset = compiled(tmp_path, NET + typed)
    (start, end), found = complete(analysis, offset)
    text = analysis.compilation.text
    result = Compiler().compile(text[:start] + "".join(found[-1].parts) + text[end:])
    assert not result.errors
    assert len(result.network["New"].distribution.rows) == rows


def test_a_half_typed_path_to_a_vast_folder_is_not_searched(tmp_path, monkeypatch):
    monkeypatch.setattr("bnlang.data.parquet.MAX_FOLDER_ENTRIES", 3)
    for name in "abcd":
        (tmp_path / name).touch()
    analysis, offset = compiled(tmp_path, NET + 'data d from "." {\n  weight $\n}')
    assert complete(analysis, offset)[1] == []
    with pytest.raises(BnlangError, match="limit of 3"):
        header(analysis, analysis.compilation.tree.declarations[-1])
