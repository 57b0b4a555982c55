"""What a net says about one node given any others."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache

import numpy as np

from bnlang.inference import Engine, variance
from bnlang.model import Floats, Ints, Network, Node, Query, Term
from bnlang.model.network import reach
from bnlang.model.tables import configurations
from bnlang.stats.proportions import equivalent_size

_MOST_COMPARED = 2**16  # entries
_MOST_DERIVED = 256  # configurations whose sizes get a backward pass each; the rest take the least of those


class Conditional:
    """P(node | given), with a row for each configuration of `given`."""

    def __init__(self, network: Network, engine: Engine, node: str, given: tuple[str, ...]) -> None:
        self.network, self.engine, self.node, self.given = network, engine, network[node], given
        self.shape = network.shape(given)
        self._sizes: dict[tuple[int, int], float] = {}
        others = set(given) - set(self.node.parents)
        self._is_in_table = set(self.node.parents) <= set(given) and node not in network.ancestors(others)

    @cached_property
    def configs(self) -> Ints:
        return configurations(self.shape)

    @cached_property
    def probability(self) -> Floats:
        """(configurations, states), NaN where the net does not say."""
        if self._is_in_table:
            return self.node.distribution.probabilities(self._parent_configs)
        return shares(self._joint)

    @cached_property
    def mass(self) -> Floats:
        """The probability of each configuration."""
        mass: Floats = self._joint.sum(axis=1)
        return mass

    def size(self, config: int, state: int) -> float:
        """The number of cases that one probability is worth, by the `ess` of all the rows behind it."""
        if self._is_in_table:
            return float(self._written_ess[config])
        if self._is_exact:
            return math.inf
        if config not in self._likeliest:
            return self._least_size
        if (config, state) not in self._sizes:
            self._sizes[config, state] = self._derived_size(config, state)
        return self._sizes[config, state]

    @cached_property
    def sizes(self) -> Floats:
        """For each configuration, the size behind its least certain state; 0 where the net does not say."""
        states, is_said = self._open_states, ~np.isnan(self.probability[:, 0])
        return np.array([self.size(config, state) if is_said[config] else 0.0 for config, state in enumerate(states)])

    def without(self, other: str) -> Floats:
        """The probabilities with one of the given nodes averaged out, in the same layout."""
        axis = self.given.index(other)
        joint = self._joint.reshape(*self.shape, -1)
        pooled = np.broadcast_to(joint.sum(axis=axis, keepdims=True), joint.shape)
        return shares(pooled.reshape(self._joint.shape))

    @cached_property
    def _joint(self) -> Floats:
        return self.engine.posterior([*self.given, self.node.name], {}).reshape(-1, len(self.node.states))

    @cached_property
    def _parent_configs(self) -> Ints:
        return self.configs[:, [self.given.index(parent) for parent in self.node.parents]]

    @cached_property
    def _is_exact(self) -> bool:
        return is_exact(self.network, [self.node.name, *self.given])

    @cached_property
    def _written_ess(self) -> Floats:
        return self.node.distribution.config_ess(self._parent_configs)

    @cached_property
    def _likeliest(self) -> set[int]:
        return {int(config) for config in np.argsort(-self.mass, kind="stable")[:_MOST_DERIVED] if self.mass[config]}

    @cached_property
    def _least_size(self) -> float:
        return min(self.size(config, self._open_states[config]) for config in self._likeliest)

    @cached_property
    def _open_states(self) -> list[int]:
        """The least certain state of each configuration."""
        return list(map(int, np.abs(np.nan_to_num(self.probability) - 0.5).argmin(axis=1)))

    def _derived_size(self, config: int, state: int) -> float:
        evidence = tuple(map(Term, self.given, self.configs[config].tolist()))
        gradient = self.engine.gradient(Query((Term(self.node.name, state),), evidence))
        return equivalent_size(gradient.probability, variance(self.network, gradient))


def is_exact(network: Network, nodes: Iterable[str]) -> bool:
    """Whether no row that these nodes rest on has an `ess`."""
    return all(np.isinf(network[name].distribution.ess).all() for name in network.ancestors(nodes))


def frontier(network: Network, parents: Iterable[str], shared: frozenset[str]) -> tuple[str, ...]:
    """The shared parents, and in place of each other parent its nearest shared ancestors."""
    return tuple(name for name in behind(network, parents, shared) if name in shared)


def behind(network: Network, parents: Iterable[str], shared: frozenset[str]) -> list[str]:
    """The parents and their ancestors, as far up as the first shared node on each path."""
    pending, seen = list(parents), set(parents)
    for name in pending:  # grows as it goes
        if name not in shared:
            pending += [parent for parent in network[name].parents if parent not in seen]
            seen.update(network[name].parents)
    return pending


def shares(rows: Floats) -> Floats:
    """Rows scaled to sum to 1. An empty row is NaN."""
    with np.errstate(invalid="ignore"):
        normalised: Floats = rows / rows.sum(axis=1, keepdims=True)
    return normalised


class View:
    """A source as a net in one expert's names, with what has been worked out from it."""

    def __init__(self, network: Network, shared: frozenset[str], mismatched: dict[str, Node] | None = None) -> None:
        self.network = network  # nodes that are not shared have names that no node of the expert's can have
        self.shared = shared
        self.mismatched = mismatched or {}  # by the expert's name: the source's node, whose states do not match
        engine = cache(lambda: Engine(network))
        self.conditional = lru_cache(4096)(lambda node, given: Conditional(network, engine(), node, given))
        self.d_connected = lru_cache(4096)(lambda node, given: shared & d_connected(network, node, given))

    def can_compare(self, network: Network, nodes: Sequence[str]) -> bool:
        return math.prod(network.shape(dict.fromkeys(nodes))) <= _MOST_COMPARED


def d_connected(network: Network, node: str, given: Sequence[str]) -> set[str]:
    """The nodes that `given` does not d-separate from the node (Bayes ball)."""
    observed = set(given)

    def steps(visit: tuple[str, bool]) -> list[tuple[str, bool]]:
        name, from_child = visit
        down = [] if name in observed else [(child, False) for child in network.children[name]]
        return down + [(parent, True) for parent in network[name].parents if from_child != (name in observed)]

    return {name for name, _ in reach([(node, True)], steps)} - observed - {node}
