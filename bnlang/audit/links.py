"""The figures for a link, or for a set of links that is added or removed as one."""

import math
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bnlang.audit import wording
from bnlang.audit.claims import claim
from bnlang.audit.rules.idle_link import idle_parents
from bnlang.audit.symptoms import ranking
from bnlang.audit.working import Levels, WorkingCopy
from bnlang.model import Floats, Link, Network
from bnlang.progress import Progress, silent
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.independence import GTest, stratified
from bnlang.stats.thresholds import SUPPORT

Verdict = Literal["supported", "disputed", "too little data", "idle", "suggested", "not suggested", "untested"]


@dataclass(frozen=True)
class Comparison:
    """A graph with some links against the same graph without them."""

    g: float = 0.0
    df: int = 0  # without the rows and columns that no case fills
    log_p: float = 0.0  # of so large a G, if the links are absent
    noncentrality: float = 0.0  # 2m·I: under the expert's tables for the net's own links, else as the cases have it
    mdl: float = 0.0  # positive if the links pay for their numbers
    strength: float = 0.0  # I(parents; child | other parents) in the cases, in bits
    cases: int = 0

    @property
    def noncentral_p(self) -> float:
        """The chance of so small a G, if the links are as strong as the non-centrality says."""
        from scipy.special import chndtr

        return float(chndtr(self.g, self.df, min(self.noncentrality, 1e9))) if self.df else 1.0

    @property
    def figures(self) -> str:
        return (
            f"G = {self.g:,.1f} on {self.df} df, {wording.p_value(self.log_p)}; "
            f"non-centrality {self.noncentrality:,.1f}; MDL {self.mdl:+,.1f}"
        )

    def as_json(self) -> dict[str, float]:
        names = ("g", "df", "log_p", "noncentrality", "noncentral_p", "mdl", "strength", "cases")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class LinkTest(Comparison):
    link: Link = Link("", "")  # noqa: RUF009
    verdict: Verdict = "untested"

    @property
    def summary(self) -> str:
        if self.verdict == "untested":
            return "untested: the cases that record this family in full are none, or no fair sample"
        return f"{self.verdict}: {self.figures}; strength {self.strength:.2g} bits"


def compare(network: Network, source: CaseSource, links: Iterable[Link], present: Iterable[Link]) -> Comparison | None:
    """The `links`, given the other links that are `present`. G, df and the non-centrality add up over the children."""
    tested, others = list(links), list(present)
    tables, numbers, noncentrality = [], 0.0, 0.0
    for child in dict.fromkeys(link.child for link in tested):
        extra = [parent for parent, to in tested if to == child]
        given = [parent for parent, to in others if to == child and parent not in extra]
        if not source.can_count(network, child, (*given, *extra)):
            return None
        parents = tuple(dict.fromkeys(parent for parent, to in (*others, *tested) if to == child))  # as counted before
        configs, counts = source.family(child, parents)
        configs = configs[:, [parents.index(parent) for parent in (*given, *extra)]]
        if not len(counts):
            return None
        node, table = network[child], stratified(configs, counts, len(given))
        if set(extra) <= set(node.parents) <= {*given, *extra}:
            own = configs[:, [(*given, *extra).index(parent) for parent in node.parents]]
            implied = node.distribution.probabilities(own) * counts.sum(1, keepdims=True)
            noncentrality += GTest(stratified(configs, implied, len(given))).statistic
        else:
            noncentrality += max(0.0, GTest(table).statistic - GTest(table).df)
        free = math.prod(network.shape(given)) * (math.prod(network.shape(extra)) - 1) * (len(node.states) - 1)
        numbers += min(free, 1e15) * math.log(table.sum()) / 2
        tables.append(table)
    test = GTest(_stacked(tables))
    if source.survey and len(tables) == 1:
        test, by_rows = source.independence(child, tuple(given), tuple(extra)), test.statistic
        noncentrality *= test.statistic / by_rows if by_rows > 1e-9 else 1
    strength = sum(GTest(table).statistic / (2 * table.sum() * math.log(2)) for table in tables)
    cases = int(min(table.sum() for table in tables))
    return Comparison(test.statistic, test.df, test.log_p, noncentrality, test.statistic / 2 - numbers, strength, cases)


def _stacked(tables: Sequence[Floats]) -> Floats:
    """Empty rows and columns change no test, so several children's tables can be strata of one."""
    _, states, values = np.max([table.shape for table in tables], axis=0)
    return np.vstack([np.pad(t, [(0, 0), (0, states - t.shape[1]), (0, values - t.shape[2])]) for t in tables])


@remembered
def _levels(source: CaseSource, network: Network) -> Levels:
    return WorkingCopy(network, source, network.alpha, silent).levels


def link_test(network: Network, source: CaseSource, parent: str, child: str) -> LinkTest:
    """One link by itself, whether the net has it or not. The audit may put what it shows down to another cause."""
    link, node = Link(parent, child), network[child]
    figures = compare(network, source, [link], [Link(other, child) for other in node.parents])
    if figures is None:
        return LinkTest(link=link)
    levels = _levels(source, network)
    verdict: Verdict
    if parent not in node.parents:
        verdict = "suggested" if figures.log_p <= levels.missing else "not suggested"
    elif figures.log_p <= SUPPORT:
        verdict = "supported"
    elif parent in idle_parents(node):
        verdict = "idle"
    else:
        stated = claim(source, node, parent)
        is_disputed = stated.log_p <= levels.superfluous and stated.implied.matters(network.tolerance)
        verdict = "disputed" if is_disputed else "too little data"
    return LinkTest(**vars(figures), link=link, verdict=verdict)


def best_candidates(
    network: Network, source: CaseSource, count: int, progress: Progress = silent, around: Set[str] | None = None
) -> list[LinkTest]:
    """The allowed links that the net lacks and that the cases speak for most, or those with an end in `around`."""
    ranked = ranking(WorkingCopy(network, source, network.alpha, progress))
    ranked = [link for link in ranked if network.allows(*link) and (around is None or not around.isdisjoint(link))]
    tests = [link_test(network, source, *link) for link in ranked[: 3 * count]]  # the ranking's tail is rough
    return sorted(tests, key=lambda test: test.log_p)[:count]
