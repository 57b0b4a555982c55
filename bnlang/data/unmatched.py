"""The values of a column that mean no state of its node, or more than one."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bnlang.data.numbers import readings
from bnlang.data.problems import Problem, show
from bnlang.data.states import StateReader
from bnlang.model import Ints
from bnlang.model.names import nearest, spell
from bnlang.wording import listed, plural

LISTED = 1_000  # distinct values; the cells of any more are only counted


class UnmatchedValues:
    def __init__(self, node: str, column: str, reader: StateReader) -> None:
        self._node, self._column, self._reader = node, column, reader
        self._values: dict[str, dict[str, Any]] = {}
        self._unlisted = 0

    def add(self, texts: list[str], indices: Ints, lines: Ints) -> None:
        distinct, firsts, counts = np.unique(indices, return_index=True, return_counts=True)
        for at in np.argsort(firsts).tolist():
            text = texts[distinct[at]]
            if text not in self._values and len(self._values) < LISTED:
                states = [*self._reader.states, "(missing)"]
                candidates = [states[code] for code in self._reader.meanings(text)]
                self._values[text] = {"value": text, "count": 0, "line": int(lines[firsts[at]])}
                self._values[text] |= {"nearest": None, "candidates": candidates}
            if text in self._values:
                self._values[text]["count"] += int(counts[at])
            else:
                self._unlisted += int(counts[at])

    def problems(self, unit: str) -> Iterator[Problem]:
        node, states = spell(self._node), self._reader.states
        values = sorted(self._values.values(), key=lambda value: -value["count"])
        if unmatched := [value for value in values if not value["candidates"]]:
            for value in unmatched[: 20_000 // len(states)]:
                value["nearest"] = nearest_state(value["value"], states)
            advice = f"its states are {listed([spell(state) for state in states])}: "
            is_many = len(unmatched) > len(states)
            if is_many and all(readings(value["value"]) for value in unmatched):
                advice += "give the node `cuts` to read numbers"
            elif is_many and self._reader.cuts and all(re.search(r"\d", value["value"]) for value in unmatched):
                advice += "its `cuts` read bare numbers, so take any unit out of the cells"
            else:
                advice += f"map each value in a `column {node} from ...` block, as `bnlang bind` proposes, "
                advice += f'or declare it with `missing "..." in {node}`'
            yield self._problem("unmatched-value", f"no state of `{node}`", unmatched, unit, advice, self._unlisted)
        if ambiguous := [value for value in values if value["candidates"]]:
            advice = f"say which in a `column {node} from ...` block, or write the cells so that they read one way"
            yield self._problem("ambiguous-value", f"more than one state of `{node}`", ambiguous, unit, advice, 0)

    def _problem(
        self, rule: str, what: str, values: list[dict[str, Any]], unit: str, advice: str, more: int
    ) -> Problem:
        verb = "matches" if len(values) == 1 else "match"
        amount = ("over " if more else "") + plural(len(values), "value")
        described = listed([_describe(value, unit) for value in values], 20 if len(values) <= 20 else 5)
        message = f"{amount} in column {show(self._column)} {verb} {what}: {described}"
        evidence = {"node": self._node, "column": self._column, "values": values, "unlisted_cells": more}
        line = min(value["line"] for value in values)
        return Problem(rule, "error", message, self._node, self._column, line, evidence, advice)


def nearest_state(text: str, states: Sequence[str]) -> str | None:
    """A close spelling, or else the only state that the text abbreviates."""
    text = text.strip()[:100]
    begun = [state for state in states if text.isalpha() and state.casefold().startswith(text.casefold())]
    return nearest(text, states) or (begun[0] if len(begun) == 1 else None)


def _describe(value: dict[str, Any], unit: str) -> str:
    facts = f"{plural(value['count'], 'cell')}, first at {unit} {value['line']}"
    if value["candidates"]:
        facts += "; " + " or ".join(f"`{spell(state)}`" for state in value["candidates"])
    elif value["nearest"]:
        facts += f"; did you mean `{spell(value['nearest'])}`?"
    return f"{show(value['value'])} ({facts})"
