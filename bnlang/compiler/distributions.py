"""`table`, `noisy-or`, `noisy-max` and `logistic` blocks to distributions."""

import math
from functools import lru_cache
from operator import getitem

import numpy as np

from bnlang.compiler.coverage import check_coverage, check_repeats
from bnlang.compiler.family import Family
from bnlang.compiler.numbers import SLACK, Row, read_chance, read_ess, read_odds_ratio, read_probabilities
from bnlang.compiler.report import Report
from bnlang.model import ANY, Distribution, Ints, Logistic, NoisyMax, Table
from bnlang.model.names import quote, spell
from bnlang.syntax import Syntax
from bnlang.syntax.messages import shown
from bnlang.syntax.tree import plain_row
from bnlang.wording import plural

KINDS: dict[str, type[Distribution]] = {
    "table": Table,
    "noisy-or": NoisyMax,
    "noisy-max": NoisyMax,
    "logistic": Logistic,
}


class _Rows:
    """The rows of one block, as they are read. What is in error is None."""

    def __init__(self, family: Family, report: Report, keyword: str) -> None:
        self.family = family
        self.report = report
        self.is_noisy_or, self.is_logistic = keyword == "noisy-or", keyword == "logistic"
        self.patterns: list[tuple[int, ...] | None] = []
        self.numbers: list[list[float] | None] = []
        self.ess: list[float] = []
        self._wrong_widths: set[int] = set()

    def read(self, row: Syntax) -> None:
        self.patterns.append(self._pattern(row))
        found = self._numbers(row)
        self.numbers.append(found.numbers if found else None)
        self.ess.append(read_ess(row.find("ess"), (found and found.ess) or self.family.ess, self.report))

    def read_plain(self, run: Syntax) -> None:
        """Takes the rows that are right as they stand without building their syntax, and leaves the rest to `read`."""
        spellings = [_spellings(parent.states) for parent in self.family.parents]
        size, default = len(self.family.node.states), self.family.ess
        for start, line in run.lines():
            try:
                if "->" in line:
                    key, _, effect = line.partition("->")
                    effect, _, ess = effect.partition(" ess ")
                    numbers = self._certain(_spellings(self.family.node.states)[effect.strip()])
                else:
                    key, _, effect = line.rpartition(":")
                    effect, _, ess = effect.partition(" ess ")
                    numbers = list(map(float, effect.split(",")))
                cells = key.split(",")
                pattern = tuple(map(getitem, spellings, map(str.strip, cells)))
                worth = float(ess) if ess else default
                is_right = len(cells) == len(spellings) and len(numbers) == size and abs(sum(numbers) - 1) < SLACK
            except (KeyError, ValueError):
                is_right = False
            if is_right and (not ess or 0 < worth < math.inf):
                self.patterns.append(pattern)
                self.numbers.append(numbers)
                self.ess.append(worth)
            else:
                self.read(plain_row(start, line))

    def _pattern(self, row: Syntax) -> tuple[int, ...] | None:
        parents = self.family.parents
        if pattern := row.find("pattern"):
            if len(pattern.children) in self._wrong_widths:  # one edit of `parents` makes every row wrong
                self.report.failures += 1
                return None
            self._wrong_widths |= {len(pattern.children)} - {len(parents)}
            return self.family.read_pattern(pattern, self.report)
        if cause := row.find("reference"):
            return self._cause(cause, row["state"])
        if parents and not row.find("else", "leak"):
            example = ", ".join(spell(parent.states[0]) if parent.states else "*" for parent in parents)
            help = f"start it with `{example}:`, or with `else:` for all that is left"
            self.report.error("row-length", row, "this row does not say which parents' states it is for", help=help)
            return None
        return (ANY,) * len(parents)

    def _cause(self, cause: Syntax, state: Syntax) -> tuple[int, ...] | None:
        names = [parent.name for parent in self.family.parents]
        if cause.text not in names:
            message = f"{shown(cause.text)} is not a parent of {shown(self.family.node.name)}"
            self.report.unknown("unknown-node", cause, message, names)
            return None
        axis = names.index(cause.text)
        index = self.family.parents[axis].resolve(state, self.report)
        return None if index is None else (ANY,) * axis + (index,) + (ANY,) * (len(names) - axis - 1)

    def _numbers(self, row: Syntax) -> Row | None:
        node = self.family.node
        if outcome := row.find("outcome"):
            state = node.resolve(outcome, self.report)
            return None if state is None else Row(self._certain(state))
        numbers = row["numbers"]
        words = numbers.children
        if self.is_logistic and not row.find("leak"):
            if len(words) == 1:
                return read_odds_ratio(words[0], len(node.states), self.report)
            message = f"this row has {plural(len(words), 'number')}, but a cause in `logistic` has one odds ratio"
            self.report.error("row-length", numbers, message, help="write it as `2.5`, or as a range, `1.5 to 4`")
            return None
        is_chance = self.is_noisy_or or (self.is_logistic and len(words) == 1 and len(node.states) == 2)
        if len(words) != (1 if is_chance else len(node.states)):
            self._wrong_length(numbers)
            return None
        return read_chance(words[0], self.report) if is_chance else read_probabilities(numbers, self.report)

    def _wrong_length(self, numbers: Syntax) -> None:
        node, words = self.family.node, numbers.texts("number")
        needed = (
            "`noisy-or` takes one"
            if self.is_noisy_or
            else f"{shown(node.name)} has {plural(len(node.states), 'state')}"
        )
        help = ""
        if words[0] == "0" and len(words) > max(len(node.states), 1) and all(word.isdigit() for word in words):
            help = "write decimals with a point: 0.5, not 0,5"
        elif len(words) == len(node.states) - 1 and "rest" not in words:
            help = "end the row with `rest` for what is left"
        self.report.error(
            "row-length", numbers, f"this row has {plural(len(words), 'number')}, but {needed}", help=help
        )

    def _certain(self, state: int) -> list[float]:
        numbers = [0.0] * len(self.family.node.states)
        numbers[state] = 1.0
        return numbers


@lru_cache(maxsize=1024)
def _spellings(states: tuple[str, ...]) -> dict[str, int]:
    return {"*": ANY} | {
        written: index for index, state in enumerate(states) for written in (spell(state), quote(state))
    }


def read_distribution(block: Syntax, family: Family, report: Report) -> Distribution | None:
    """The block's distribution, or None if it has an error."""
    failures = report.failures
    keyword = block["keyword"]
    rows = _Rows(family, report, keyword.text)
    if rows.is_noisy_or and len(family.node.states) != 2:
        message = f"`noisy-or` needs two states, but {shown(family.node.name)} has {len(family.node.states)}"
        report.error("row-length", keyword, message, help="write `noisy-max`, with a number for each state")
        return None
    for child in block.all("rows", "row", "cause"):
        if child.kind == "rows":
            rows.read_plain(child)
        else:
            rows.read(child)

    is_whole = not block.find("broken")
    if not (check_repeats(block, rows.patterns, report) and is_whole and all(family.shape)) or None in rows.patterns:
        return None
    patterns = np.array(rows.patterns, np.int16).reshape(len(rows.patterns), len(family.parents))
    if block.kind == "table":
        check_coverage(block, family, patterns, report)
    elif rows.is_logistic:
        _check_logistic(keyword, family, patterns, report)
    elif not rows.patterns:
        report.error("missing-rows", keyword, f"this `{keyword.text}` lists no cause and no leak")
    if report.failures > failures:
        return None
    numbers = np.array(rows.numbers)
    totals = numbers.sum(axis=1, keepdims=True)
    np.divide(numbers, totals, out=numbers, where=abs(totals - 1) > 1e-14)  # float noise is no reason to touch a row
    return KINDS[keyword.text](family.shape, patterns, numbers, np.array(rows.ess))


def _check_logistic(keyword: Syntax, family: Family, patterns: Ints, report: Report) -> None:
    """Odds ratios need a base and, in each parent, a state to be compared with."""
    if len(family.node.states) < 2:
        report.error("row-length", keyword, f"`logistic` needs two states or more, but {shown(family.node.name)} has 1")
    if not (patterns == ANY).all(axis=1).any():
        help = "add the chances with none of the causes present, as in `base: 5%, rest`"
        report.error("missing-rows", keyword, "this `logistic` has no `base`", help=help)
    for parent, listed in zip(family.parents, (patterns != ANY).sum(axis=0), strict=True):
        if listed == len(parent.states):
            help = "leave out the state that the others are compared with: its odds ratio is 1"
            report.error("row-length", keyword, f"every state of {shown(parent.name)} has an odds ratio", help=help)
