"""The text that fixes produce, from findings that are made up here."""

from dataclasses import replace

import numpy as np
import pytest

from bnlang.audit.finding import Finding
from bnlang.compiler import Compiler
from bnlang.diagnostics import Diagnostic, Span
from bnlang.edits import apply
from bnlang.edits.digits import round_row
from bnlang.edits.fixes import fixes_for
from bnlang.edits.links import relink
from bnlang.model import Place, Table
from bnlang.syntax.words import TOKEN
from tests.support import TOUR

ROOTS = """\
data d from "d.csv"
node A {
  states yes, no
  table { 0.5, 0.5 }
}
"""
TOUR_TEXT = TOUR.read_text(encoding="utf-8")


def compiled(text):
    compilation = Compiler().compile(text)
    assert not compilation.errors
    return compilation


def fixed(text, kind, rule, **details):
    """The text after the fix of this kind, or None if none is offered."""
    finding = Finding(rule, "warning", Place("node", "A"), "", "d", **details)
    diagnostic = Diagnostic(rule, "warning", Span(0, 0), "", evidence={"source": "d", **finding.evidence})
    fixes = [fix for fix in fixes_for(compiled(text), diagnostic, finding) if fix.kind == kind]
    return compiled(apply(text, fixes[0].edits)).text if fixes else None


def refitted(text, name, parents, dense):
    return (replace(compiled(text).network[name], parents=parents, distribution=Table.from_dense(np.array(dense), 99)),)


def comments(text):
    return [word.rstrip() for word in TOKEN.findall(compiled(text).text) if word[0] == "#"]


def test_adding_and_removing_a_link_rewrites_only_the_rows():
    before = ROOTS + "node B {\n  states a, b  # two\n  # guessed\n  table { 0.5, rest ess 9 }  # rough\n}\n"
    repair = refitted(before, "B", ("A",), [[0.25, 0.75], [0.71234, 0.28766]])
    added = fixed(before, "add-link", "missing-link", nodes=("A", "B"), repair=repair)
    assert added == ROOTS + (
        "node B {\n  states a, b  # two\n  parents A\n  # guessed\n"
        "  table {\n    yes: 0.25,  0.75 ess 9\n    no:  0.712, 0.288 ess 9\n  }  # rough\n}\n"
    )
    added = added.replace("0.288 ess 9", "0.288 ess 9  # unsure")
    removed = fixed(
        added, "remove-link", "superfluous-link", nodes=("A", "B"), repair=refitted(added, "B", (), [0.4, 0.6])
    )
    assert removed == ROOTS + (
        "node B {\n  states a, b  # two\n  # guessed\n  table {\n    0.4, 0.6 ess 9\n    # unsure\n  }  # rough\n}\n"
    )


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["Smoker", "Cancer", "Lesion", "XRay", "Dyspnoea"])
def test_any_change_of_one_link_gives_the_repair_and_keeps_the_comments(name, ending):
    text = TOUR_TEXT[: TOUR_TEXT.index("propose")].replace("parents Smoker, Age", "parents Smoker,  # first\n    Age")
    text = (text + 'accept disputed-table Cancer(yes, old) because "x"\n').replace("\n", ending)
    compilation, rng = compiled(text), np.random.default_rng(0)
    network, old = compilation.network, compilation.network[name].parents
    added = [(new, *old) for new in network.nodes if new not in (*old, *network.descendants([name]))]
    for parents in [*added, *(tuple(each for each in old if each != gone) for gone in old)]:
        dense = rng.dirichlet(np.ones(len(network[name].states)), network.shape(parents))
        after = apply(
            text, relink(compilation, replace(network[name], parents=parents, distribution=Table.from_dense(dense)))
        )
        node = compiled(after).network[name]
        found = np.moveaxis(
            node.distribution.dense, [node.parents.index(each) for each in parents], range(len(parents))
        )
        np.testing.assert_allclose(found, dense, atol=1e-3)
        assert comments(after) == comments(text)
        assert after.count("\n") == after.count(ending)


def test_an_accepted_base_stays_the_base_under_a_new_cause():
    node = "node B {\n  states y, n\n  parents A\n  logistic {\n    base: 0.1\n    A = yes: 2\n  }\n}\n"
    text = ROOTS + ROOTS[ROOTS.index("node") :].replace("node A", "node C") + node
    text += 'accept disputed-table B(base) because "x"\n'
    repair = compiled(text.replace("parents A", "parents A, C").replace("A = yes: 2", "A = yes: 2\nC = yes: 3"))
    after = compiled(apply(text, relink(compiled(text), repair.network["B"])))
    assert after.network.acceptances == repair.network.acceptances


def test_rows_that_a_new_link_leaves_alone_keep_their_spelling():
    lesion = compiled(TOUR_TEXT).network["Lesion"].distribution.dense
    dense = np.stack([lesion, lesion], axis=2)
    dense[1, 1, 0] = 0.25, 0.75
    repair = refitted(TOUR_TEXT, "Lesion", ("Cancer", "Tuberculosis", "Smoker"), dense)
    rows = "    no, no, yes: 0.25, 0.75\n    no, no, no -> no\n    else -> yes\n"
    text = TOUR_TEXT.replace("    # a certain outcome", "")
    assert rows in fixed(text, "add-link", "missing-link", nodes=("Smoker", "Lesion"), repair=repair)


def disputed(text, kind, counts):
    evidence = {"rows": [{"row": 0, "counts": counts, "size": sum(counts)}]}
    repair = refitted(text, "A", (), np.array(counts) / sum(counts))
    return fixed(text, kind, "disputed-table", nodes=("A",), rows=(0,), repair=repair, evidence=evidence)


@pytest.mark.parametrize(
    ("before", "counts", "after"),
    [
        ("0.6,   rest ess 9", [1805, 710], "0.718,   rest ess 9"),
        ("0.5, 0.5", [1, 10**10 - 1], "1e-10, 0.9999999999"),
        ("-> yes", [90, 10], "0.9, 0.1"),
        ("1/2, 50%", [3, 99_997], "3e-05, 0.99997"),
    ],
)
def test_taking_a_row(before, counts, after):
    assert disputed(ROOTS.replace("0.5, 0.5", before), "take-row", counts) == ROOTS.replace("0.5, 0.5", after)


def test_a_rounded_row_sums_to_one_within_the_slack_and_stays_close():
    for row in np.random.default_rng(0).dirichlet(np.full(7, 0.3), 200):
        written = np.array(round_row(row, 0.01), float)
        assert written.sum() == pytest.approx(1, abs=1e-6)
        assert (abs(written - row) <= np.minimum(row / 50, 0.001) + 1e-15).all()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", ' {\n  column A from "a" {\n    yes: "y"\n  }\n}'),
        (' { weight "n" }', ' {\n  weight "n"\n  column A from "a" {\n    yes: "y"\n  }\n}'),
        (' {\n  column A from "a"  # why\n}', ' {\n  column A from "a" {\n    yes: "y"\n  }  # why\n}'),
        (' {\n\tcolumn A {\n\t\tno: "n"\n\t}\n}', ' {\n\tcolumn A from "a" {\n\t\tno: "n"\n\t\tyes: "y"\n\t}\n}'),
    ],
)
def test_mapping_a_value_makes_the_blocks_that_it_needs(before, after):
    evidence = {"node": "A", "column": "a", "values": [{"value": "y", "nearest": "yes", "candidates": []}]}
    result = fixed(ROOTS.replace('.csv"', f'.csv"{before}'), "map-value", "unmatched-value", evidence=evidence)
    assert result == ROOTS.replace('.csv"', f'.csv"{after}')


@pytest.mark.parametrize(
    "mistake",
    [
        "nod B {\n  states a, b\n  table { 1, 0 }\n}\n",
        "node B {\n  states low-risk, b\n  table { 1, 0 }\n}\n",
        "node B {\n  states a, b\n  table { }\n}\n",
        "node B {\n  states a, b\n  parents A\n  table { yes: 1, 0 }\n}\n",
        "node B {\n  states a, b\n  parents A\n  table {\n    *: 1, 0\n    no: 1, 0\n  }\n}\n",
        "node B {\n  states a, b\n  parents A\n  noisy-or {\n    leak: 1\n    leak: 0\n  }\n}\n",
        "group G { a }\n",
        "assert P(A = Yes) > 0\n",
        'accept disputed-tabel A because "x"\n',
        "propose p {\n  remove A -> A\n}\n",
    ],
)
def test_the_fix_for_a_mistake_clears_it(mistake):
    compilation = Compiler().compile(ROOTS + mistake)
    [diagnostic] = compilation.diagnostics
    [fix] = fixes_for(compilation, diagnostic)
    after = apply(compilation.text, fix.edits)
    assert not compiled(after).diagnostics
    assert fix.changes_belief == (fix.kind == "add-rows")
