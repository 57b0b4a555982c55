"""One net's answer to one query, with the error bar that the `ess` of its rows implies."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from weakref import ref

import numpy as np

from bnlang.inference import ImpossibleEvidenceError, beta_interval, engine_of, variance
from bnlang.model import Floats, Network, Node, Query
from bnlang.sources.conditional import is_exact
from bnlang.stats.proportions import equivalent_size
from bnlang.stats.tails import wilson_interval

NEGLIGIBLE = 1e-12  # a derivative below this is rounding error


@dataclass(frozen=True)
class Estimate:
    probability: float
    variance: float

    @property
    def size(self) -> float:
        """The number of cases that it is worth; inf if it is exact."""
        return equivalent_size(self.probability, self.variance)

    def wilson(self) -> tuple[float, float]:
        """A 95% interval close to the Beta one, for the audit: it spares the import of scipy."""
        if math.isinf(self.size):
            return self.probability, self.probability
        low, high = wilson_interval(np.array(self.probability), np.array(self.size))
        return float(low), float(high)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The central interval of the Beta distribution with this mean and variance."""
        if math.isinf(self.size):
            return self.probability, self.probability
        low, high = beta_interval(self.probability, self.variance, level)
        return float(low), float(high)


def probability(network: Network, query: Query) -> float:
    """The bare answer to a query whose terms all have states."""
    targets, evidence = ({node: state or 0 for node, state in terms} for terms in (query.targets, query.evidence))
    if len(targets) > 1:  # a joint table over many targets could be huge
        return engine_of(network).gradient(query).probability
    engine = engine_of(network).intervening(query.intervened)
    return float(engine.posterior(list(targets), evidence)[tuple(targets.values())])


@dataclass(frozen=True)
class _Question:
    """Equal to another if the query and every node that can affect it are the same, in whatever net."""

    query: Query
    # The references are weak, so that the cache does not hold every version of a table that is being edited.
    nodes: tuple[ref[Node], ...]
    network: ref[Network] = field(compare=False)


def estimate(network: Network, query: Query, *, with_variance: bool = True) -> Estimate | None:
    """None if the evidence is impossible. An edit elsewhere in the net costs no new inference."""
    nodes = tuple(ref(network[name]) for name in sorted(network.ancestors(query.nodes)))
    return _estimate(_Question(query, nodes, ref(network)), with_variance)


def require(network: Network, query: Query) -> Estimate:
    """Like `estimate`, but impossible evidence raises the error that names the conflict."""
    return estimate(network, query) or Estimate(probability(network, query), 0.0)


@lru_cache(8192)
def _estimate(question: _Question, with_variance: bool) -> Estimate | None:
    network = question.network()
    assert network
    try:
        if not with_variance or is_exact(network, question.query.nodes):
            return Estimate(probability(network, question.query), 0.0)
        gradient = engine_of(network).gradient(question.query)
    except ImpossibleEvidenceError:
        return None
    return Estimate(gradient.probability, variance(network, gradient))


def derivatives(network: Network, query: Query) -> Iterator[tuple[Node, Floats]]:
    """By each number of the nodes whose tables can affect the answer."""
    for name, rows in engine_of(network).gradient(query).rows.items():
        if np.ptp(rows, axis=1).max() > NEGLIGIBLE:  # a row sums to 1, so an even derivative moves nothing
            yield network[name], rows


def hoeffding(network: Network, query: Query, level: float = 0.95, prior: float = 0.0) -> float:
    """Greiner, Cheng and Darken's half-width, with absolute derivatives. `prior` is the pseudo-case in `ess`."""
    pulls, cases = [np.zeros(0)], [np.zeros(0)]
    for node, rows in derivatives(network, query):
        counted = (np.abs(rows) > NEGLIGIBLE) & np.isfinite(node.distribution.ess)[:, None]
        pulls.append(np.abs(rows[counted]))
        cases.append(node.distribution.ess[np.nonzero(counted)[0]] - prior)
    pull, seen = np.concatenate(pulls), np.concatenate(cases)
    reach = np.sqrt(math.log(2 * max(len(pull), 1) / (1 - level)) / (2 * seen.clip(min=1e-9))).clip(max=1)
    return float(reach @ pull)
