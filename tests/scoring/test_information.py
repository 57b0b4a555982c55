"""What to observe next, and cases drawn under evidence, against the whole joint distribution."""

import json

import numpy as np
import pytest
from scipy.stats import chisquare

import bnlang
from tests.support import TOUR, random_network, run


def joint(network, cut=()):
    tables = [
        (np.ones(len(n.states)), [n.name]) if n.name in cut else (n.distribution.dense, n.family)
        for n in network.nodes.values()
    ]
    return np.einsum(*(each for table, family in tables for each in (table, [int(m[1]) for m in family])), range(6))


@pytest.mark.parametrize("seed", range(6))
def test_information_matches_enumeration(seed):
    network = random_network(seed)
    given = joint(network)[..., 1]
    expected = {}
    for other in (0, 1, 3, 4):
        pair = np.einsum(given / given.sum(), range(5), [2, other])
        expected[f"N{other}"] = (pair * np.log2(pair / np.outer(pair.sum(1), pair.sum(0)))).sum()
    ranked = bnlang.Net(network).observe_next("N2", {"N5": "s1"})
    assert {each.node: each.bits for each in ranked} == pytest.approx(expected, abs=1e-11)
    assert [each.bits for each in ranked] == pytest.approx(sorted(expected.values(), reverse=True), abs=1e-11)


def test_costs_choose_the_candidates_and_their_order():
    net = bnlang.load(TOUR)
    assert run("advise", TOUR, "--target", "Cancer").stdout.splitlines()[1].startswith("Lesion")
    done = run(
        "advise",
        TOUR,
        "--target",
        "Cancer",
        "--given",
        "Age = 72",
        "--cost",
        "XRay=40",
        "--cost",
        "Smoker=1",
        "--format",
        "json",
    )
    assert [each["node"] for each in json.loads(done.stdout)["observations"]] == ["Smoker", "XRay"]
    for arguments in ({"costs": {"XRay": 0}}, {"costs": {"Nobody": 1}}, {"evidence": {"Cancer": "yes"}}):
        with pytest.raises(bnlang.BnlangError):
            net.observe_next("Cancer", **arguments)


@pytest.mark.parametrize("seed", range(6))
def test_cases_drawn_under_evidence_and_an_intervention_follow_the_cut_net(seed):
    network, cases = random_network(seed), 40_000
    drawn = bnlang.Net(network).sample(cases, evidence={"N4": "s1"}, do={"N2": "s0"}).to_pandas()
    assert (set(drawn["N4"]), set(drawn["N2"])) == ({"s1"}, {"s0"})
    expected = joint(network, cut=["N2"])[:, :, 0, :, 1]
    cells = np.ravel_multi_index([drawn[name].cat.codes for name in ("N0", "N1", "N3", "N5")], expected.shape)
    assert (
        chisquare(np.bincount(cells, minlength=expected.size), cases * expected.ravel() / expected.sum()).pvalue > 1e-3
    )


def test_the_command_samples_under_evidence_and_names_what_is_impossible():
    lines = run("sample", TOUR, "-n", 50, "--given", "Cancer = yes", "--do", "Lesion = no").stdout.splitlines()
    assert {(case[2], case[4]) for case in (line.split(",") for line in lines[1:])} == {("yes", "no")}
    refused = run("sample", TOUR, "--given", "Cancer = yes, Lesion = no")
    assert (refused.returncode, refused.stdout) == (2, "") and "impossible" in refused.stderr
