"""Cases whose empty cells are drawn from a net, given the rest of each case.

Families with other parents are complete in other cases, so their likelihoods cannot be compared. After one stochastic
imputation they all rest on the same cases (Celeux and Diebolt, 1985), and a link that is absent scores as it would in
complete ones.
"""

import hashlib
import math
from dataclasses import replace

import numpy as np

from bnlang.inference import Engine, TooWideError
from bnlang.model import Network, Node
from bnlang.progress import Progress
from bnlang.sources.cases import MOST_PATTERNS, CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.rows import normalised
from bnlang.stats.thresholds import ZERO_FLOOR

_MOST_ROWS = 2**14


@remembered
def imputed(source: CaseSource, network: Network, columns: frozenset[str], *, progress: Progress) -> CaseSource:
    """In memory, and a sample if need be. A column that inference cannot fill keeps its gaps.

    The draws are seeded and follow the names, so the order of rows and columns changes nothing.
    """
    names = tuple(sorted(columns))
    cases, scale = source.patterns(names), source.design.divisor
    gappy = (cases.codes == source.shape(names)).any(1)
    counts = np.maximum(np.rint(cases.weights * scale), 1).astype(np.int64)
    unit = max(scale, 1, counts[gappy].sum() / MOST_PATTERNS)  # each piece of a pattern is drawn by itself
    pieces = np.where(gappy, np.maximum(counts // unit, 1), 1).astype(np.intp)
    whole, part = (np.repeat(each, pieces) for each in np.divmod(counts, pieces))
    weights = whole + (np.arange(len(whole)) - np.repeat(np.cumsum(pieces) - pieces, pieces) < part)
    codes = {name: np.repeat(cases.column(name), pieces) for name in names}

    engine, rng = Engine(network.with_nodes(*map(_possible, network.nodes.values()))), np.random.default_rng(0)
    for index, name in enumerate(names):
        progress("filling in empty cells", index / len(names))
        if len(empty := np.flatnonzero(codes[name] == len(network[name].states))):
            try:
                chances = engine.posteriors(
                    name, {other: each[empty] for other, each in codes.items() if other != name}
                )
            except TooWideError:
                continue
            codes[name][empty] = (rng.random((len(empty), 1)) > chances.cumsum(1)[:, :-1]).sum(1)
    drawn = hashlib.blake2b(b"".join(each.tobytes() for each in codes.values())).digest()
    known = _by_draws(source, names, drawn)
    known[:] = known or [source.derived(source.cases.replaced(codes, weights), source.design)]
    return known[0]


@remembered
def _by_draws(source: CaseSource, names: tuple[str, ...], drawn: bytes) -> list[CaseSource]:
    """A small edit often changes no draw, and then what was found in those cases still holds."""
    return []


def _possible(node: Node) -> Node:
    """Without zeros, and as a table if that is small: inference then need not prove each case possible."""
    table = node.distribution
    table = table.as_table() if math.prod(table.parent_shape) <= _MOST_ROWS else table
    return replace(node, distribution=replace(table, rows=normalised(table.rows + ZERO_FLOOR)))
