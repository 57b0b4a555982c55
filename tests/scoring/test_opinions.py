from dataclasses import replace

import numpy as np
import pytest

from bnlang.analysis import load
from bnlang.audit.opinion.search import judge
from bnlang.audit.run import audit
from bnlang.model import Network, Node, Table
from bnlang.sources.opinion.source import OpinionSource
from tests.scoring.nets import ask, chain, coin, drawn, joint, many_causes, net
from tests.support import TOUR, random_network


def judged(ours, theirs):
    return judge(ours, OpinionSource("other", theirs), 0.05)


def said(ours, theirs):
    found = judged(ours, theirs)[0]
    return [(each.rule, *each.nodes) for each in found if each.acceptance is None and each.severity == "warning"]


def test_the_tour_has_one_warning_and_the_visits_side_with_the_expert():
    (found,) = [each for each in audit(*load(TOUR)).findings if each.severity in ("error", "warning")]
    assert (found.rule, found.nodes, found.source) == ("disputed-table", ("Tuberculosis",), "radiology")
    assert found.evidence["rows"] == [{"row": 0, "counts": pytest.approx([120, 1880]), "size": pytest.approx(2000)}]
    assert found.evidence["sides"] == {"visits": "expert"}


@pytest.mark.parametrize(
    ("theirs", "our_ess", "their_ess", "is_disputed"),
    [(0.41, 0, 0, False), (0.42, 0, 0, True), (0.5, 0, 50, False), (0.5, 50, 0, False), (0.5, 2000, 2000, True)],
)
def test_a_table_is_judged_by_tolerance_and_both_sides_ess(theirs, our_ess, their_ess, is_disputed):
    ours, other = (
        net(chain(a), f"network n {{ ess {ess} }}" * bool(ess)) for a, ess in ((0.4, our_ess), (theirs, their_ess))
    )
    assert said(ours, other) == [("disputed-table", "A")] * is_disputed


def refactored(network, order):
    """The same distribution, with every node depending on all those before it in another order."""
    table, nodes = joint(network).transpose([list(network.nodes).index(name) for name in order]), {}
    for index, name in enumerate(order):
        part = table.sum(axis=tuple(range(index + 1, table.ndim)))
        nodes[name] = Node(
            name, network[name].states, order[:index], Table.from_dense(part / part.sum(-1, keepdims=True))
        )
    return Network(nodes)


@pytest.mark.parametrize("seed", range(8))
def test_the_same_distribution_in_another_structure_or_on_fewer_nodes_is_no_dispute(seed):
    network = random_network(seed)
    order = tuple(map(str, np.random.default_rng(seed).permutation(list(network.nodes))))
    full = refactored(network, order)
    assert said(network, full) == []
    assert said(network, Network({name: full[name] for name in order[:3]})) == []


@pytest.mark.parametrize("seed", range(8))
def test_the_repairs_of_any_net_lead_to_the_opinion(seed):
    ours, theirs = (replace(random_network(each, size=5, most_states=2), tolerance=1e-6) for each in (seed, seed + 99))
    names = dict(zip(theirs.nodes, map(str, np.random.default_rng(seed).permutation(list(ours.nodes))), strict=True))
    renamed = (
        replace(node, name=names[node.name], parents=tuple(map(names.get, node.parents)))
        for node in theirs.nodes.values()
    )
    theirs = ours.with_nodes(*renamed)
    assert joint(judged(ours, theirs)[1]) == pytest.approx(joint(theirs), abs=1e-5)


def test_a_link_is_one_finding_whichever_net_lacks_it():
    linked = net(coin("A", "", 0.4), coin("B", "A", 0.8, 0.2), coin("C", "B", 0.9, 0.3))
    apart = net(coin("C", "B", 0.9, 0.3), coin("B", "", 0.6), coin("A", "", 0.4))
    assert said(apart, linked) == [("missing-link", "A", "B")]
    assert said(linked, apart) == [("superfluous-link", "A", "B")]
    assert judged(apart, linked)[0][0].repair[0].distribution.dense == pytest.approx(linked["B"].distribution.dense)


def test_a_link_that_the_opinion_is_unsure_of_is_no_dispute():
    theirs = net("network n { ess 10 }", coin("A", "", 0.5), coin("B", "A", 0.6, 0.4))
    assert said(net(coin("A", "", 0.5), coin("B", "", 0.5)), theirs) == []


def test_a_common_cause_that_only_the_opinion_has_is_a_missing_link():
    theirs = net(coin("H", "", 0.5), coin("A", "H", 0.9, 0.1), coin("B", "H", 0.9, 0.1))
    ((rule, *nodes),) = said(net(coin("A", "", 0.5), coin("B", "", 0.5)), theirs)
    assert (rule, sorted(nodes)) == ("missing-link", ["A", "B"])


def test_a_parent_that_the_opinion_lacks_is_averaged_out():
    ours = net(chain())
    assert said(ours, net(coin("A", "", 0.4), coin("C", "A", 0.78, 0.42))) == []
    (found,), repaired = judged(ours, net(coin("A", "", 0.4), coin("C", "A", 0.6, 0.42)))
    assert (found.nodes, found.notes) == (("C",), ("`other` lacks B, so the difference may lie there too",))
    assert ask(repaired, "P(C = yes | A = yes)").probability == pytest.approx(0.6, abs=1e-6)


def test_two_tables_under_one_lacking_node_are_one_warning():
    children = coin("A", "{}", 0.9, 0.1), coin("B", "{}", 0.8, 0.3)
    ours, theirs = (
        net(coin(name, "", p), *(text.replace("parents {}", f"parents {name}") for text in children))
        for name, p in (("Flu", 0.2), ("Influenza", 0.5))
    )
    assert [each.severity for each in judged(ours, theirs)[0]] == ["warning", "info"]


def test_names_and_states_may_be_spelled_and_ordered_differently():
    ours = net(coin('"Heart rate"', "", 0.3), coin("B", '"Heart rate"', 0.8, 0.2))
    text = """
        node heart_rate {\nstates FALSE, TRUE\ntable { 0.7, 0.3 }\n}
        node b {\nstates No, Yes\nparents heart_rate\ntable {\nTRUE: 0.2, 0.8\nelse: %s, rest\n}\n}"""
    assert judged(ours, net(text % 0.8))[0] == []
    (found,) = judged(ours, net(text % 0.5))[0]
    assert found.label == 'P(B = yes | "Heart rate" = no) is 0.2 here and 0.5 in `other`'


def test_states_that_do_not_match_and_an_unrelated_net_are_reported():
    (found,) = judged(net(chain()), net("node A {\nstates low, mid, high\ntable { 0.2, 0.3, 0.5 }\n}"))[0]
    assert (found.rule, found.severity, found.nodes) == ("untested", "info", ("A",))
    assert said(net(chain()), net(coin("Z", "", 0.5))) == [("untested",)]


def gauge(states, chance, cuts=""):
    return net(f"node A {{\nstates {states}\n{cuts}\ntable {{ {chance}, rest }}\n}}")


@pytest.mark.parametrize(("states", "cuts"), [("normal, low", ""), ("raised, normal", "cuts 140")])
def test_states_that_may_mean_something_else_are_not_compared(states, cuts):
    (found,) = judged(gauge("normal, high", 0.7, "cuts 140"), gauge(states, 0.2, cuts))[0]
    assert (found.rule, found.notes) == ("untested", (f"A has other states there: {states.replace(',', ' and')}",))


ROOTS = coin("A", "", 0.5), coin("B", "", 0.5)
POOLED = "node C {\nstates yes, no\nparents A, B\ntable {\nyes, yes: 0.9, 0.1\nelse: 0.2, 0.8\n}\n}"
CAUSES = "node C {\nstates yes, no\nparents A, B\nnoisy-or {\nA = yes: %s\nB = yes: 0.5\nleak: 0.1\n}\n}"


@pytest.mark.parametrize(
    ("ours", "theirs", "rows", "written"),
    [
        (POOLED, coin("C", "A, B", 0.9, 0.4, 0.4, 0.4), (1,), 2),
        (POOLED, coin("C", "A, B", 0.9, 0.3, 0.1, 0.2), (1,), 4),
        (CAUSES % 0.3, CAUSES % 0.6, (0,), 3),
        (CAUSES % 0.3, coin("C", "A, B", 0.2, 0.37, 0.55, 0.1), None, 4),
    ],
)
def test_the_repair_keeps_the_written_rows_where_it_can_and_settles_the_dispute(ours, theirs, rows, written):
    ours, theirs = net(*ROOTS, ours), net(*ROOTS, theirs)
    (found,) = judged(ours, theirs)[0]
    assert rows in (None, found.rows)
    assert len(found.repair[0].distribution.rows) == written
    assert said(ours.with_nodes(*found.repair), theirs) == []


def test_a_wide_noisy_or_is_compared_cause_by_cause():
    ours, theirs = net(many_causes(0.2)), net(many_causes(0.9).replace("C0, C1,", "C1, C0,"))
    (found,) = judged(ours, theirs)[0]
    assert (found.message, found.label) == (
        "`other` disagrees with P(E | C0 = yes)",
        "yes is 0.2 here and 0.9 in `other`",
    )
    assert judged(ours.with_nodes(*found.repair), theirs)[0] == []
    assert [each.rule for each in judged(ours, net(many_causes(0.2, count=29), coin("C29", "", 0.1)))[0]] == [
        "untested"
    ]


def test_an_accept_covers_only_its_own_row_and_where_its_link_acts():
    row = 'accept disputed-table B(yes) because "known"'
    found = judged(net(chain(), row), net(chain(b=(0.5, 0.5 - 0.1))))[0]
    assert {(each.rows, each.acceptance) for each in found} == {((0,), 0), ((1,), None)}
    ours = net(*ROOTS, coin("C", "A", 0.8, 0.2), 'accept missing-link B -> C because "known"')
    assert said(ours, net(*ROOTS, coin("C", "A, B", 0.9, 0.3, 0.2, 0.2))) == []
    assert said(ours, net(*ROOTS, coin("C", "A, B", 0.9, 0.3, 0.4, 0.4))) == [("disputed-table", "C")]


@pytest.mark.parametrize("fault", [chain(b=(0.5, 0.2)), chain(b=(0.44, 0.44)), "linked"])
def test_other_sources_take_sides(fault):
    ours = net(chain(), "queries q {\n1: P(C = yes | A = yes)\n}")
    linked = coin("A", "", 0.4), coin("B", "A", 0.8, 0.2), coin("C", "A, B", 0.6, 0.1, 0.95, 0.35)
    theirs = net(*linked) if fault == "linked" else net(fault)
    sources = [
        OpinionSource("other", theirs),
        OpinionSource("twin", ours),
        OpinionSource("narrow", net(coin("A", "", 0.4))),
        drawn(theirs, 5000, name="alike"),
        drawn(ours, 5000, name="sound"),
        drawn(ours, 2, name="few"),
    ]
    found = [each for each in audit(ours, sources).findings if each.source == "other"]
    sides = {"twin": "expert", "narrow": "undecided", "alike": "source", "sound": "expert", "few": "undecided"}
    assert [(each.severity, each.evidence["sides"]) for each in found] == [("warning", sides), ("info", sides)]


def test_what_the_source_says_of_rows_and_marginals():
    ours, source = net(chain()), OpinionSource("other", net("network n { ess 100 }", chain(b=(0.5, 0.2))))
    rows = source.rows(ours, "B")
    assert (rows.probability[:, 0], rows.size) == (pytest.approx([0.5, 0.2]), pytest.approx([100, 100]))
    marginal, expected = source.marginal(ours, "B"), ask(source.network, "P(B = yes)")
    assert (marginal.low[0, 0], marginal.high[0, 0]) == pytest.approx(expected.estimate.wilson())
    assert source.fitted(ours, "C", ["A"]).distribution.rows[:, 0] == pytest.approx([0.6, 0.42])
