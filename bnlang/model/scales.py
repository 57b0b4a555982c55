"""What the names of a node's states say about the numbers that they stand for."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

from bnlang.wording import numeral

Trend = Literal["ascending", "descending", "mixed"]

# Only words for an amount. `severe` and `good` go with high numbers in one measurement, and with low ones in another.
_RANKS = {
    word: rank
    for rank, words in (
        (-3, "lowest"),
        (-1, "low lo lower young short small cold slow few below under early shallow weak reduced decreased"),
        (0, "normal medium mid middle average"),
        (1, "high hi higher old long tall large big hot fast many above over late deep strong heavy"),
        (1, "raised elevated increased"),
        (3, "highest"),
    )
    for word in words.split()
}
_AFFIRMING = frozenset(("yes", "true", "present", "positive", "abnormal", "severe"))
_NUMBER = re.compile(r"(?:(?<![\d.])(?<![\d.] )-)?\d+(?:\.\d+)?")
_BELOW = re.compile(r"[<≤]|\b(?:under|below|less|up to|lt|le)(?![a-z])")
_ABOVE = re.compile(r"[>≥+]|(?<![a-z])(?:over|above|more|plus|gt|ge)(?![a-z])")


def trend(states: Sequence[str], cuts: Sequence[float]) -> Trend | None:
    """Which way the names plainly run along the number line, if they show it."""
    names = [state.casefold().replace("_", " ") for state in states]
    scales: list[list[Any]] = [[_by_range(name, cuts) for name in names], list(map(_by_word, names))]
    for ranks in scales:
        known = [rank for rank in ranks if rank is not None]
        steps = {before < after for before, after in pairwise(known) if before != after}
        if steps:
            return "mixed" if len(steps) == 2 else "ascending" if True in steps else "descending"
    return None


def leads_with_finding(states: Sequence[str]) -> bool:
    """Whether the first state says that something was found, as in `yes, no`. It may mean high numbers or low ones."""
    return states[0].casefold() in _AFFIRMING or (len(states) == 2 and (_by_word(states[0].casefold()) or 0) > 0)


def runs_against(states: Sequence[str], cuts: Sequence[float], descending: bool) -> bool:
    """Whether the names deny the direction of the cuts or, like `yes, no`, give reason to doubt it."""
    names = trend(states, cuts)
    if names is None:
        return not descending and leads_with_finding(states)
    return names != ("descending" if descending else "ascending")


def just_above(number: float) -> float:
    """The cut that leaves this number in the interval below it."""
    return math.nextafter(number, math.inf)


def spell_cut(cut: float) -> str:
    """`> 5` for the cut just above 5."""
    plain, below = numeral(cut), numeral(math.nextafter(cut, -math.inf))
    return f"> {below}" if len(below) + 4 < len(plain) else plain


def _by_word(name: str) -> float | None:
    rank = _RANKS.get(name.removeprefix("very "))
    return rank and rank * (2 if name.startswith("very ") else 1)


def _by_range(name: str, cuts: Sequence[float]) -> tuple[float, int] | None:
    """The place of a name such as `<40`, `40-64` or `65+`, if it speaks of one of the cuts."""
    numbers = list(map(float, _NUMBER.findall(name)))
    side = bool(_ABOVE.search(name)) - bool(_BELOW.search(name))
    if not any(number in cuts for number in numbers):
        return None
    if len(numbers) == 2:
        return sum(numbers) / 2, 0
    return (numbers[0], side) if len(numbers) == 1 and side else None
