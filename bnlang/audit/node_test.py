"""Whether the columns of a node or a group fit the rest of the net: a conditional randomisation test.

The statistic is the paper's (§4.2): the log-likelihood with the columns cut off from the net, each with its own
frequencies, less that of the net as written. The two are not nested, so no χ² applies. Instead the columns are drawn
again from the net, given each case's Markov blanket, with every row that has an `ess` drawn from its Dirichlet.
"""

import math
import zlib
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model import Floats, Ints, Network, Node
from bnlang.model.names import spell
from bnlang.model.tables import configurations
from bnlang.progress import Progress, silent
from bnlang.sources.cases import CaseSource
from bnlang.stats.rows import distinct
from bnlang.stats.thresholds import LOG_FLOOR
from bnlang.wording import listed

MOST_DRAWS = 999
MOST_JOINT_STATES = 2**14  # of the tested nodes and the unrecorded ones beside them
_ENOUGH = 50  # draws as extreme as the data, after which the p-value is known well enough (Besag and Clifford's rule)
_MOST_ENTRIES = 2**16  # states of the blanket times joint states


class UntestableError(BnlangError):
    """These cases cannot test these nodes."""


@dataclass(frozen=True)
class NodeTest:
    statistic: float  # positive if the cases are likelier with the columns cut off
    expected: float  # its mean if the net is right
    pvalue: float  # at least 1 / (MOST_DRAWS + 1)
    cases: int


def node_test(network: Network, source: CaseSource, members: Sequence[str], progress: Progress = silent) -> NodeTest:
    """The same input always gives the same result. Raises UntestableError."""
    members = sorted(members)
    if absent := [name for name in members if not source.covers(name)]:
        raise UntestableError(f"no case records {listed(map(spell, absent))}")
    # Keeping only the cases that record such a column would select by the members, so it is summed out instead.
    biased = {column for column, by in source.missingness_predictors.items() if not set(by).isdisjoint(members)}
    if own := sorted(biased.intersection(members)):
        raise UntestableError(f"the empty cells of {listed(map(spell, own))} depend on another member")
    hidden, families = _surroundings(network, source.recorded - biased, members)
    blanket = sorted({name for node in families for name in node.family}.difference(members, hidden))
    if (joint_states := math.prod(network.shape((*members, *hidden)))) > MOST_JOINT_STATES:
        raise UntestableError(f"with any unrecorded neighbours, there are over {MOST_JOINT_STATES:,} joint states")

    strata, counts = _counts(network, source, members, blanket, _MOST_ENTRIES // joint_states)
    conditional = _Conditional(network, families, members, hidden, dict(zip(blanket, strata.T, strict=True)))
    stated = conditional.given(node.distribution.rows for node in families)
    counts *= stated.sum(1, keepdims=True) > 0  # a blanket that the net rules out says nothing
    sizes, shape, logs = counts.sum(1), network.shape(members), np.log(stated + LOG_FLOOR)
    if not sizes.any():
        raise UntestableError("no case that the net allows records all of the Markov blanket")

    def statistic(table: Ints) -> float:
        joint = table.sum(0).reshape(shape)
        margins = np.concatenate([np.moveaxis(joint, i, 0).reshape(size, -1).sum(1) for i, size in enumerate(shape)])
        return float(margins @ np.log(np.maximum(margins, 1) / sizes.sum()) - np.vdot(table, logs))

    # One seed for all data would repeat the same simulation error in every p-value.
    rng, observed = np.random.default_rng(zlib.crc32(counts.tobytes())), statistic(counts)
    is_exact = all(np.isinf(node.distribution.ess).all() for node in families)
    drawn: list[float] = []
    extreme = 0
    while extreme < _ENOUGH and len(drawn) < MOST_DRAWS:
        progress("testing", len(drawn) / MOST_DRAWS)
        chances = stated if is_exact else conditional.given(_drawn_rows(node, rng) for node in families)
        drawn.append(statistic(rng.multinomial(sizes, chances)))
        extreme += drawn[-1] >= observed - 1e-9 * (1 + abs(observed))
    pvalue = extreme / len(drawn) if extreme == _ENOUGH else (extreme + 1) / (len(drawn) + 1)
    return NodeTest(observed, float(np.mean(drawn)), pvalue, int(sizes.sum()))


def _surroundings(network: Network, recorded: Set[str], members: Sequence[str]) -> tuple[list[str], list[Node]]:
    """The unrecorded nodes that must be summed out, and the tables that hold one of them or a member."""
    relevant, free, families = network.ancestors(recorded), list(members), set[str]()
    for name in free:  # grows as it goes
        for child in relevant.intersection((name, *network.children[name])) - families:
            families.add(child)
            free += [other for other in network[child].family if other not in recorded and other not in free]
    return sorted(free[len(members) :]), [network[name] for name in sorted(families)]


def _counts(
    network: Network, source: CaseSource, members: Sequence[str], blanket: Sequence[str], most: int
) -> tuple[Ints, Ints]:
    """The blanket's `most` commonest states, and (those, the members' joint states) counts of the complete cases.

    Choosing strata by their size alone leaves the test valid, since it is conditional on them.
    """
    columns, shape = (*blanket, *members), network.shape(members)
    cases = source.patterns(columns).complete(dict(zip(columns, network.shape(columns), strict=True)))
    strata, stratum = distinct(cases.codes[:, : len(blanket)])
    largest = np.argsort(-np.bincount(stratum, cases.weights), kind="stable")[:most]
    row = np.full(len(strata), len(largest))
    row[largest] = np.arange(len(largest))
    counts = np.zeros((len(largest) + 1, math.prod(shape)), np.int64)
    state = np.ravel_multi_index(tuple(cases.codes[:, len(blanket) :].T), shape)
    counts[row[stratum], state] = cases.weights
    return strata[largest], counts[:-1]


class _Conditional:
    """P(members | blanket), as a function of the written rows."""

    def __init__(
        self,
        network: Network,
        families: Sequence[Node],
        members: Sequence[str],
        hidden: Sequence[str],
        blanket: dict[str, Ints],
    ) -> None:
        free = (*members, *hidden)
        states = dict(zip(free, configurations(network.shape(free)).T[:, None], strict=True))
        states |= {name: column[:, None] for name, column in blanket.items()}
        self._shape = np.broadcast_shapes(*(each.shape for each in states.values()))
        self._hidden = math.prod(network.shape(hidden))
        self._cells = []
        for node in families:
            codes = np.stack(np.broadcast_arrays(*(states[name] for name in node.family)), axis=-1).astype(np.intp)
            configs, row = distinct(codes.reshape(-1, len(node.family))[:, :-1])
            self._cells.append((node, configs, row.reshape(codes.shape[:2]) * len(node.states) + codes[..., -1]))

    def given(self, rows: Iterable[Floats]) -> Floats:
        """(strata, the members' joint states); all 0 in a stratum that these rows rule out."""
        logs = np.zeros(self._shape)
        with np.errstate(divide="ignore"):
            for (node, configs, cells), own in zip(self._cells, rows, strict=True):
                logs += np.log(replace(node.distribution, rows=own).probabilities(configs)).ravel()[cells]
        joint = np.exp(logs - logs.max(1, keepdims=True, initial=-1e300))
        joint = joint.reshape(len(logs), self._shape[1] // self._hidden, self._hidden).sum(2)
        return np.asarray(joint / np.maximum(joint.sum(1, keepdims=True), 1))


def _drawn_rows(node: Node, rng: np.random.Generator) -> Floats:
    rows, ess = node.distribution.rows, node.distribution.ess[:, None]
    gammas = rng.gamma(rows * np.where(np.isinf(ess), 1, ess)) + 1e-300 * rows
    return np.where(np.isinf(ess), rows, gammas / gammas.sum(1, keepdims=True))
