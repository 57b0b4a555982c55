from dataclasses import replace

import numpy as np
import pytest

from bnlang.audit.run import audit
from bnlang.compiler import compile_query, read_network
from bnlang.inference import sample
from bnlang.model import Assertion, Query, Term
from bnlang.scoring.advice import advise
from bnlang.scoring.sensitivity import holds, influences, smallest_change, with_number
from tests.scoring.nets import ask, chain, coin, drawn, enumerated, many_causes, net, source_of
from tests.support import TOUR, random_network


def moved(network, query, name, row, state, value):
    return enumerated(network.with_nodes(with_number(network[name], row, state, value)), query)


def test_influences_match_enumeration_with_noisy_max_and_pooled_rows():
    network = read_network(TOUR)
    query = compile_query(network, "P(Cancer = yes | Dyspnoea = mild, XRay = abnormal)")
    found = influences(network, query, 100)
    assert {each.node for each in found} == set(network.nodes)
    assert [abs(each.derivative) for each in found] == sorted((abs(each.derivative) for each in found), reverse=True)
    for each in found:
        at, step = (network, query, each.node, each.row, each.state), 1e-7 if each.value < 1 else -1e-7
        slope = (moved(*at, each.value + step) - enumerated(network, query)) / step
        assert each.derivative == pytest.approx(slope, rel=1e-4, abs=1e-6)
        for end, value in ((each.at_zero, 0), (each.at_one, 1)):
            assert np.isnan(end) or end == pytest.approx(moved(*at, value), abs=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_no_smaller_change_satisfies_an_assertion(seed):
    network = random_network(seed, size=4)
    left, right = Query((Term("N0", 0),), (Term("N3", 0),)), Query((Term("N2", 1),), (Term("N1", 0),))
    relation = "<" if enumerated(network, left) > enumerated(network, right) else ">"

    def satisfies(*change):
        return holds(moved(network, left, *change), relation, moved(network, right, *change))

    change = smallest_change(network, Assertion(left, relation, right))
    assert satisfies(change.node, change.row, change.state, change.new)
    reach = abs(change.new - change.old) - 0.002
    for name, node in network.nodes.items():
        for at, old in np.ndenumerate(node.distribution.rows):
            assert not any(
                satisfies(name, *at, new) for new in (old + np.linspace(-reach, reach, 7)).clip(1e-9, 1 - 1e-9)
            )


def test_failed_assertions():
    def said(assertion):
        return [(found.severity, found.message, found.help) for found in audit(net(chain(), assertion), []).findings]

    assert said("assert P(C = yes | B = yes) >= 0.9\nassert P(C = yes) <= 0.564") == []
    assert said("assert P(C = yes | B = yes) > 0.9") == [
        (
            "error",
            "P(C = yes | B = yes) is 0.9, and not > 0.9",
            "the smallest change of one number that satisfies it: yes in P(C | B = yes), from 0.9 to 0.901",
        )
    ]
    assert said("assert P(C = yes) > 0.99")[0][2] == "no change of one number satisfies it"


def test_impossible_evidence_in_an_assertion_or_a_query():
    text = "P(C | A = yes, B = no)"
    network = net(chain(b=(1, 0.2)), f"assert {text.replace('C', 'C = yes')} > 0.1", f"queries q {{\n1: {text}\n}}")
    found = audit(network, []).findings
    assert [each.rule for each in found] == ["failed-assert", "impossible-query"]
    assert all("A = yes together with B = no" in each.message for each in found)
    assert len(audit(network, [drawn(network, 100)]).findings) >= 2


RARE = coin("A", "", 0.03), coin("B", "A", 0.6, 0.1), "queries q {\n1: P(B = yes | A = yes)\n}"


def test_advised_cases_narrow_the_bars_as_predicted_and_raise_no_dispute():
    network = net(*RARE)
    start = sample(network, 1000, 0)
    advice = advise(network, source_of(network, start), 200)
    assert [(kind.given, kind.cases) for kind in advice.collect] == [((Term("A", 0),), 200)]

    def extended(more):
        source = source_of(network, {name: np.r_[start[name], more[name]] for name in start})
        return source, np.ptp(ask(network, "P(B = yes | A = yes)", source).by_source["cases"].interval())

    screened = sample(network, 20_000, 1)
    screened = {name: codes[: np.flatnonzero(screened["A"] == 0)[199] + 1] for name, codes in screened.items()}
    source, width = extended(screened | {"B": np.where(screened["A"] == 0, screened["B"], 2)})
    assert width == pytest.approx(advice.width_after, rel=0.1)
    assert width < extended(sample(network, 200, 2))[1] / 2
    assert not [found for found in audit(network, [source]).findings if found.severity == "warning"]


def test_random_cases_narrow_a_noisy_ors_bars_as_predicted():
    text = "P(E = yes | C0 = yes)"
    network = net(many_causes(0.5, count=12), f"queries q {{\n1: {text}\n}}")
    predicted = advise(network, drawn(network, 2000), 6000).width_after_random
    assert np.ptp(ask(network, text, drawn(network, 8000)).by_source["cases"].interval()) == pytest.approx(
        predicted, rel=0.1
    )


def test_the_expert_is_asked_about_the_rows_that_matter():
    network = net("network n { ess 20 }", chain(), "queries q {\n1: P(C = yes | A = yes)\n}")
    advice = advise(network, cases=500)
    assert {(each.node, each.row) for each in advice.ask} == {("B", 0), ("C", 0), ("C", 1)}
    assert sum(each.more for each in advice.ask) == 500
    for each in advice.ask:
        table = network[each.node].distribution
        firmer = replace(table, ess=table.ess + each.more * (np.arange(2) == each.row))
        network = network.with_nodes(replace(network[each.node], distribution=firmer))
    assert np.ptp(ask(network, "P(C = yes | A = yes)").interval()) == pytest.approx(advice.expert_width_after, rel=0.01)
