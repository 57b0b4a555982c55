"""From the texts of a column to the states of its node."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bnlang.data.numbers import NumberReader, readings
from bnlang.data.spelling import STATE_SPELLINGS, Lexicon, fold
from bnlang.data.table import Cells
from bnlang.model import Ints, Node

USUAL_MARKERS = frozenset(("", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n"))
REMEMBERED = 50_000  # texts of a column; one of measurements has no end of them


class Labels(NamedTuple):
    """The values of a column that is read like a node's."""

    states: tuple[str, ...]
    cuts: tuple[float, ...] = ()
    descending: bool = False


class StateReader:
    """Codes a text as a state's index, as `missing`, or as `unmatched` if it means no state or several."""

    def __init__(
        self,
        node: Node | Labels,
        values: Sequence[tuple[str, str | None]] = (),
        markers: Sequence[str] = (),
        decimal: str = ".",
    ) -> None:
        self.states, self.cuts = node.states, node.cuts
        self.missing, self.unmatched = len(node.states), len(node.states) + 1
        index = {state: code for code, state in enumerate(node.states)}
        self._by_interval = np.arange(len(node.cuts) + 1)[:: -1 if node.descending else 1]
        codes: dict[str | None, int] = dict([*index.items(), (None, self.missing)])
        self._given = [(text, codes[state]) for text, state in values if state in codes]
        self._markers = [(marker, self.missing) for marker in markers]
        self._lexicon = Lexicon(STATE_SPELLINGS, self._given, list(index.items()))
        self._marker_lexicon = Lexicon(STATE_SPELLINGS, self._markers)
        self._numbers = NumberReader(decimal)
        self._codes: dict[str, int] = {}
        self._is_measured = False

    def meanings(self, text: str) -> list[int]:
        """The codes that the text could stand for."""
        found = self._lexicon.find(text) or self._marker_lexicon.find(text)
        if not found and fold(text) in USUAL_MARKERS:
            return [self.missing]
        if found and not self._is_measured:
            return found
        numbers = self._numbers.read(text)
        found = found or [code for number in numbers for code in self._of_number(number)]
        # Among measurements, a 2 need not mean the state that is called 2.
        return sorted({*found, *(self._clashes[n] for n in numbers if self._is_measured and n in self._clashes)})

    def code(self, text: str) -> int:
        if (code := self._codes.get(text)) is None:
            found = self.meanings(text)
            code = found[0] if len(found) == 1 else self.unmatched
            if len(self._codes) < REMEMBERED:
                self._codes[text] = code
        return code

    def lookup(self, texts: list[str]) -> Ints:
        """The code of each of a chunk's distinct texts."""
        self._numbers.observe(texts)
        if self.cuts and self._clashes and not self._is_measured:
            numbers = (number for text in texts for number in self._numbers.read(text))
            self._is_measured = any(number not in self._named_numbers for number in numbers)
        codes = self._measure(texts) if self.cuts and len(texts) > 100 else [self.code(text) for text in texts]
        return np.asarray(codes, np.min_scalar_type(self.unmatched))

    def read(self, cells: Cells) -> Ints:
        return self.lookup(cells.values).take(cells.indices)

    def _measure(self, texts: list[str]) -> Ints:
        """Cuts plain numbers all at once, and leaves the other texts to `code`."""
        numbers = self._numbers.plain(texts)
        codes = self._by_interval[np.searchsorted(self.cuts, numbers, side="right")]
        for index in np.flatnonzero(~np.isfinite(numbers) | np.isin(numbers, list(self._named_numbers))).tolist():
            codes[index] = self.code(texts[index])
        return codes

    def _of_number(self, number: float) -> list[int]:
        return self._named_numbers.get(number) or ([self._cut(number)] if self.cuts else [])

    def _cut(self, number: float) -> int:
        return int(self._by_interval[bisect_right(self.cuts, number)])

    @cached_property
    def _clashes(self) -> dict[float, int]:
        """The numbers that name one state while the cuts put them in another, with that other."""
        given = {number for text, _ in self._given for number in readings(text).values()}
        named = {number: code for code, state in enumerate(self.states) for number in readings(state).values()}
        return {n: cut for n, code in named.items() if n not in given and (cut := self._cut(n)) != code}

    @cached_property
    def _named_numbers(self) -> dict[float, list[int]]:
        """What numbers mean by name, so that 1.0 finds a state, a given value or a marker that is written 1."""
        named: dict[float, list[int]] = {}
        for entries in (self._markers, [(state, code) for code, state in enumerate(self.states)], self._given):
            found: dict[float, list[int]] = {}
            for text, code in entries:
                for number in list(readings(text).values())[:1]:
                    found.setdefault(number, []).append(code)
            named |= found
        return named
