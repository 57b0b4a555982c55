"""The distinct cases over some columns, for methods that need whole cases and not counts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnlang.data import Cases
from bnlang.data.counting import DENSE_CELLS, condensed
from bnlang.model import Floats, Ints
from bnlang.stats.rows import distinct


@dataclass(frozen=True)
class Patterns:
    nodes: tuple[str, ...]
    codes: Ints  # (patterns, nodes); a node's number of states means missing
    weights: Floats
    share: float = 1.0  # of all cases, where they had to be sampled

    def __len__(self) -> int:
        return len(self.codes)

    def column(self, node: str) -> Ints:
        return np.asarray(self._columns[self.nodes.index(node)])

    @cached_property
    def _columns(self) -> Ints:
        return np.ascontiguousarray(self.codes.T)

    def merged(self, nodes: Sequence[str]) -> tuple["Patterns", Ints]:
        """The patterns over some of the columns, and which of them each of ours became."""
        codes, inverse = distinct(
            self.codes if nodes == self.nodes else self.codes[:, list(map(self.nodes.index, nodes))]
        )
        return Patterns(tuple(nodes), codes, np.bincount(inverse, self.weights).astype(float), self.share), inverse

    def complete(self, states: Mapping[str, int]) -> "Patterns":
        """The cases that record all of these nodes, given with their numbers of states."""
        kept = np.ones(len(self), bool)
        for node, size in states.items():
            kept &= self.column(node) < size
        return self if kept.all() else Patterns(self.nodes, self.codes[kept], self.weights[kept], self.share)

    def thinned(self, limit: int) -> "Patterns":
        """A seeded random sample of the cases, with no more than `limit` patterns."""
        rng = np.random.default_rng(len(self))
        while len(self) > limit:
            self = self.sampled(min(0.7, limit / len(self)), rng)
        return self

    def sampled(self, share: float, rng: "np.random.Generator") -> "Patterns":
        cases = np.ceil(self.weights)  # a fractional weight stays with its case
        weights = rng.binomial(cases.astype(np.int64), share) * (self.weights / cases)
        return Patterns(self.nodes, self.codes[weights > 0], weights[weights > 0], self.share * share)


def gather(cases: Cases, nodes: tuple[str, ...], limit: int, divisor: float = 1.0) -> Patterns:
    found = Patterns(nodes, np.zeros((0, len(nodes)), np.uint8), np.zeros(0))
    spans = {node: cases.sizes[node] + bool(cases.missing[node]) for node in nodes}
    for index, batch in enumerate(cases.batches()):
        if math.prod(spans.values()) <= DENSE_CELLS:  # counting is faster than ranking
            batch = condensed(batch, spans)
        codes = np.stack(
            [batch.columns[node] for node in nodes], dtype=np.min_scalar_type(max(spans.values())), casting="unsafe"
        ).T
        new = Patterns(nodes, codes, batch.multiplicities() / divisor)
        if found.share < 1:
            new = new.sampled(found.share, np.random.default_rng(index))
        new = new.merged(nodes)[0]
        if len(found):
            both = Patterns(nodes, np.vstack([found.codes, new.codes]), np.r_[found.weights, new.weights], new.share)
            new = both.merged(nodes)[0]
        found = new
        if len(found) > limit:
            found = found.thinned(limit)
    return found
