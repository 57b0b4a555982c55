"""Cases split at random for cross-validation, with each cluster kept whole."""

from collections.abc import Iterator

import numpy as np

from bnlang.data import Batch
from bnlang.errors import BnlangError
from bnlang.model import Ints
from bnlang.model.ranks import rank
from bnlang.sources.cases import CaseSource


class Folds:
    """Seeded. A row that counts several cases is shared out, unless they are one cluster's or may be copies."""

    def __init__(self, source: CaseSource, count: int) -> None:
        design, rng = source.design, np.random.default_rng(0)
        parts = [(batch.lines, design.counts(batch), _units(source, batch)) for batch in source.cases.batches()]
        self._lines, cases, units = map(np.concatenate, zip(*parts, strict=True))
        units, firsts = rank([units], len(units))
        is_shared = not (design.cluster or design.divisor > 1) and cases.max() > 1
        if count > (most := int(cases.sum()) if is_shared else len(firsts)):
            kind = "clusters" if design.cluster else "cases"
            raise BnlangError(f"`{source.name}` has only {most:,} {kind}, too few for {count:,} folds")
        self._fold = (rng.permutation(len(firsts)) % count)[units]
        self._shares = rng.multinomial(cases, np.full(count, 1 / count)) if is_shared else None

    def held_out(self, source: CaseSource, fold: int) -> Iterator[Batch]:
        """The source may be another reading of the same file."""
        return (self._part(batch, fold, is_held_out=True) for batch in source.cases.batches())

    def training(self, source: CaseSource, fold: int) -> CaseSource:
        return source.mapped(lambda batch: self._part(batch, fold, is_held_out=False))

    def _part(self, batch: Batch, fold: int, *, is_held_out: bool) -> Batch:
        rows = np.searchsorted(self._lines, batch.lines).clip(max=len(self._lines) - 1)
        is_known = self._lines[rows] == batch.lines
        if self._shares is None or batch.weights is None:
            return batch.where((is_known & (self._fold[rows] == fold)) == is_held_out)
        held = self._shares[rows, fold] * is_known
        weights = held if is_held_out else batch.weights - held
        return Batch(batch.columns, weights, batch.lines).where(weights > 0)


def _units(source: CaseSource, batch: Batch) -> Ints:
    """Where cases are repeated, equal ones stay together."""
    if source.design.cluster:
        return source.design.cluster.at(batch.lines)
    if source.design.divisor == 1:
        return batch.lines
    factors = np.random.default_rng(0).integers(2**30, size=len(batch.columns))
    return np.asarray(
        sum(batch.columns[name] * factor for name, factor in zip(sorted(batch.columns), factors, strict=True))
    )
