"""`do`, against the truncated factorisation, pyAgrum and simulation."""

from itertools import product

import numpy as np
import pytest

import bnlang
from bnlang.analysis import Workspace
from bnlang.compiler import compile_query
from bnlang.ide.completion import complete
from bnlang.ide.hover import hover
from bnlang.model import Query, Term
from bnlang.scoring.estimate import probability
from bnlang.scoring.sensitivity import influences, with_number
from bnlang.syntax.formatter import format_text
from tests.support import random_network

# The ill are treated more often, so the treated recover less often, although the treatment helps.
WARD = """
node Ill {
  states yes, no
  table { 0.5, 0.5 }
}
node Treated {
  states yes, no
  parents Ill
  ess 10
  table {
    yes: 0.9, 0.1
    no:  0.1, 0.9
  }
}
node Recovers {
  states yes, no
  parents Ill, Treated
  ess 99
  table {
    yes, yes: 0.4, 0.6
    yes, no:  0.2, 0.8
    no, yes:  0.9, 0.1
    no, no:   0.8, 0.2
  }
}
"""
EFFECT = "P(Recovers = yes | do(Treated = yes))"


def saved(tmp_path, text):
    (path := tmp_path / "ward.bn").write_text(text)
    return path


@pytest.mark.parametrize("seed", range(12))
def test_interventions_match_enumeration(seed):
    network = random_network(seed)
    target, first, second, seen = np.random.default_rng(seed).permutation(list(network.nodes))[:4]
    expected = np.zeros(len(network[target].states))
    for config in product(*map(range, network.shape(network.nodes))):
        case = dict(zip(network.nodes, config, strict=True))
        if (case[first], case[second], case[seen]) == (0, 1, 1):
            kept = (node for node in network.nodes.values() if node.name not in (first, second))
            expected[case[target]] += np.prod([n.distribution.dense[tuple(map(case.get, n.family))] for n in kept])
    answers = bnlang.Net(network).answers(f"P({target} | do({first} = s0, {second} = s1), {seen} = s1)")
    assert [each.probability for each in answers] == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize("seed", range(4))
def test_interventions_match_pyagrum(seed):
    gum = pytest.importorskip("pyagrum")
    causal = gum if hasattr(gum, "CausalModel") else pytest.importorskip("pyagrum.causal")
    net = bnlang.Net(random_network(seed))
    cause = max(list(net.nodes)[:-1], key=lambda name: len(net.nodes[name].parents) * len(net.network.children[name]))
    model = causal.CausalModel(net.to_pyagrum())
    expected = causal.causalImpact(model, on="N5", doing=cause, values={cause: "s1"})[1].toarray()
    assert [each.probability for each in net.answers(f"P(N5 | do({cause} = s1))")] == pytest.approx(expected, abs=1e-6)


def test_the_error_bar_leaves_out_the_table_that_is_cut(tmp_path):
    answer = bnlang.load(saved(tmp_path, WARD)).query(EFFECT)
    assert answer.probability == pytest.approx(0.65)
    assert answer.estimate.variance == pytest.approx(0.25 * (0.4 * 0.6 + 0.9 * 0.1) / 100)


def test_data_answer_through_the_refitted_net_and_never_by_a_count(tmp_path):
    net = bnlang.load(saved(tmp_path, WARD + f"queries asked {{ {EFFECT} }}\n"))
    cases = net.sample(40_000)
    said = net.with_sources(cases).query(EFFECT).by_source["data"]
    assert (said.frequency, said.verdict) == (None, "agreed")
    assert said.interval()[0] < 0.65 < said.interval()[1]
    assert bnlang.check(net, cases).ok


def test_a_hidden_confounder_leaves_the_data_undecided(tmp_path):
    net = bnlang.load(saved(tmp_path, WARD))
    said = net.with_sources(net.sample(5000).drop_columns("Ill")).query(EFFECT).by_source["data"]
    assert (said.unrecorded, said.verdict) == (("Ill",), "undecided")


def test_a_state_that_never_occurs_can_be_set(tmp_path):
    net = bnlang.load(saved(tmp_path, WARD.replace("0.5, 0.5", "0, 1")))
    assert [each.probability for each in net.answers("P(Treated = yes | do(Ill))")] == pytest.approx([0.9, 0.1])


@pytest.mark.parametrize(("form", "rules"), [("do({})", []), ("{}", ["failed-assert"])])
def test_assertions_tell_doing_from_seeing(tmp_path, form, rules):
    sides = (f"P(Recovers = yes | {form.format(f'Treated = {state}')})" for state in ("yes", "no"))
    path = saved(tmp_path, WARD + f"assert {' > '.join(sides)}\n")
    assert [found.rule for found in bnlang.check(path).diagnostics] == rules


def test_sensitivity_curves_are_those_of_the_cut_net():
    network = random_network(3)
    query = Query((Term("N0", 0),), (Term("N3", 1), Term("N5", 0)), ("N3",))
    found = influences(network, query, 10)
    assert found and "N3" not in {each.node for each in found}
    for each in found:
        changed = network.with_nodes(with_number(network[each.node], each.row, each.state, 1.0))
        assert each.at_one == pytest.approx(probability(changed, query))


@pytest.mark.parametrize("name", ["copy.bn", "copy.npz"])
def test_an_intervention_is_saved(tmp_path, name):
    net = bnlang.load(saved(tmp_path, WARD + "queries asked { P(Recovers | Ill = no, do(Treated = yes)) }\n"))
    net.save(tmp_path / name)
    [query] = bnlang.load(tmp_path / name).network.query_sets[0].queries
    assert query == Query((Term("Recovers"),), (Term("Ill", 1), Term("Treated", 0)), ("Treated",))


def test_a_node_may_still_be_called_do(tmp_path):
    network = bnlang.load(saved(tmp_path, WARD.replace("Ill", "do"))).network
    assert compile_query(network, "P(Treated | do = yes)").intervened == ()
    assert compile_query(network, "P(Treated | do (do = yes))").intervened == ("do",)


@pytest.mark.parametrize(
    ("text", "said"), [("P(do(Ill = yes))", "after the bar"), ("P(Recovers | do(Ill = yes), Ill = no)", "twice")]
)
def test_a_misplaced_intervention_is_explained(tmp_path, text, said):
    with pytest.raises(bnlang.BnlangError, match=said):
        bnlang.load(saved(tmp_path, WARD)).query(text)


def test_a_wrong_effect_is_disputed_and_shown_on_hover(tmp_path):
    bnlang.load(saved(tmp_path, WARD)).sample(20_000).to_pandas().to_csv(tmp_path / "cases.csv", index=False)
    text = WARD.replace("0.4, 0.6", "0.9, 0.1") + f'data ward from "cases.csv"\nqueries asked {{ {EFFECT} }}\n'
    checked = bnlang.check(saved(tmp_path, text))
    [found] = [each for each in checked.diagnostics if each.rule == "disputed-query"]
    assert (found.evidence["query"], found.evidence["frequency"]) == (EFFECT, None)
    assert found.evidence["source_probability"] == pytest.approx(0.65, abs=0.02)
    shown = "\n".join(hover(checked.analysis, text.index("do(")).paragraphs)
    assert EFFECT in shown and "0.900" in shown and "disputed" in shown


def test_the_editor_formats_and_completes_an_intervention(tmp_path):
    assert format_text("assert P(A=a|do (B=b),C=c)>0.1\n") == "assert P(A = a | do(B = b), C = c) > 0.1\n"

    def offered(typed):
        text = f"{WARD}assert P({typed}"
        return {each.label for each in complete(Workspace().compile(tmp_path / "ward.bn", text), len(text))[1]}

    nodes = {"Ill", "Treated", "Recovers"}
    assert offered("") == offered("Recovers = yes | do(") == nodes
    assert offered("Recovers = yes | ") == {*nodes, "do"}
    assert offered("Recovers = yes | do(Ill = ") == {"yes", "no"}
