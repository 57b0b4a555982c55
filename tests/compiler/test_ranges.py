import pytest
from scipy import stats

import bnlang
from bnlang.compiler import Compiler
from bnlang.edits import apply
from bnlang.edits.settings import declare_ess
from bnlang.syntax.formatter import format_text


def root(row, states="a, b"):
    return f"node X {{\n  states {states}\n  ess 5\n  table {{ {row} }}\n}}\n"


@pytest.mark.parametrize(
    ("row", "numbers", "ess"),
    [
        ("20% to 40%, rest", [0.3, 0.7], 79.7),
        ("0.2 to 2/5, 70%", [0.3, 0.7], 79.7),
        ("20% to 40%, rest ess 7", [0.3, 0.7], 7),
        ("20% to 40%, 50% to 70%", [0.35, 0.65], 79.7),
        ("0 to 1, rest", [0.5, 0.5], 2.84),
        ("1% to 2%, 20% to 40%, rest", [0.015, 0.3, 0.685], 79.7),
    ],
)
def test_a_range_gives_the_mean_and_the_ess(row, numbers, ess):
    text = root(row, ", ".join("abc"[: len(numbers)]))
    table = bnlang.loads(text).nodes["X"].distribution
    assert (table.rows[0].tolist(), table.ess[0]) == (pytest.approx(numbers), ess)
    assert format_text(text) == text


@pytest.mark.parametrize(("low", "high"), [(0.2, 0.4), (0.01, 0.03), (0.1, 0.9), (0.9, 1.0)])
def test_the_range_holds_about_95_percent_of_the_rows_distribution(low, high):
    table = bnlang.loads(root(f"{low} to {high}, rest")).nodes["X"].distribution
    beta = stats.beta(*table.rows[0] * table.ess[0])
    assert beta.cdf(high) - beta.cdf(low) == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("40% to 20%, rest", "must rise"),
        ("20 to 40%, rest", "% after both ends"),
        ("20 to 40, rest", "at most 1"),
        ("20% to rest, 0.5", "not a number"),
        ("20% to 40%, 10%", "between 0.3 and 0.5"),
        ("20% to, rest", "expected"),
    ],
)
def test_mistakes(row, message):
    with pytest.raises(bnlang.BnlangError, match=message):
        bnlang.loads(root(row))


CHILD = "node Y {{\n  states y, n\n  parents X\n  {}\n}}\n"


def test_a_revised_row_keeps_no_range_and_the_others_keep_theirs():
    truth = bnlang.loads(root("0.5, 0.5") + CHILD.format("table {\n a: 0.3, 0.7\n b: 0.9, 0.1\n }"))
    net = bnlang.loads(root("0.5, 0.5") + CHILD.format("table {\n a: 20% to 40%, rest\n b: 50% to 60%, rest\n }"))
    revised = net.revise(truth.sample(4000))
    assert "a: 20% to 40%, rest\n" in revised.text
    assert "60%" not in revised.text
    assert revised.table("Y")["b", "y"] == pytest.approx(0.9, abs=0.03)
    assert revised.table("Y").ess[1] > 1500


def test_declaring_an_ess_loosens_only_the_ranges_that_are_firmer():
    text = root("0.5, 0.5") + CHILD.format("table {\n a: 10% to 90%, rest\n b: 50% to 60%, rest\n }")
    loosened = bnlang.loads(apply(text, declare_ess(Compiler().compile(text), 20)))
    assert loosened.table("Y").ess.tolist() == [5, 20]


def test_a_range_in_noisy_or():
    table = bnlang.loads(root("0.5, 0.5") + CHILD.format("noisy-or { X = a: 20% to 40% }")).nodes["Y"].distribution
    assert (table.rows[0, 0], table.ess[0]) == (0.3, 79.7)
