"""Whether what the net calls 30% likely happens in 30% of the cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model import Floats, Network
from bnlang.scoring.estimate import engine_of
from bnlang.sources.cases import CaseSource
from bnlang.stats.tails import wilson_interval

BINS = 10
FINE_BINS = 1000  # predictions that take only a few values keep a point each
FEWEST_CASES = 5  # in a bin that is shown
MOST_STATES = 4


class Curve(NamedTuple):
    """One state. The arrays have an entry for each bin of predictions."""

    state: str
    said: Floats
    happened: Floats
    low: Floats
    high: Floats
    cases: Floats


@dataclass(frozen=True)
class Calibration:
    given: list[str]  # the nodes that it was predicted from
    curves: list[Curve]
    impossible: int  # the cases left out because the net rules out their other values

    @property
    def furthest(self) -> tuple[Curve, int] | None:
        """The bin whose interval lies furthest from its prediction, unless every interval holds its own."""
        gaps = [np.maximum(curve.low - curve.said, curve.said - curve.high) for curve in self.curves]
        worst = int(np.argmax([gap.max() for gap in gaps]))
        return (self.curves[worst], int(gaps[worst].argmax())) if gaps[worst].max() > 1e-9 else None


def queried_states(network: Network) -> dict[str, list[int]]:
    """The targets of the declared queries. Of two states one says it all."""
    found: dict[str, dict[int, None]] = {}
    for node, state in (term for block in network.query_sets for query in block.queries for term in query.targets):
        states = range(len(network[node].states)) if state is None else [state]
        found.setdefault(node, {}).update(dict.fromkeys(states))
    return {node: list(found[node])[: 1 if len(network[node].states) == 2 else MOST_STATES] for node in found}


def predictors(network: Network, source: CaseSource, node: str) -> list[str]:
    """The evidence of the queries about the node, and the columns that decide which of these cells are empty.

    Without the latter, the cases that record the node would be no fair sample.
    """
    queries = (query for block in network.query_sets for query in block.queries if node in dict(query.targets))
    given = {node, *(term.node for query in queries for term in query.evidence)}
    given = given.union(*(source.missingness_predictors.get(name, ()) for name in given))
    return [name for name in network.nodes if name in given and name != node and source.covers(name)]


def calibrate(network: Network, source: CaseSource, node: str, states: Sequence[int]) -> Calibration:
    """Predict the node in each case that records it, as its queries would."""
    engine, names = engine_of(network), network[node].states
    if not source.covers(node):
        raise BnlangError("no column records it")
    sums = np.zeros((len(states), 3, FINE_BINS))  # of cases, predictions and outcomes
    given, impossible = predictors(network, source, node), 0
    for batch in source.cases.batches():
        outcomes = batch.columns[node]
        hidden = {name: batch.columns[name] for name in given} | {node: np.full_like(outcomes, len(names))}
        is_recorded, is_possible = outcomes < len(names), np.isfinite(engine.log_likelihoods(hidden))
        impossible += batch.count(is_recorded & ~is_possible)
        kept = np.flatnonzero(is_recorded & is_possible)
        if not len(kept):
            continue
        chances = engine.posteriors(node, {name: codes[kept] for name, codes in hidden.items()})
        weights = 1.0 if batch.weights is None else batch.weights[kept]
        for totals, state in zip(sums, states, strict=True):
            bins = np.minimum(chances[:, state] * FINE_BINS + 1e-9, FINE_BINS - 1).astype(int)
            values = np.ones(len(kept)), chances[:, state], outcomes[kept] == state
            totals += [np.bincount(bins, weights * value, FINE_BINS) for value in values]
    curves = []
    for totals, state in zip(sums, states, strict=True):
        if np.count_nonzero(totals[0]) > BINS:
            totals = totals.reshape(3, BINS, -1).sum(axis=2)
        size, said, happened = totals[:, totals[0] >= FEWEST_CASES]
        if len(size):
            curves.append(
                Curve(names[state], said / size, happened / size, *wilson_interval(happened / size, size), size)
            )
    if not curves:
        raise BnlangError("too few cases record it")
    return Calibration(given, curves, impossible)
