"""Every rule has a page, and a fixture in `rules/` that fires it against the mill's cases."""

import pkgutil
from pathlib import Path

import pytest

from bnlang.analysis import rules as pages
from bnlang.audit import rules
from bnlang.model.rules import AUDIT_RULES
from tests.audit import collecting
from tests.audit.mill import check, draw, edited, of_rule, scramble

FIXTURES = Path(__file__).parent / "rules"


def fixture(name):
    """Text to add to the mill. `# believe OLD => NEW` edits the net, and `# scramble NODE` damages a column.

    `# collect HOW` passes the cases through the function of that name in `collecting.py`.
    """
    text, columns, changes = (FIXTURES / f"{name}.txt").read_text(encoding="utf-8"), draw(), []
    for line in text.splitlines():
        if line.startswith("# believe "):
            changes.append(line.removeprefix("# believe ").replace("\\n", "\n").split(" => "))
        elif line.startswith("# scramble "):
            scramble(columns, line.removeprefix("# scramble "), 0.5)
        elif line.startswith("# collect "):
            columns = getattr(collecting, line.removeprefix("# collect "))(columns)
    return edited(*changes) + text, columns


def test_every_module_is_registered():
    assert {module.name.replace("_", "-") for module in pkgutil.iter_modules(rules.__path__)} == set(AUDIT_RULES)


@pytest.mark.parametrize("name", AUDIT_RULES)
def test_a_rule_has_a_page_and_a_fixture_that_fires_it(name, tmp_path):
    assert rules.rule(name).name == name
    assert len(pages.page(name).split("\n\n")) > 1
    assert (f"accept {name} " in pages.page(name)) == bool(AUDIT_RULES[name].subjects)
    assert of_rule(check(tmp_path, *fixture(name)), name)
