"""`table`, `noisy-or`, `noisy-max` and `logistic` blocks to distributions."""

import math
from collections.abc import Sequence
from functools import lru_cache
from operator import getitem

import numpy as np

from bnlang.compiler.numbers import SLACK, Row, read_chance, read_ess, read_odds_ratio, read_probabilities
from bnlang.compiler.report import Report
from bnlang.compiler.scope import Family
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

_MOST_NAMED = 3  # missing rows
_MOST_OFFERED = 256  # beyond this, the quick fix adds one `else` row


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
    if not (_check_repeats(block, rows.patterns, report) and is_whole and all(family.shape)) or None in rows.patterns:
        return None
    patterns = np.array(rows.patterns, np.int16).reshape(len(rows.patterns), len(family.parents))
    if block.kind == "table":
        _check_coverage(block, family, patterns, report)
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


def _check_repeats(block: Syntax, patterns: Sequence[tuple[int, ...] | None], report: Report) -> bool:
    """Whether the patterns all differ."""
    if len(set(patterns)) == len(patterns):
        return True
    failures = report.failures
    first: dict[tuple[int, ...], Syntax] = {}
    for pattern, row in zip(patterns, block.rows(), strict=True):
        if pattern is not None and first.setdefault(pattern, row) is not row:
            message = "an earlier row is for the same states" if pattern else "a node without parents has only one row"
            report.duplicate(row, first[pattern], message, "repeated-row")
    return report.failures == failures


def _check_coverage(block: Syntax, family: Family, patterns: Ints, report: Report) -> None:
    """Each configuration needs a row, and each row a configuration. The patterns must be known to differ."""
    shape = family.shape
    if len(patterns) == math.prod(shape) and (not shape or patterns.min() > ANY):
        return
    nothing = np.empty(len(patterns))
    assignment = Table(shape, patterns, nothing, nothing).assignment.ravel()
    uses = np.bincount(assignment + 1, minlength=len(patterns) + 1)
    if not uses[1:].all():
        for row, count in zip(block.rows(), uses[1:], strict=True):
            if not count:
                help = "the first row that matches applies: move this one up, or remove it"
                report.error("unreachable-row", row, "the rows above leave nothing for this one", help=help)
    if missing := int(uses[0]):
        first = np.flatnonzero(assignment < 0)[:_MOST_OFFERED]
        listed = np.transpose(np.unravel_index(first, shape)).tolist() if shape else [[]]
        spelled = [family.spell_pattern(pattern) for pattern in listed]
        named = "; ".join(f"`{each}`" for each in spelled[:_MOST_NAMED])
        more = f" and {missing - _MOST_NAMED:,} more" if missing > _MOST_NAMED else ""
        report.error(
            "missing-rows",
            block["keyword"],
            f"the table of {shown(family.node.name)} has no row" + (f" for {named}{more}" if shape else ""),
            help="add the rows, or end the table with an `else` row" if shape else "",
            evidence={"missing": spelled if missing <= _MOST_OFFERED else ["else"]},
        )
