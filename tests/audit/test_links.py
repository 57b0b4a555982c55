import json

import numpy as np
import pytest
from scipy import stats

from tests.audit.mill import MILL, check, draw, of_rule
from tests.support import TOUR, run


def g_test(columns, child, tested, given):
    """G and df by scipy, stratum by stratum."""
    strata, values = (np.sum([columns[name] + "|" for name in names], axis=0) for names in (given, tested))
    tables = [stats.contingency.crosstab(columns[child][strata == s], values[strata == s]).count for s in set(strata)]
    results = [stats.chi2_contingency(table, correction=False, lambda_="log-likelihood") for table in tables]
    return np.array([sum(r.statistic for r in results), sum(r.dof for r in results)])


def proposed(tmp_path, changes, columns):
    (found,) = of_rule(check(tmp_path, MILL + f'propose "p" {{\n{changes}\n}}', columns), "proposal")
    assert found.severity == "info"
    return found.evidence


def test_a_set_of_links_adds_up_over_parents_and_children(tmp_path):
    columns = draw()
    evidence = proposed(
        tmp_path, "add Load -> Noise\nadd Shift -> Noise\nadd Shift -> Wear\nremove Shift -> Dust", columns
    )
    added = g_test(columns, "Noise", ["Load", "Shift"], ["Wear"]) + g_test(columns, "Wear", ["Shift"], ["Heat"])
    removed = g_test(columns, "Dust", ["Shift"], ["Wear"])
    for side, expected in (("added", added), ("removed", removed)):
        assert [evidence[side]["g"], evidence[side]["df"]] == pytest.approx(expected)
    g, df = added - removed
    assert evidence["mdl"] == pytest.approx(g / 2 - df / 2 * np.log(6000))
    assert evidence["removed"]["noncentral_p"] == pytest.approx(
        stats.ncx2.cdf(removed[0], removed[1], evidence["removed"]["noncentrality"])
    )
    assert evidence["verdict"] == "speaks against"


def test_a_proposal_takes_its_own_alpha_or_else_the_nets(tmp_path):
    draws, change, lax = (draw(seed=seed) for seed in range(50)), "add Shift -> Noise", "alpha 0.3"
    columns = next(each for each in draws if 0.1 < stats.chi2.sf(*g_test(each, "Noise", ["Shift"], ["Wear"])) < 0.2)
    assert proposed(tmp_path, f"{lax}\n{change}", columns)["verdict"] == "supports"
    for own, verdict in ("", "supports"), ("alpha 0.05", "speaks against"):
        text = f'network {{ {lax} }}\n{MILL}propose "p" {{\n{own}\n{change}\n}}'
        assert of_rule(check(tmp_path, text, columns), "proposal")[0].evidence["verdict"] == verdict


def test_the_noncentrality_is_the_mean_excess_of_g(tmp_path):
    runs = [proposed(tmp_path, "remove Shift -> Dust", draw(cases=2000, seed=seed))["removed"] for seed in range(30)]
    excess = np.mean([each["g"] - each["df"] for each in runs])
    assert np.mean([each["noncentrality"] for each in runs]) == pytest.approx(excess, rel=0.1)


def test_reversing_a_link_has_the_mdl_difference_alone(tmp_path):
    evidence = proposed(tmp_path, "remove Load -> Heat\nadd Heat -> Load", draw())
    assert evidence["mdl"] == pytest.approx(0, abs=1e-6)  # the two graphs are Markov equivalent
    assert "added" not in evidence


def test_the_links_command_lists_the_nets_links_and_candidates():
    links = json.loads(run("links", TOUR, "--format", "json", "--candidates", 4).stdout)["links"]
    verdicts = {(link["parent"], link["child"]): link["verdict"] for link in links}
    assert verdicts["Lesion", "XRay"] == "supported"
    assert verdicts["Smoker", "XRay"] == "suggested"
    assert sum(link["in_net"] for link in links) == 7
    assert sum(not link["in_net"] for link in links) == 4


@pytest.mark.parametrize(
    ("changes", "cases", "verdict"),
    [
        ("add Shift -> Noise\nremove Shift -> Dust", 5, "cannot decide on"),
        ("add Shift -> Noise", 5, "cannot decide on"),
        ("add Shift -> Noise", 6000, "speaks against"),
    ],
)
def test_a_few_cases_speak_neither_for_nor_against_a_proposal(tmp_path, changes, cases, verdict):
    assert proposed(tmp_path, changes, draw(cases=cases))["verdict"] == verdict
