"""The calibrated tests of links. They decide whether anything is disputed, and the search decides what explains it."""

import math
from bisect import insort
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from bnlang.audit.claims import claim, stratify, unsupported
from bnlang.audit.working import WorkingCopy
from bnlang.model import Link
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.independence import GTest, informative, screen
from bnlang.stats.tails import log_chi2_tail
from bnlang.stats.thresholds import SUPPORT, SUSPICIOUS

_RUNNERS_UP = 5  # kept for each node, for the ranking of links that are not significant
_TRACE = 0.08  # of a claimed effect: less than this, and only just significant, is more often chance than the link
_FEW = 10  # among more symptoms than this, nobody misses a link that only just shows
_MOST_SYMPTOMS = 4  # for one node: its strongest new parents say where to look, and the rest only echo them


class Symptom(NamedTuple):
    """A test that fired, named as the finding that it looks like."""

    rule: str
    nodes: tuple[str, ...]
    family: tuple[str, ...]  # the columns that could be to blame instead


@dataclass
class _Screened:
    """What is known of one family against the other columns."""

    tested: int = 0  # a set of bits
    suspects: list[tuple[str, float, GTest]] = field(default_factory=list)
    runners_up: list[tuple[float, str]] = field(default_factory=list)  # the best few that did not pass


@remembered
def _screened(source: CaseSource, child: str, parents: tuple[str, ...]) -> _Screened:
    return _Screened()


def dependences(copy: WorkingCopy) -> Iterator[Link]:
    """The pairs that the net makes independent given the child's parents, and the cases do not."""
    for child, found in _suspects(copy).items():
        copy.tick()
        shown = (
            Link(parent, child)
            for parent, rough, test in found
            if rough <= copy.levels.missing / 3  # in a small net every pair passes the screen
            and test.is_significant(copy.levels.missing)
            and test.matters(copy.expert.tolerance)
            and withstands_design(copy, parent, child, copy.network[child].parents)
        )
        yield from islice(shown, _MOST_SYMPTOMS)


def withstands_design(copy: WorkingCopy, parent: str, child: str, given: Iterable[str]) -> bool:
    """Whether a link is still significant under the design effect of its own test. True in a plain sample."""
    source, others = copy.source, tuple(sorted(set(given) - {parent}))
    if not (source.survey and source.can_count(copy.expert, child, (*others, parent))):
        return True
    return source.independence(child, others, (parent,)).is_significant(copy.levels.missing)


def absences(copy: WorkingCopy) -> Iterator[Link]:
    """The links that the cases do not show, although they would at the strength that the table claims."""
    for child, node in copy.claims.items():
        copy.tick()
        for parent in unsupported(copy.source, child, node.parents):
            stated = claim(copy.source, node, parent)
            if stated.log_p <= copy.levels.superfluous and stated.implied.matters(copy.expert.tolerance):
                yield Link(parent, child)


class LinkTests:
    """The same tests, for the graphs that the search comes to."""

    def __init__(self, copy: WorkingCopy, symptoms: Sequence[Symptom]) -> None:
        self._copy, self._fired = copy, {symptom.nodes for symptom in symptoms}
        pairs = {frozenset(nodes) for nodes in self._fired if len(nodes) == 2}
        # Under a design every pair that fired would be named, however slight, so the candidates alone are tried.
        links = [symptom.nodes for symptom in symptoms if len(symptom.nodes) == 2 and not copy.source.survey]
        self.shown: Mapping[str, tuple[str, ...]] = {
            child: tuple(link[0] for link in own if link[0] not in copy.expert[child].parents)
            for child, own in groupby(sorted(links, key=itemgetter(1)), itemgetter(1))
        }
        # Under a design the score is on a cautious scale, and a link's own test sees more.
        self.marginal: Collection[frozenset[str]] = pairs if len(pairs) <= _FEW or copy.source.survey else ()

    def doubts(self, parent: str, child: str) -> bool:
        """At the level of a single test. A family that cannot be counted is open to doubt."""
        source, node = self._copy.source, self._copy.expert[child]
        return (
            not source.can_count(self._copy.expert, child, node.parents) or claim(source, node, parent).log_p <= SUPPORT
        )

    def withstands(self, parent: str, child: str, parents: frozenset[str]) -> bool:
        return withstands_design(self._copy, parent, child, parents)

    def refutes(self, parent: str, child: str) -> bool:
        return (parent, child) in self._fired

    def claimed(self, parent: str, child: str) -> float:
        source, node = self._copy.source, self._copy.expert[child]
        if not source.can_count(self._copy.expert, child, node.parents):
            return math.inf
        return claim(source, node, parent).implied.pooled()[0]

    def supports(self, parent: str, child: str, others: frozenset[str]) -> bool:
        copy, family = self._copy, tuple(sorted({parent, *others}))
        if not copy.source.can_count(copy.expert, child, family):
            return False
        test = stratify(copy.source, child, family, parent).test
        statistic, df = test.pooled()
        is_trace = statistic - df < _TRACE * self.claimed(parent, child)
        return test.is_significant(SUPPORT) or bool(log_chi2_tail(statistic, df) <= SUSPICIOUS and not is_trace)

    def shows(self, parent: str, child: str, parents: frozenset[str]) -> bool:
        copy, family = self._copy, tuple(sorted(parents))
        if self._fired.isdisjoint({(parent, child), (child, parent)}) or not copy.source.can_count(
            copy.expert, child, family
        ):
            return False
        if not copy.source.survey and not copy.source.missingness_predictors.keys().isdisjoint({parent, child}):
            return False  # the complete cases are a selection, which another new link can turn into a dependence
        test = stratify(copy.source, child, family, parent).test
        return test.is_significant(copy.levels.missing) and test.matters(copy.expert.tolerance)


def _suspects(copy: WorkingCopy) -> dict[str, list[tuple[str, float, GTest]]]:
    """For each node, the parents that passed the screen, best first, with the screen's ln p and their tests."""
    screened = {
        name: _screened(copy.source, name, node.parents)
        for name, node in copy.network.nodes.items()
        if name in copy.bit and copy.can_count(name)
    }
    _screen(copy, screened)
    return {
        child: [entry for entry in found.suspects if copy.candidates[child] & copy.bit.get(entry[0], 0)]
        for child, found in screened.items()
        if found.suspects
    }


def ranking(copy: WorkingCopy) -> list[Link]:
    """The likeliest links that the net lacks, significant or not, best first."""
    ranked = [(test.log_p, parent, child) for child, found in _suspects(copy).items() for parent, _, test in found]
    for child, node in copy.network.nodes.items():
        runners_up = _screened(copy.source, child, node.parents).runners_up
        ranked += [(rough, parent, child) for rough, parent in runners_up if copy.candidates[child] & copy.bit[parent]]
    return [Link(parent, child) for _, parent, child in sorted(ranked)]


def _screen(copy: WorkingCopy, screened: dict[str, _Screened]) -> None:
    """Count the pairs that have not been counted, and keep the tables of those that could be significant."""
    cases, divisor = copy.source.on_one_scale().cases, copy.source.least_divisor
    new = {child: bits for child, found in screened.items() if (bits := copy.candidates[child] & ~found.tested)}
    families = [(child, copy.network[child].parents) for child in new]
    cases.families(families, copy.progress)
    requests = [each for family in families for each in cases.in_pieces(*family, copy.named(new[family[0]]))]
    sieve = math.log(10 / len(cases.nodes) ** 2)  # about five pairs pass by chance
    for (child, _, others), crossed in cases.crossed(requests, copy.progress) if requests else ():
        rough = screen(crossed.cells if divisor == 1 else crossed.cells / divisor, crossed.strata, crossed.offsets)
        for i in np.flatnonzero(rough <= sieve).tolist():
            table = informative(crossed.dense(i)) / divisor
            insort(screened[child].suspects, (others[i], float(rough[i]), GTest(table)), key=itemgetter(1))
        ranked = [(float(rough[i]), others[i]) for i in np.argsort(rough, kind="stable")[:_RUNNERS_UP].tolist()]
        screened[child].runners_up += [entry for entry in ranked if sieve < entry[0] < 0]
        screened[child].tested |= sum(map(copy.bit.__getitem__, others))
