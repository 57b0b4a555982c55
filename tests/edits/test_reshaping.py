"""The fixes after a hand edit of `parents`."""

import numpy as np
import pytest

from bnlang.analysis import Workspace
from bnlang.edits import apply

ROOTS = """\
node A { states yes, no
  table { 0.5, 0.5 } }
node B { states yes, no
  table { 0.5, 0.5 } }
node C { states low, mid, high
  table { 0.2, 0.3, 0.5 } }
"""
BY_A = "\n    yes: 10%, rest ess 20  # seen\n    no -> off\n  "
BY_A_C = "\n    yes, low: 0.4, 0.6\n    yes, *: 0.1, 0.9\n    else: 0.7, 0.3\n  "


def net(parents, rows):
    return f"{ROOTS}node X {{\n  states on, off\n  {parents and 'parents ' + parents}\n  table {{{rows}}}\n}}\n"


def offered(folder, text):
    analysis = Workspace().analyse(folder / "net.bn", text)
    fixes = [fix for fix in analysis.fixes(analysis.diagnostics[0]) if fix.kind == "reshape-rows"]
    results = {fix.title: Workspace().compile(folder / "net.bn", apply(text, fix.edits)) for fix in fixes}
    assert not any(result.compilation.errors for result in results.values())
    return results


@pytest.mark.parametrize(
    ("parents", "rows", "expected"),
    [
        ("A, C", BY_A, {"Spread the rows over the states of C": [[0.1] * 3, [0] * 3]}),
        (
            "A, B",
            BY_A,
            {
                "Spread the rows over the states of B": [[0.1, 0.1], [0, 0]],
                "Spread the rows over the states of A": [[0.1, 0], [0.1, 0]],
            },
        ),
        ("A", " 0.3, rest ", {"Spread the rows over the states of A": [0.3, 0.3]}),
        (
            "A, C, B",
            BY_A_C,
            {"Spread the rows over the states of B": [[[0.4] * 2, [0.1] * 2, [0.1] * 2], [[0.7] * 2] * 3]},
        ),
        ("A", BY_A_C, {"Merge the rows by averaging over column 2 (low)": [0.2, 0.7]}),
        ("", BY_A, {"Merge the rows by averaging over column 1 (yes, no)": 0.05}),
        ("C", BY_A, {"Merge the rows by averaging over column 1 (yes, no), and spread them over C": [0.05] * 3}),
        ("C, A", BY_A_C, {"Put the rows' states in the parents' order": [[0.4, 0.7], [0.1, 0.7], [0.1, 0.7]]}),
        ("A", BY_A.replace("yes", "yse"), {}),
        ("A", BY_A.replace("yes", "yes, no"), {}),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_rows_follow_the_parents(tmp_path, parents, rows, expected, ending):
    results = offered(tmp_path, net(parents, rows).replace("\n", ending))
    assert list(results) == list(expected)
    for title, result in results.items():
        np.testing.assert_allclose(result.network["X"].distribution.dense[..., 0], expected[title])
        assert all((kept in result.compilation.text) == (kept in rows) for kept in ("# seen", "ess 20"))


def test_the_rows_can_be_filled_from_the_cases(tmp_path):
    counts = {"yes,yes": 100, "yes,no": 300, "no,yes": 600, "no,no": 900}
    lines = [f"{key},on,{count}\n{key},off,{1000 - count}\n" for key, count in counts.items()]
    (tmp_path / "d.csv").write_text("A,B,X,n\n" + "".join(lines))
    text = 'data d from "d.csv" { weight "n" }\naccept disputed-table X(no) because "x"\n' + net("A, B", BY_A)
    table = offered(tmp_path, text)["Fill the rows from d"].network["X"].distribution
    np.testing.assert_allclose(table.rows[:, 0], [0.1, 0.3, 0.6, 0.9], atol=0.002)
    assert table.shared_marks and table.ess.tolist() == [1001] * 4


def test_a_parent_can_be_replaced_by_one_that_shares_a_state(tmp_path):
    text = net("B", BY_A).replace("B { states yes, no", "B { states yes, never")
    assert list(offered(tmp_path, text)) == [
        "Merge the rows by averaging over column 1 (yes, no), and spread them over B"
    ]


def test_a_cause_that_is_no_longer_a_parent_can_be_removed(tmp_path):
    text = net("A", "\n A = yes: 0.8\n C = low: 0.5\n C = mid: 0.2\n").replace("table {\n", "noisy-or {\n")
    result = offered(tmp_path, text)["Remove the rows for C"]
    np.testing.assert_allclose(result.network["X"].distribution.dense[:, 0], [0.8, 0])


def test_rows_that_are_all_too_short_give_one_error(tmp_path):
    assert len(Workspace().compile(tmp_path / "net.bn", net("A, C", BY_A)).compilation.errors) == 1


@pytest.mark.parametrize(
    ("parents", "rows", "before", "after"),
    [
        ("C, A", BY_A, "no", "*, no"),
        ("A, C", BY_A, "no, mid", "no, mid"),
        ("A", BY_A_C, "yes, low", "yes"),
        ("C", BY_A_C, "yes, low", "low"),
        ("C, A", BY_A_C, "yes, low", "low, yes"),
        ("C, A", BY_A_C, "low, yes", "low, yes"),
        ("A, C, B", BY_A_C, "else", "else"),
        ("", BY_A, "no", "else"),
    ],
)
def test_an_accepted_row_follows_the_parents(tmp_path, parents, rows, before, after):
    line = 'accept disputed-table X({}) because "x"\n'
    (result,) = offered(tmp_path, net(parents, rows) + line.format(before)).values()
    assert result.compilation.text.endswith(line.format(after))
