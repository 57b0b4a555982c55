"""Blending a whole net with cases, and asking which cases are new where the net's marks cannot tell."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bnlang.analysis.result import Analysis
from bnlang.audit.rules import rule
from bnlang.edits import TextEdit
from bnlang.edits.rows import blend_rows
from bnlang.errors import BnlangError
from bnlang.model import Floats, Marks, Node
from bnlang.sources.cases import CaseSource
from bnlang.sources.provenance import blended, standing
from bnlang.sources.source import Source

Lines = tuple[tuple[float, float], ...]  # the first and last line of each stretch
ALL: Lines = ((0, math.inf),)

Ask = Callable[[str, str], str | None]  # the answer to a doubt and its question; None if nobody can give one

_STRETCH = re.compile(r"([0-9]{1,18})(-([0-9]{1,18})?)?")


class NewCases:
    """The user's word on which of a source's cases are new: from `--new`, or else from a question."""

    def __init__(
        self, options: Iterable[str], sources: Sequence[Source], ask: Ask | None = None, *, by_lines: bool
    ) -> None:
        self._ask, self._by_lines = ask, by_lines
        self._choices = "`all`, `none`, or lines such as `302-` or `2-51,352-`" if by_lines else "`all` or `none`"
        self._names = [source.name for source in sources if source.as_cases()]
        self._answers: dict[str, Lines] = {}
        for option in options:
            name, _, answer = option.rpartition("=")
            if (lines := self._parse(answer)) is None:
                raise BnlangError(f"--new takes {self._choices}, and not `{answer}`")
            if name not in self._names and (name or (lines not in (ALL, ()) and len(self._names) > 1)):
                raise BnlangError(f"give --new as SOURCE={answer}, where SOURCE is one of: {', '.join(self._names)}")
            self._answers |= {name: lines} if name else dict.fromkeys(self._names, lines) | self._answers

    def lines(self, name: str) -> Lines:
        doubt = f"the net already rests on cases, and it cannot be told whether `{name}` holds some of them"
        while name not in self._answers and self._ask:
            if (answer := self._ask(doubt, f"Which of its cases are new: {self._choices}?")) is None:
                break
            if (lines := self._parse(answer)) is not None:
                self._answers[name] = lines
        if name not in self._answers:
            new = f"--new {name}=" if len(self._names) > 1 else "--new "
            choices = f"`{new}all` for a fresh batch, `{new}none` for the old cases corrected or reordered"
            choices += f", or their lines, as in `{new}302-`" if self._by_lines else ""
            raise BnlangError(f"{doubt}. Say which of its cases are new: {choices}")
        return self._answers[name]

    def _parse(self, answer: str) -> Lines | None:
        if (word := answer.strip().lower()) in ("all", "none"):
            return ALL if word == "all" else ()
        found = [_STRETCH.fullmatch(part.strip()) for part in word.split(",")]
        lines = tuple((int(each[1]), float(each[3] or ("inf" if each[2] else each[1]))) for each in found if each)
        return lines if self._by_lines and all(found) and all(first <= last for first, last in lines) else None


class Unseen:
    """The part of a source that rows have not yet learned from. Equal parts are the same object."""

    def __init__(self, answers: NewCases, say: Callable[[str], None]) -> None:
        self._answers, self._say = answers, say
        self._parts: dict[tuple[CaseSource, Lines], CaseSource] = {}
        self._by_marks: dict[tuple[CaseSource, Marks], CaseSource] = {}

    def __call__(self, source: CaseSource, marks: Marks) -> CaseSource:
        if (source, marks) not in self._by_marks:
            found = standing(marks, source)
            if found == "grown":
                part = self._part(source, (((source.cases.end_of(marks) or 0) + 1, math.inf),))
            else:
                part = self.asked(source) if found == "unknown" else self._part(source, ALL if found == "new" else ())
            self._by_marks[source, marks] = part
        return self._by_marks[source, marks]

    def asked(self, source: CaseSource) -> CaseSource:
        return self._part(source, self._answers.lines(source.name))

    def _part(self, source: CaseSource, lines: Lines) -> CaseSource:
        if lines != ALL and (source, lines) not in self._parts:
            cases = source.cases.within(lines)
            if lines:
                self._say(f"{cases.total:,} of the {source.cases.total:,} cases of `{source.name}` are new")
            self._parts[source, lines] = CaseSource(source.name, cases, source.design)
        return self._parts.get((source, lines), source)


def blend_all(
    analysis: Analysis, fade: float, new: Iterable[str], say: Callable[[str], None], ask: Ask | None = None
) -> list[TextEdit]:
    """Blend each table that has an `ess` with the cases of every data source that it has not yet learned from."""
    sources = [own for source in analysis.sources if (own := source.as_cases())]
    if not sources:
        raise BnlangError("names no data to blend with: give some with --data", path=analysis.path)
    unseen = Unseen(NewCases(new, sources, ask, by_lines=True), say)
    edits: list[TextEdit] = []
    outcomes: Counter[str] = Counter()
    for node in analysis.network.nodes.values():
        old = node.distribution
        batches: dict[str, dict[int, Floats]] = {}
        is_old = False
        for source in sources:
            parts = {row: unseen(source, old.marks[row]) for row in _trusted_rows(analysis, node, source, say)}
            is_old |= any(each is not source for each in parts.values())
            batch = batches.setdefault(source.cases.fingerprint, {}) if parts else {}
            # Two sources with one fingerprint may be copies, or parts of one file that each ignores the rest.
            twins = {row: each for row, each in parts.items() if row in batch and each.cases.total}
            parts |= {row: unseen.asked(each) for row, each in twins.items()}
            for row, counts in _counts(analysis, node, source, parts).items():
                batch[row] = batch.get(row, 0) + counts
        edits += blend_rows(analysis.compilation, blended(node, batches, fade)) if batches else []
        if np.isinf(old.ess).all():
            outcomes["left alone, since they have no `ess` to weigh against the cases"] += 1
        elif any(counts.any() for by_row in batches.values() for counts in by_row.values()):
            outcomes["blended"] += 1
        else:
            outcomes["blended with these cases before" if is_old else "without usable cases"] += 1
    say("tables: " + "; ".join(f"{count:,} {outcome}" for outcome, count in outcomes.items()))
    return edits


def _trusted_rows(analysis: Analysis, node: Node, source: CaseSource, say: Callable[[str], None]) -> list[int]:
    """The rows with an `ess`, but for those where the audit or the expert distrusts the source."""
    audit = analysis.audit
    rows = set(np.flatnonzero(np.isfinite(node.distribution.ess)).tolist())
    for finding in (*audit.findings, *audit.accepted) if audit and rows else ():
        if finding.source != source.name or not set(finding.nodes) & set(node.family):
            continue
        if rule(finding.rule).blames_columns:
            say(f"not blending `{node.name}` with `{source.name}`: {finding.rule} {finding.subject}")
            return []
        if finding.rows and finding.acceptance is not None and node.name in finding.nodes:
            say(f"not blending the accepted rows of `{node.name}` with `{source.name}`")
            rows -= set(finding.rows)
    return sorted(rows) if source.recorded.issuperset(node.family) else []


def _counts(analysis: Analysis, node: Node, source: CaseSource, parts: dict[int, CaseSource]) -> dict[int, Floats]:
    """For each row, its counts in its own part of the source. None at all if the source has no case for them."""
    said = {each: each.rows(analysis.network, node.name) for each in set(parts.values()) if each.cases.total}
    counts = {row: np.zeros(len(node.states)) for row in parts}
    for row, each in parts.items():
        if (found := said.get(each)) and found.size[row] > 0:
            counts[row] = found.probability[row] * found.size[row]
    return counts if any(counts[row].any() or each is not source for row, each in parts.items()) else {}
