"""The columns that say how cases were sampled. They are kept beside the cases, and joined to them by line."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bnlang.data.numbers import NumberReader
from bnlang.data.problems import show
from bnlang.data.spelling import fold
from bnlang.data.states import USUAL_MARKERS
from bnlang.data.times import read_times
from bnlang.errors import BnlangError
from bnlang.model import Floats, Ints
from bnlang.model.ranks import rank


@dataclass(frozen=True, eq=False)
class DesignColumn:
    name: str
    lines: Ints  # ascending
    values: np.ndarray
    is_date: bool = False

    def at(self, lines: Ints) -> np.ndarray:
        is_unbroken = self.lines[-1] - self.lines[0] == len(self.lines) - 1
        return np.asarray(self.values[lines - self.lines[0] if is_unbroken else np.searchsorted(self.lines, lines)])


@dataclass(frozen=True, eq=False)
class TextColumn:
    name: str
    lines: Ints
    texts: list[str]  # distinct, and trimmed
    indices: Ints
    markers: Collection[str]
    decimal: str

    @cached_property
    def is_gap(self) -> np.ndarray:
        """For each text."""
        markers = USUAL_MARKERS | set(map(fold, self.markers))
        return np.array([text.casefold() in markers for text in self.texts], bool)

    def numbers(self) -> Floats:
        return NumberReader(self.decimal).numbers(self.texts)

    def clusters(self) -> DesignColumn:
        """Numbered in the order of their names. A case without a name is a cluster by itself."""
        folded = [text.casefold() for text in self.texts]
        places = {name: place for place, name in enumerate(sorted(set(folded)))}
        names, alone = np.array([places[name] for name in folded]), len(places) + np.arange(len(self.lines))
        found = rank([np.where(self.is_gap[self.indices], alone, names[self.indices])], len(self.lines))[0]
        if not found.any():
            raise BnlangError(f"column {show(self.name)}, the `cluster`, has one value: it takes two clusters or more")
        return DesignColumn(self.name, self.lines, found)

    def weights(self) -> DesignColumn:
        numbers = self.numbers()
        self._require(numbers >= 0, "survey-weight", "a number, 0 or more")
        if not numbers[self.indices].any():
            raise BnlangError(f"every `survey-weight` in column {show(self.name)} is 0")
        return DesignColumn(self.name, self.lines, (numbers / np.nanmax(numbers))[self.indices])

    def times(self) -> DesignColumn:
        """NaN where the cell is empty."""
        times, is_date = read_times(self.texts, self.decimal)
        times[self.is_gap] = math.nan
        self._require(self.is_gap | ~np.isnan(times), "time", "a date such as 2025-03-31, or a number in every case")
        return DesignColumn(self.name, self.lines, times[self.indices], is_date)

    def _require(self, is_valid: np.ndarray, keyword: str, wanted: str) -> None:
        if not (valid := is_valid[self.indices]).all():
            row = int(valid.argmin())
            found = show(text) if (text := self.texts[self.indices[row]]) else "empty"
            message = f"the `{keyword}` in column {show(self.name)} is {found}: it must be {wanted}"
            raise BnlangError(message, line=int(self.lines[row]))
