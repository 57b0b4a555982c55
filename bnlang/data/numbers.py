"""Numbers as spreadsheets write them, with a decimal point or comma and perhaps with grouped thousands."""

import math
import re
from collections.abc import Iterable

import numpy as np

from bnlang.data.spelling import trim
from bnlang.model import Floats

_FORMS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}'’ \u00a0\u202f]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN = {mark: str.maketrans({**dict.fromkeys(".,'’ \u00a0\u202f"), mark: "."}) for mark in _FORMS}


def readings(text: str) -> dict[str, float]:
    """The number that the text is with each decimal mark that gives a finite one."""
    text = trim(text).replace("−", "-")
    found = {mark: float(text.translate(_PLAIN[mark])) for mark, form in _FORMS.items() if form.fullmatch(text)}
    return {mark: number for mark, number in found.items() if math.isfinite(number)}


def suggested_mark(usual: str, texts: Iterable[str]) -> str:
    """The decimal mark that a file suggests, from the one usual for its separator and its first cells; or none."""
    found = (readings(text) for text in texts if "." in text or "," in text)
    shown = {mark for marks in found if len(marks) == 1 for mark in marks}
    if usual:
        return usual if usual in shown or not shown else ""
    return shown.pop() if len(shown) == 1 else ""


class NumberReader:
    """Reads one column's numbers. Only texts like 1.234 and 1,234 can be read in two ways.

    The column's other cells settle those, unless they contradict the mark that the file suggests, if any.
    """

    def __init__(self, suggested: str = ".") -> None:
        self._suggested = suggested
        self.mark: str | None = None  # once a cell of the column has shown it

    def observe(self, texts: Iterable[str]) -> None:
        if self.mark is None:
            found = (readings(text) for text in texts if "." in text or "," in text)
            self.mark = next((mark for marks in found if len(marks) == 1 for mark in marks), None)

    def read(self, text: str) -> set[float]:
        """What the text may mean: no number, one, or two."""
        found = readings(text)
        mark = self.mark or self._suggested
        is_suggested = self._suggested and self._suggested in text
        if len(found) == 2 and (mark == self._suggested if is_suggested else self.mark):
            return {found[mark]}
        return set(found.values())

    def plain(self, texts: list[str]) -> Floats:
        """Many texts at once: NaN or infinity for each that needs `read`."""
        if self.mark == "," and self._suggested != ".":
            texts = ["" if "." in text else text.replace(",", ".") for text in texts]
        elif (self.mark or self._suggested) != ".":
            texts = ["" if "." in text else text for text in texts]
        return np.fromiter(map(_float, texts), np.float64, len(texts))

    def numbers(self, texts: list[str], *, least: bool = False) -> Floats:
        """For each text; NaN if it is no number. Of one that could be two, NaN or else the `least`."""
        self.observe(texts)
        numbers = self.plain(texts)
        for index in np.flatnonzero(~np.isfinite(numbers)).tolist():
            found = self.read(texts[index])
            numbers[index] = min(found) if len(found) == 1 or (found and least) else math.nan
        return numbers


def _float(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan
