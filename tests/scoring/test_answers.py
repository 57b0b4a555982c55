import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from bnlang.compiler import compile_query, read_network
from bnlang.errors import BnlangError
from bnlang.inference import Engine, ImpossibleEvidenceError, sample
from bnlang.model import Query, Table, Term
from bnlang.scoring.answers import answer
from bnlang.scoring.estimate import estimate
from bnlang.scoring.expansion import expand
from bnlang.stats.proportions import log_p_of_gap
from tests.scoring.nets import ask, chain, coin, drawn, enumerated, joint, net, source_of
from tests.support import TOUR, random_network


def test_a_root_has_the_beta_interval_of_its_ess():
    found = ask(net(coin("A", "", 0.2, more="ess 50")), "P(A = yes)")
    assert found.interval() == pytest.approx(stats.beta(10, 40).interval(0.95))
    assert ask(net(chain()), "P(C = yes)").interval() == pytest.approx((0.564, 0.564))


def test_the_experts_interval_matches_nets_drawn_from_the_dirichlets():
    network, rng = net("network n { ess 200 }", chain()), np.random.default_rng(0)
    a, b1, b0, c1, c0 = (rng.beta(200 * p, 200 * (1 - p), 100_000) for p in (0.4, 0.8, 0.2, 0.9, 0.3))
    yes, no = a * (b1 * c1 + (1 - b1) * c0), (1 - a) * (b0 * c1 + (1 - b0) * c0)
    expected = np.quantile(yes / (yes + no), [0.025, 0.975])
    assert ask(network, "P(A = yes | C = yes)").interval() == pytest.approx(expected, abs=0.002)


def test_the_datas_intervals_cover_the_truth():
    covered = []
    for seed in range(60):
        network = random_network(seed)
        source = drawn(network, 300, seed)
        for target, given in (("N0", "N5"), ("N4", "N1"), ("N2", "N3")):
            found = ask(network, f"P({target} = s0 | {given} = s1)", source)
            low, high = found.by_source["cases"].interval()
            covered.append(low <= found.probability <= high)
    assert 0.91 <= np.mean(covered) <= 0.99


def test_a_state_that_was_never_seen_keeps_a_fair_upper_end():
    network = net(coin("A", "", 0.01))
    said = ask(network, "P(A = yes)", source_of(network, {"A": np.ones(100, int)})).by_source["cases"]
    assert said.interval()[1] == pytest.approx(stats.beta(0.5, 100.5).ppf(0.975))
    assert said.frequency == 0


def test_the_hoeffding_bound_counts_only_the_entries_that_matter():
    network = net(chain())
    said = ask(network, "P(C = yes | B = yes)", drawn(network, 2000)).by_source["cases"]
    # Only the row of C under B = yes matters. Its two entries have the derivatives 1 - p and -p.
    half = math.sqrt(math.log(2 * 2 / 0.05) / (2 * said.counted.cases))
    assert said.interval(bound="hoeffding") == pytest.approx((said.probability - half, said.probability + half))


def test_the_frequency_is_a_plain_count():
    network = net(chain())
    columns = sample(network, 500, 1)
    said = ask(network, "P(A = yes, B = no | C = no)", source_of(network, columns)).by_source["cases"]
    given = columns["C"] == 1
    assert said.counted[:2] == (((columns["A"] == 0) & (columns["B"] == 1) & given).sum(), given.sum())


@pytest.mark.parametrize(
    ("truth", "cases", "ess", "verdict"),
    [(0.9, 5000, "", "agreed"), (0.8, 5000, "", "disputed"), (0.9, 30, "", "undecided"), (0.8, 5000, 10, "undecided")],
)
def test_verdicts(truth, cases, ess, verdict):
    network = net(chain(), f"network n {{ ess {ess} }}" if ess else "")
    source = drawn(net(chain(c=(truth, 0.3))), cases)
    assert ask(network, "P(C = yes | B = yes)", source).by_source["cases"].verdict == verdict


def test_the_count_disputes_what_the_refitted_structure_hides():
    truth = net(coin("A", "", 0.5), coin("B", "A", 0.8, 0.2))
    said = ask(net(coin("A", "", 0.5), coin("B", "", 0.5)), "P(B = yes | A = yes)", drawn(truth, 2000)).by_source
    assert said["cases"].probability == pytest.approx(0.5, abs=0.03)
    assert (said["cases"].verdict, said["cases"].frequency) == ("disputed", pytest.approx(0.8, abs=0.03))


def test_selectively_missing_cells_bias_the_count_but_not_the_answer():
    network = net(chain())
    columns = sample(network, 8000, 2)
    columns["B"] = np.where((columns["C"] == 1) & (np.random.default_rng(0).random(8000) < 0.8), 2, columns["B"])
    said = ask(network, "P(B = yes)", source_of(network, columns)).by_source["cases"]
    assert said.frequency > 0.55
    assert (said.verdict, said.probability) == ("agreed", pytest.approx(0.44, abs=0.02))


def test_a_node_without_a_column():
    network = net(chain())
    columns = sample(network, 4000, 3)
    source = source_of(network, {name: columns[name] for name in "AC"})
    through = ask(network, "P(C = yes | A = yes)", source).by_source["cases"]
    counted = stats.binomtest(*through.counted[:2]).proportion_ci(method="wilson")
    low, high = through.interval()
    assert low <= counted.low < counted.high <= high < low + 1.5 * (counted.high - counted.low)
    hidden = ask(network, "P(B = yes | A = yes)", source).by_source["cases"]
    assert (hidden.verdict, hidden.unrecorded, hidden.frequency) == ("undecided", ("B",), None)


def test_the_interval_of_the_difference_joins_both_sides():
    network = net(coin("A", "", 0.5, more="ess 400"))
    said = ask(network, "P(A = yes)", drawn(network, 400)).by_source["cases"]
    half = 1.96 * math.sqrt(2 * 0.25 / 401)
    assert said.difference_interval() == pytest.approx((said.difference - half, said.difference + half), abs=0.002)


def test_blending():
    network = net(coin("A", "", 0.5, more="ess 99"))
    found = ask(network, "P(A = yes)", source_of(network, {"A": np.repeat([0, 1], [120, 180])}))
    precisions = np.array([100 / 0.25, 302 / 0.24])
    assert found.blend().probability == pytest.approx(precisions @ [0.5, 0.4] / precisions.sum(), abs=1e-3)
    assert found.blend().variance == pytest.approx(1 / precisions.sum(), rel=0.01)
    assert found.blend({"expert": 3, "cases": 1}).probability == pytest.approx(0.475, abs=1e-3)


def test_soft_evidence_has_error_bars_and_verdicts():
    network, soft = net("network n { ess 100 }", chain()), {"C": np.array([4.0, 1.0])}
    found = ask(network, "P(A = yes)", drawn(network, 5000), soft=soft)
    assert found.probability == pytest.approx(Engine(network).posterior(["A"], soft)[0])
    assert found.interval()[0] < found.probability < found.interval()[1]
    assert (found.by_source["cases"].verdict, found.by_source["cases"].frequency) == ("agreed", None)


def test_bare_terms_expand_by_the_probability_of_the_evidence():
    network = net(chain())
    shares = expand(network, compile_query(network, "P(C | B, A = no)"), 100).shares
    assert list(shares.values()) == pytest.approx([0.1, 0.1, 0.4, 0.4])
    for found in answer(network, compile_query(network, "P(A, B | C)")):
        assert found.probability == pytest.approx(enumerated(network, found.query))


def test_sampled_queries_follow_the_same_weights():
    network = random_network(4, size=9)
    query = Query((Term("N0"),), tuple(Term(f"N{index}") for index in range(1, 9)))
    sampled = expand(network, query, 500, seed=1)
    assert sampled.draws == 500
    assert sampled == expand(network, query, 500, seed=1)
    share = sum(weight for each, weight in sampled.shares.items() if each.evidence[-1].state == 0)
    assert share == pytest.approx(joint(network)[..., 0].sum(), abs=0.06)


def test_impossible_evidence_and_too_many_answers_are_refused():
    tour = read_network(TOUR)
    with pytest.raises(ImpossibleEvidenceError, match="Cancer = yes together with Lesion = no"):
        ask(tour, "P(XRay | Cancer = yes, Lesion = no)")
    wide = random_network(0, size=16)
    with pytest.raises(BnlangError, match="limit is 10,000"):
        answer(wide, Query(tuple(map(Term, wide.nodes))))


def test_an_answer_is_kept_until_a_node_behind_it_changes():
    network = net(chain())
    query, flat = compile_query(network, "P(B = yes)"), Table.from_dense(np.full((2, 2), 0.5))
    assert estimate(network.with_nodes(replace(network["C"], distribution=flat)), query) is estimate(network, query)
    assert estimate(network.with_nodes(replace(network["B"], distribution=flat)), query).probability == 0.5


@pytest.mark.parametrize(("chance", "cases"), [(0.001, 200), (0.05, 20), (0.5, 12), (0.3, 3000)])
def test_the_far_tail_of_a_gap_holds_on_few_cases(chance, cases):
    counts = np.arange(cases + 1)
    log_p = np.array([log_p_of_gap(chance, math.inf, count / cases, cases, 0.0) for count in counts])
    for level in (1e-2, 1e-4, 1e-6):
        assert stats.binom(cases, chance).pmf(counts[log_p < math.log(level)]).sum() <= level
