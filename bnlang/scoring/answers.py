"""The expert's answer to a query beside each source's, and the verdict on the gap."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Literal

import numpy as np

from bnlang.errors import BnlangError
from bnlang.inference import engine_of
from bnlang.limits import MAX_ANSWERS
from bnlang.model import Floats, Network, Node, Query, Table, Term
from bnlang.model.names import spell, spell_query
from bnlang.scoring.estimate import Estimate, estimate, hoeffding, require
from bnlang.scoring.expansion import count, expand
from bnlang.scoring.fitted import FittedSource, Frequency, Test, fit_source
from bnlang.scoring.recording import ExpectedCount
from bnlang.sources.provenance import Standing, overlap
from bnlang.sources.source import Source
from bnlang.stats.tails import wilson_interval
from bnlang.stats.thresholds import SUSPICIOUS
from bnlang.wording import listed, number

Outcome = Literal["agreed", "disputed", "undecided"]
Verdict = Literal[Outcome, "same cases", "agreed if new"]
Bound = Literal["beta", "hoeffding"]

AGREEMENT = 0.05  # a source agrees if its whole interval is this close to the expert's answer
_SHOWN = 0.005  # the least shift in a count that is worth a remark
EXPERT = "expert"  # the net's own name among the weights of a blend


@dataclass(frozen=True)
class NetAnswer:
    """What one net answers."""

    estimate: Estimate
    network: Network = field(repr=False)
    asked: Query = field(repr=False)  # with a term for each piece of soft evidence
    prior: float = field(repr=False)  # the part of each row's `ess` that is no case

    @property
    def probability(self) -> float:
        return self.estimate.probability

    def interval(self, level: float = 0.95, bound: Bound = "beta") -> tuple[float, float]:
        if not 0 < level < 1:
            raise BnlangError(f"the level of an interval is between 0 and 1, such as 0.95, and not {level}")
        if bound == "hoeffding":
            half = hoeffding(self.network, self.asked, level, self.prior)
            return max(self.probability - half, 0.0), min(self.probability + half, 1.0)
        return self.estimate.interval(level)


@dataclass(frozen=True)
class SourceAnswer(NetAnswer):
    """For data, the answer of the expert's structure with the data's tables, and beside it the raw count."""

    stated: Estimate
    counted: Frequency | None
    test: Test
    outcome: Outcome  # of the comparison, wherever the net's numbers came from
    unrecorded: tuple[str, ...]  # the query's nodes that have no column: the interval is then too narrow
    why: str  # how the verdict goes with the count, where that is not plain
    find_overlap: Callable[[], Standing] = field(repr=False)  # reads the cases again, so it waits until asked

    @cached_property
    def overlap(self) -> Standing:
        """How the source's cases stand to the tables behind the net's answer."""
        return self.find_overlap()

    @property
    def verdict(self) -> Verdict:
        """Agreement with the cases that the numbers came from is no support."""
        if self.outcome != "agreed" or self.overlap == "new":
            return self.outcome
        return "same cases" if self.overlap == "seen" else "agreed if new"

    @property
    def frequency(self) -> float | None:
        """None if the evidence never occurs, or if the source has no cases."""
        return self.counted.share if self.counted else None

    @property
    def difference(self) -> float:
        return self.probability - self.stated.probability

    @property
    def gap(self) -> float:
        """The difference that the verdict rests on."""
        return self.test.probability - self.stated.probability

    @property
    def log_p(self) -> float:
        return self.test.log_p

    def difference_interval(self, level: float = 0.95) -> tuple[float, float]:
        """For the source's answer less the expert's. Each side's skew is kept (Newcombe, 1998)."""
        (low, high), (stated_low, stated_high) = self.interval(level), self.stated.interval(level)
        return (
            self.difference - math.hypot(self.probability - low, stated_high - self.stated.probability),
            self.difference + math.hypot(high - self.probability, self.stated.probability - stated_low),
        )


@dataclass(frozen=True, repr=False)
class Answer(NetAnswer):
    query: Query
    by_source: Mapping[str, SourceAnswer]  # without the sources that cannot answer

    def __repr__(self) -> str:
        return f"<{spell_query(self.network, self.query)} = {self.probability:.6g}>"

    def blend(self, weights: Mapping[str, float] | None = None, new: Mapping[str, bool] | None = None) -> Estimate:
        """A weighted mean of the expert's answer and the sources'. By default the weights are inverse variances.

        A source whose cases the net rests on is left out. Where that cannot be told, `new` says if all of them are new.
        """
        parts: list[tuple[str, NetAnswer]] = [(EXPERT, self)]
        for name, said in self.by_source.items():
            is_moot = weights is not None and not (weights.get(EXPERT) and weights.get(name))
            if not is_moot and said.overlap == "unknown" and name not in (new or {}):
                raise BnlangError(
                    f"the net already rests on cases, and it cannot be told whether `{name}` holds some of them: "
                    f"say whether all of its cases are new, as in new={{{name!r}: True}}"
                )
            if is_moot or said.overlap == "new" or (said.overlap == "unknown" and new and new[name]):
                parts.append((name, said))
        means, spreads = np.array([(part.probability, part.estimate.variance) for _, part in parts]).T
        if weights is not None:
            shares = np.array([weights.get(name, 0.0) for name, _ in parts])
        else:
            shares = 1 / spreads if spreads.all() else (spreads == 0) * 1.0
        if not shares.sum() > 0:
            raise BnlangError(f"nothing that has a weight answers {spell_query(self.network, self.query)}")
        shares = shares / shares.sum()
        return Estimate(float(shares @ means), float(shares**2 @ spreads))


def answer(
    network: Network, query: Query, sources: Iterable[Source] = (), soft: Mapping[str, Floats] | None = None
) -> list[Answer]:
    """One answer for each state of the bare terms. `soft` gives a likelihood for each state of some nodes."""
    if (size := count(network, query)) > MAX_ANSWERS:
        raise BnlangError(
            f"{spell_query(network, query)} stands for {size:,} queries, and the limit is {MAX_ANSWERS:,}: "
            "give some of its nodes a state"
        )
    network.require_numbers("they have not been read")
    fitted_sources = [fit_source(network, source) for source in sources]
    given = {node: state for node, state in query.evidence if state is not None}
    if soft:
        if both := soft.keys() & {term.node for term in query.evidence}:
            raise BnlangError(f"`{min(both)}` has both a state and soft evidence")
        engine = engine_of(network).intervening(query.intervened)
        engine.posterior([query.targets[0].node], {**given, **soft})  # names what is wrong with it
    queries = list(expand(network, query, MAX_ANSWERS).shares)
    heard = tuple(Term(_reading(node), 0) for node in soft or ())
    network = _with_readings(network, soft or {})
    fitted_sources = [each.extended(partial(_with_readings, soft=soft or {})) for each in fitted_sources]
    answers = []
    for each in fitted_sources:
        each.prepare(queries)
    for concrete in queries:
        asked = Query(concrete.targets, concrete.evidence + heard, query.intervened)
        if stated := estimate(network, asked):
            said = {each.name: compare(network, asked, each, network.alpha / len(queries)) for each in fitted_sources}
            by_source = {name: reply for name, reply in said.items() if reply}
            answers.append(Answer(stated, network, asked, 0.0, concrete, by_source))
    if not answers:
        require(network, queries[0])  # raises, naming the conflict
    return answers


def compare(network: Network, query: Query, source: FittedSource, alpha: float) -> SourceAnswer | None:
    """None if either side cannot answer."""
    stated, said = estimate(network, query), source.estimate(query)
    if not (stated and said):
        return None
    unrecorded = source.unrecorded(query)
    counted, expected = source.frequency(query), source.expected_count(network, query, stated)
    test = Test(0.0, said.probability) if unrecorded else source.test(query, stated, said, network.tolerance, expected)
    margin = max(AGREEMENT, network.tolerance)
    reach = max(abs(end - stated.probability) for end in said.wilson())
    outcome: Outcome = "undecided"
    if test.log_p < math.log(alpha):
        outcome = "disputed"
    elif test.log_p > SUSPICIOUS and not unrecorded and reach <= margin and not _is_apart(counted, expected, margin):
        outcome = "agreed"
    prior, why = float(source.has_cases), _why(outcome, test, stated, said, counted, expected, margin)

    def find_overlap() -> Standing:
        return overlap(network, source.source, network.ancestors(query.nodes))

    return SourceAnswer(
        said, source.network, query, prior, stated, counted, test, outcome, unrecorded, why, find_overlap
    )


def _is_apart(counted: Frequency | None, expected: ExpectedCount, margin: float) -> bool:
    """Whether the count's whole 95% interval is further than `margin` from what the net expects of it."""
    if not (counted and expected.share):
        return False
    low, high = wilson_interval(np.array(counted.share), np.array(counted.size))
    return not low - margin <= expected.share.probability <= high + margin


def _why(
    outcome: Outcome,
    test: Test,
    stated: Estimate,
    said: Estimate,
    counted: Frequency | None,
    expected: ExpectedCount,
    margin: float,
) -> str:
    if not counted:
        return ""
    reasons, is_near = [], abs(counted.share - (expected.share or stated).probability) <= margin
    if expected.predictors:
        cells = (
            f"the count leaves out cases with empty cells, which depend on {listed(map(spell, expected.predictors))}"
        )
        if not expected.share:
            return f"{cells}, so it is not tested"
        if abs(expected.share.probability - stated.probability) > _SHOWN:
            reasons.append(f"{cells}, so the net expects it to be {number(expected.share.probability)}")
    if outcome == "disputed" and is_near and not test.is_of_count:
        reasons.append("it is the refitted answer that differs")
    elif outcome == "disputed" and test.is_of_count and abs(said.probability - stated.probability) <= margin:
        reasons.append("it is the count that differs, which puts the links in doubt")
    elif outcome == "undecided" and _is_apart(counted, expected, margin):
        reasons.append("the count is far off, but chance and the net's `ess` together could explain that")
    elif outcome == "agreed" and not is_near:
        reasons.append("chance alone could put the cases this far off")
    return "; ".join(reasons)


def _reading(node: str) -> str:
    return f"\0{node}"


def _with_readings(network: Network, soft: Mapping[str, Floats]) -> Network:
    """Soft evidence as an observed child (Pearl's virtual evidence), so that derivatives and error bars follow."""
    readings = []
    for node in soft.keys() & network.nodes.keys():
        chance = soft[node] / soft[node].max()
        table = Table.from_dense(np.stack([chance, 1 - chance], axis=1))
        readings.append(Node(_reading(node), ("seen", "unseen"), (node,), table))
    return network.with_nodes(*readings) if readings else network
