import pytest

import bnlang
from tests.audit.mill import MILL, check, draw, edited, of_rule, scramble, warned

STAR, ELSE = ("yes, *: 0.8, 0.2", "yes, *: 0.6, 0.4"), ("no, night: 0.3, 0.7", "else: 0.5, 0.5")
CAUSE, LEAK = ("Heat = hot: 0.3", "Heat = hot: 0.6"), ("leak: 0.02", "leak: 0.1")


def accepts(rule, *subjects):
    return "".join(f'accept {rule} {subject} because "known"\n' for subject in subjects)


def against(kind, folder, text):
    if kind == "opinion":
        (folder / "truth.bn").write_text(MILL, encoding="utf-8")
        (folder / "mill.bn").write_text(text + 'opinion truth from "truth.bn"\n', encoding="utf-8")
        return bnlang.check(folder / "mill.bn")
    return check(folder, text, {name: cells for name, cells in draw().items() if (kind, name) != ("hidden", "Wear")})


@pytest.mark.parametrize("kind", ["complete", "hidden", "opinion"])
@pytest.mark.parametrize(
    "rows", [{"Dust(yes, *)": STAR, "Dust(else)": ELSE}, {"Stop(*, hot)": CAUSE, "Stop(leak)": LEAK}], ids=["*", "leak"]
)
def test_each_accepted_row_covers_itself_and_no_other(tmp_path, kind, rows):
    belief = edited(*rows.values())
    for accepted, other in zip(rows, reversed(rows), strict=True):
        (found,) = (
            each
            for each in against(kind, tmp_path, belief + accepts("disputed-table", accepted)).diagnostics
            if each.severity == "warning" or each.rule == "stale-accept"
        )
        assert belief.splitlines()[found.line - 1].strip() == rows[other][1]
        assert len(found.evidence["rows"]) == 1
    both = against(kind, tmp_path, belief + accepts("disputed-table", *rows))
    assert (warned(both), of_rule(both, "stale-accept")) == ([], [])


def test_an_accepted_member_does_not_break_up_its_accepted_group(tmp_path):
    columns = draw()
    for seed, name in enumerate(["Heat", "Wear", "Noise"], 1):  # seed 0 drew the cases
        scramble(columns, name, 0.3, seed)
    text = MILL + "group Core { Heat, Wear, Noise }\n" + accepts("disputed-group", "Core")
    checked = check(tmp_path, text + accepts("disputed-node", "Wear"), columns)
    assert (warned(checked), of_rule(checked, "stale-accept")) == ([], [])
