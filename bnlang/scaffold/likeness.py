"""How much a column's name and values resemble a node's name and states."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from bnlang.data.spelling import fold
from bnlang.data.unmatched import nearest_state

SYNONYMS = (
    frozenset(("yes", "y", "true", "t", "1", "1.0", "present", "positive", "pos", "on")),
    frozenset(("no", "n", "false", "f", "0", "0.0", "absent", "negative", "neg", "off")),
)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def name_likeness(column: str, node: str) -> float:
    """From 0 for unrelated names to 1: a misspelling, an abbreviation, or a shared word."""
    few, many = sorted(map(_words, (column, node)), key=lambda words: sum(map(len, words)))
    short, long = "".join(few), "".join(many)
    if not short:
        return 0.0
    sureness = min(0.4 + 0.15 * len(short), 1.0)  # a letter or two abbreviate many things
    letters = iter(long)
    if long.startswith(short):
        return sureness * (0.85 + 0.15 * len(short) / len(long))
    if short == "".join(word[0] for word in many) or (len(short) > 2 and short in long):
        return 0.8 * sureness
    if short[0] == long[0] and all(letter in letters for letter in short):
        return sureness * (0.65 + 0.3 * len(short) / len(long))
    if short[0] == long[0] or short[-3:] == long[-3:]:
        matcher = SequenceMatcher(None, short, long)
        if matcher.quick_ratio() >= 0.75 and (ratio := matcher.ratio()) >= 0.75:
            return 0.9 * ratio
    shared = sum(len(word) for word in few if len(word) > 1 and any(other.startswith(word) for other in many))
    return 0.8 * shared / len(short)


def guess_state(text: str, states: Sequence[str]) -> str | None:
    """The state that a value stands for, if it is a usual synonym, a misspelling or a prefix. Never a position."""
    for synonyms in SYNONYMS:
        if fold(text) in synonyms and len(found := [state for state in states if fold(state) in synonyms]) == 1:
            return found[0]
    return nearest_state(text, states) if any(map(str.isalpha, text)) else None
