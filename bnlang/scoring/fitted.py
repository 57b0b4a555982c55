"""A source as something to put queries to: a net in the expert's names, and the cases behind it if it has any."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from bnlang.model import Floats, Network, Node, Query
from bnlang.model.network import confounders
from bnlang.scoring.estimate import Estimate, derivatives, estimate
from bnlang.scoring.recording import ExpectedCount, expected_count
from bnlang.sources.source import Source
from bnlang.stats.proportions import log_p_of_gap
from bnlang.stats.rows import normalised
from bnlang.stats.thresholds import SUSPICIOUS
from bnlang.wording import plural

if TYPE_CHECKING:
    from bnlang.sources.cases import CaseSource

# Each row's pseudo-case pulls an answer the same way, so over many sparse rows the pulls outgrow the error bar, which
# grows only as a square root. The answer is therefore taken with this much of the pseudo-case.
LIGHT_PRIOR = 0.25
# By refitted node: the expert's, and the two under other priors. They last as long as the source keeps the refit.
_VARIANTS: WeakKeyDictionary[Node, tuple[Node, Node, Node]] = WeakKeyDictionary()


class Frequency(NamedTuple):
    matches: int
    cases: int  # that have the evidence, and a value for every target
    share: float  # weighted, if the cases are
    size: float  # the effective number of cases

    def __str__(self) -> str:
        worth = "" if self.size == self.cases else f", worth {self.size:,.0f}"
        return f"{self.matches:,} of {plural(self.cases, 'case')}{worth}"


class Test(NamedTuple):
    """Of "the net's answer is within `tolerance` of the source's"."""

    log_p: float
    probability: float  # the source's answer that was tested
    is_of_count: bool = False


@dataclass(frozen=True)
class FittedSource:
    """A source's view of the net, which answers queries by inference."""

    source: Source
    network: Network
    recorded: frozenset[str]

    has_cases = False

    @property
    def name(self) -> str:
        return self.source.name

    def extended(self, extend: Callable[[Network], Network]) -> "FittedSource":
        return replace(self, network=extend(self.network))

    def unrecorded(self, query: Query) -> tuple[str, ...]:
        """A node that `extended` has added stands for its parent."""
        nodes = (name.removeprefix("\0") for name in query.nodes)
        return tuple(name for name in nodes if name not in self.recorded)

    def records(self, query: Query) -> bool:
        return not self.unrecorded(query)

    def prepare(self, queries: Iterable[Query]) -> None:
        """Do at once what all of these need."""

    def estimate(self, query: Query) -> Estimate | None:
        return estimate(self.network, query) if self.records(query) else None

    def frequency(self, query: Query) -> Frequency | None:
        return None

    def rows(self, network: Network, node: str) -> Floats:
        """The source's numbers for the node's written rows; the net's own, or NaN, where it says nothing."""
        said = self.source.rows(network, node)
        return said.probability if said else network[node].distribution.rows

    def expected_count(self, network: Network, query: Query, stated: Estimate) -> ExpectedCount:
        return ExpectedCount(stated)

    def test(self, query: Query, stated: Estimate, said: Estimate, tolerance: float, expected: ExpectedCount) -> Test:
        return _test(stated, said.probability, said.size, tolerance)


@dataclass(frozen=True)
class Refitted(Estimate):
    """The answer under the light prior, with the spread of that under the whole one."""

    smoothed: Estimate

    @property
    def size(self) -> float:
        return self.smoothed.size

    @property
    def _spread(self) -> float:
        """No wider than a Beta of one case, as a mean near 0 or 1 leaves room for no more."""
        return min(self.variance, self.probability * (1 - self.probability) / 2)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """It spans both, since the light prior alone would make too much of a state that has not been seen yet."""
        (low, high), (other_low, other_high) = (
            each.interval(level) for each in (Estimate(self.probability, self._spread), self.smoothed)
        )
        return min(low, other_low), max(high, other_high)


@dataclass(frozen=True)
class FittedCases(FittedSource):
    """`network` has the expert's rows refitted, each with one pseudo-case spread evenly."""

    source: "CaseSource"
    light: Network  # with less of the pseudo-case
    anchored: Network  # with the expert's row as the pseudo-case, so that a row without cases differs in nothing
    inferred: frozenset[str]  # the nodes whose tables could not be counted

    has_cases = True

    def extended(self, extend: Callable[[Network], Network]) -> "FittedSource":
        return replace(self, network=extend(self.network), light=extend(self.light), anchored=extend(self.anchored))

    def unrecorded(self, query: Query) -> tuple[str, ...]:
        """Also the hidden confounders of an intervention, since the cases cannot tell their effect from its own."""
        hidden = confounders(self.network, query.intervened, set(query.nodes) - set(query.intervened)) - self.recorded
        return tuple(dict.fromkeys((*super().unrecorded(query), *sorted(hidden))))

    def prepare(self, queries: Iterable[Query]) -> None:
        counted = (query.nodes for query in queries if self.recorded.issuperset(query.nodes))
        self.source.cases.families({(nodes[0], nodes[1:]) for nodes in counted})

    def estimate(self, query: Query) -> Estimate | None:
        smoothed, light = estimate(self.network, query), estimate(self.light, query)
        if not (smoothed and light):
            return None
        if self.recorded.issuperset(query.nodes) and not self.inferred.isdisjoint(self.network.ancestors(query.nodes)):
            # Inferred rows are confounded with each other, so their sizes may claim more than a plain count has.
            counted = self.frequency(replace(query, intervened=())) or Frequency(0, 0, 0, 0)
            centre = (light.probability * counted.size + 0.5) / (counted.size + 1)
            smoothed = Estimate(centre, centre * (1 - centre) / (min(counted.size, smoothed.size) + 2))
        elif self.source.survey:
            smoothed = replace(smoothed, variance=smoothed.variance * self._covariance_factor(query))
        return Refitted(light.probability, smoothed.variance, smoothed)

    def _covariance_factor(self, query: Query) -> float:
        """1 where a table that the answer rests on has no rows that can be counted."""
        assert self.source.survey
        gradient = [(node, rows) for node, rows in derivatives(self.network, query) if node.name[0] != "\0"]
        if any(node.name in self.inferred or node.distribution.rows_combine for node, _ in gradient):
            return 1.0
        return self.source.survey.covariance_factor(gradient)

    def frequency(self, query: Query) -> Frequency | None:
        """Over the cases that record every node of the query. None if the evidence is in none of them.

        Cases in which a state was observed are no count of what setting it does, so an intervention has none.
        """
        if query.intervened or not self.recorded.issuperset(query.nodes):
            return None
        first, *others = (*query.targets, *query.evidence)
        configs, counts = self.source.cases.family(first.node, query.nodes[1:])
        is_equal = configs == np.array([term.state for term in others], np.intp)
        cases = int(counts[is_equal[:, len(query.targets) - 1 :].all(axis=1)].sum())
        matches = int(counts[is_equal.all(axis=1), first.state].sum())
        if survey := self.source.survey:
            share, size = survey.share(query)
        else:
            share, size = matches / max(cases, 1), cases / self.source.design.divisor
        return Frequency(matches, cases, share, size) if size else None

    def rows(self, network: Network, node: str) -> Floats:
        return self.anchored[node].distribution.rows

    def expected_count(self, network: Network, query: Query, stated: Estimate) -> ExpectedCount:
        if query.intervened or not self.recorded.issuperset(query.nodes):
            return ExpectedCount(stated)
        return expected_count(network, self.source, query, stated)

    def test(self, query: Query, stated: Estimate, said: Estimate, tolerance: float, expected: ExpectedCount) -> Test:
        """The refitted answer sees small errors add up, and the count sees a wrong structure."""
        tests = [super().test(query, stated, said, tolerance, expected)]
        if tests[0].log_p < SUSPICIOUS:  # the gap must not be the pseudo-cases' doing
            anchored = estimate(self.anchored, query) or stated
            tests = [max(tests[0], _test(stated, anchored.probability, min(said.size, anchored.size), tolerance))]
        if (counted := self.frequency(query)) and (share := expected.share):
            log_p = _test(share, counted.share, counted.size, tolerance).log_p
            tests.append(Test(log_p, counted.share + stated.probability - share.probability, is_of_count=True))
        best = min(tests)
        return best._replace(log_p=min(best.log_p + math.log(len(tests)), 0.0))


def fit_source(network: Network, source: Source) -> FittedSource:
    view = source.view(network)
    if not (cases := source.as_cases()):
        return FittedSource(source, view.network, view.shared)
    pairs = [
        _with_priors(node, view.network[name], view.shared.issuperset(node.family))
        for name, node in network.nodes.items()
    ]
    light, anchored = (network.with_nodes(*(pair[side] for pair in pairs)) for side in (0, 1))
    inferred = network.nodes.keys() - {node.name for node in cases.countable(network)}
    return FittedCases(cases, view.network, view.shared, light, anchored, frozenset(inferred))


def _test(stated: Estimate, said: float, size: float, tolerance: float) -> Test:
    return Test(log_p_of_gap(stated.probability, stated.size, said, size, tolerance), said)


def _with_priors(stated: Node, refitted: Node, is_recorded: bool) -> tuple[Node, Node]:
    """Under the light prior and the anchored one. Only the expert's numbers say what an unrecorded state means."""
    if (known := _VARIANTS.get(refitted)) and known[0] is stated:
        return known[1:]
    table, own = refitted.distribution, stated.distribution.rows
    even = np.full_like(own, 1 / own.shape[1])
    counts = (table.rows * table.ess[:, None] - even).clip(min=0)
    light = normalised(counts + LIGHT_PRIOR * (even if is_recorded else own))
    known = _VARIANTS[refitted] = (
        stated,
        refitted.with_table(rows=light, ess=np.full(len(own), math.inf)),
        refitted.with_table(rows=normalised(counts + own)),
    )
    return known[1:]
