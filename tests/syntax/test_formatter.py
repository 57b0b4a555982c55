import re

import pytest

from bnlang.cli.app import run
from bnlang.syntax import parse
from bnlang.syntax.formatter import format_text
from tests import support

UNTIDY = """

# about

node   B{ states a,b,   # more
c


\tparents A
table{

yes :.5,25%,rest ess 3 # first
  # between
 "高":1/3 ,0.25,rest     # second
                         # goes on
else->c

} }
group G{A,B}
assert P( B=a|A=yes )>=.2"""

TIDY = """\
# about

node B {
  states a, b,          # more
    c

  parents A
  table {
    yes:  .5,  25%,  rest ess 3  # first
    # between
    "高": 1/3, 0.25, rest  # second
                           # goes on
    else -> c
  }
}
group G { A, B }
assert P(B = a | A = yes) >= .2
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_layout(ending):
    assert format_text(UNTIDY.replace("\n", ending)) == TIDY.replace("\n", ending)


@pytest.mark.parametrize("text", ["", TIDY, support.TOUR.read_text(encoding="utf-8")])
def test_tidy_text_is_left_alone(text):
    assert format_text(text) == text


def test_a_declaration_with_a_syntax_error_is_left_alone():
    assert format_text("group  G {A B}\ngroup  H {A}\n") == "group  G {A B}\ngroup H { A }\n"


def test_the_command_checks_shows_and_writes(tmp_path, capsys):
    (path := tmp_path / "a.bn").write_text(UNTIDY, encoding="utf-8")
    assert run(["fmt", "--check", str(tmp_path)]) == 1
    assert run(["fmt", "--diff", str(path)]) == 1
    assert "+group G { A, B }\n" in capsys.readouterr().out
    assert path.read_text(encoding="utf-8") == UNTIDY
    assert run(["fmt", str(path)]) == 0
    assert path.read_text(encoding="utf-8") == TIDY
    assert run(["fmt", "--check", str(path)]) == 0


def test_the_command_refuses_a_broken_or_foreign_file_and_does_the_rest(tmp_path, capsys):
    texts = {"a.bn": "group  G {A}\nnode {", "b.bif": "network  x {}", "c.bn": "group  G {A}"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    assert run(["fmt", *(str(tmp_path / name) for name in texts)]) == 2
    assert "a.bn:2:" in capsys.readouterr().err
    assert {name: (tmp_path / name).read_text() for name in texts} == texts | {"c.bn": "group G { A }\n"}


def test_the_command_as_a_filter():
    assert support.run("fmt", "-", input=UNTIDY).stdout == TIDY


def test_the_manual_shows_tidy_text():
    examples = re.findall(r"```bn\n(.*?)```", (support.ROOT / "docs" / "language.md").read_text("utf-8"), re.DOTALL)
    assert len(examples) > 5
    for example in examples:
        assert not parse(example).errors
        assert format_text(example) == example
