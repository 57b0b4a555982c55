"""Whether what the net calls 30% likely happens in 30% of the cases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model import Network
from bnlang.scoring.validation import forecast, joined
from bnlang.sources.cases import CaseSource
from bnlang.stats.prediction import Curve

FEWEST_CASES = 5  # in a bin that is shown
MOST_STATES = 4


@dataclass(frozen=True)
class Calibration:
    given: list[str]  # the nodes that it was predicted from
    curves: dict[str, Curve]  # by state
    impossible: int  # the cases left out because the net rules out their other values

    @property
    def furthest(self) -> tuple[str, Curve, int] | None:
        """The bin whose interval lies furthest from its prediction, unless every interval holds its own."""
        gaps = {state: np.maximum(each.low - each.said, each.said - each.high) for state, each in self.curves.items()}
        worst = max(gaps, key=lambda state: gaps[state].max())
        return (worst, self.curves[worst], int(gaps[worst].argmax())) if gaps[worst].max() > 1e-9 else None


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
    if not source.covers(node):
        raise BnlangError("no column records it")
    given = predictors(network, source, node)
    said = forecast(network, source, node, given)
    forecasts = joined(said, source.name, node)
    found = {network[node].states[state]: forecasts.calibration(state, FEWEST_CASES) for state in states}
    curves = {state: curve for state, curve in found.items() if len(curve.cases)}
    if not curves:
        raise BnlangError("too few cases record it")
    return Calibration(given, curves, said.impossible)
