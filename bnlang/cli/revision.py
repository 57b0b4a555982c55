"""Revising a net from the terminal. What is said and asked goes to standard error, and leaves the rest to the diff."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from bnlang.analysis import Analysis, Workspace
from bnlang.analysis.messages import messages
from bnlang.analysis.rendering import full
from bnlang.audit.finding import Finding
from bnlang.audit.rules import rule
from bnlang.cli.blending import blend_all
from bnlang.cli.terminal import paint, progress_bar, read_answer, say
from bnlang.compiler.compilation import failure
from bnlang.diagnostics import FAILING, Diagnostic
from bnlang.edits import Fix, apply
from bnlang.edits.fixes import accept
from bnlang.errors import BnlangError

_MOST_TRIES = 3  # sources that disagree with each other could pull one table back and forth for ever
_CHOICES = {"blend-row": "blend", "accept": "accept", "ignore-column": "ignore", "forbid-link": "forbid"}


class QuitError(Exception):
    """The user wants no more questions. The choices so far stand."""


Choose = Callable[[Analysis, Diagnostic, Finding, list[Fix]], Fix | None]


class Revision:
    def __init__(self, path: Path, text: str, data: Path | None) -> None:
        self._workspace, self._path, self._data = Workspace(), path, data
        self.analysis = self._analyse(text)
        if not self.analysis.sources:
            raise BnlangError("names no source to revise it by: give one with --data", path=path)

    @property
    def text(self) -> str:
        return self.analysis.compilation.text

    def settle(self, choose: Choose) -> None:
        """Put each dispute to `choose`, the weightiest first. The net is audited again after each change."""
        tries: Counter[tuple[str, str, str]] = Counter()
        while True:
            for diagnostic, finding in self._disputes():
                if tries[key := (finding.rule, finding.source, finding.subject)] >= _MOST_TRIES:
                    continue
                try:
                    fix = choose(self.analysis, diagnostic, finding, self.analysis.fixes(diagnostic))
                except QuitError:
                    return
                tries[key] += 1 if fix else _MOST_TRIES
                if fix:
                    self.analysis = self._analyse(apply(self.text, fix.edits))
                    break
            else:
                return

    def blend(self, fade: float, new: Iterable[str]) -> None:
        self.analysis = self._analyse(apply(self.text, blend_all(self.analysis, fade, new)))

    def _disputes(self) -> Iterator[tuple[Diagnostic, Finding]]:
        for diagnostic in self.analysis.diagnostics:
            finding = self.analysis.finding_of(diagnostic)
            if finding and rule(finding.rule).role == "dispute" and diagnostic.severity in FAILING:
                yield diagnostic, finding

    def _analyse(self, text: str) -> Analysis:
        """Refuses a net or a source with errors, since the numbers drawn from it could be wrong."""
        with progress_bar() as progress:
            analysis = self._workspace.analyse(self._path, text, data=self._data, progress=progress)
        errors = [
            diagnostic
            for diagnostic in analysis.diagnostics
            if (finding := analysis.finding_of(diagnostic))
            and finding.severity == "error"
            and finding.place.kind != "assertion"
        ]
        if errors := analysis.compilation.errors or errors:
            raise failure(self._path, text, errors)
        return analysis


def take_source(analysis: Analysis, diagnostic: Diagnostic, finding: Finding, fixes: list[Fix]) -> Fix | None:
    for source in analysis.sources:
        if source.as_cases() and finding.sides.get(source.name) == "expert":
            say(f"{diagnostic.message}: left for you to decide, since `{source.name}` sides with the net")
            return None
    fix = next((fix for fix in fixes if fix.kind not in ("accept", "blend-row", "forbid-link")), None)
    reason = "no fix takes that side"
    if finding.evidence.get("channels") and analysis.is_replaced(finding.source):
        reason = f"left alone, since the block of `{finding.source}` describes another file than the one from --data"
    say(f"{diagnostic.message}: {fix.title if fix else reason}")
    return fix


def ask(analysis: Analysis, diagnostic: Diagnostic, finding: Finding, fixes: list[Fix]) -> Fix | None:
    print(f"\n{full(messages(replace(analysis, diagnostics=(diagnostic,)))[0], paint)}", file=sys.stderr)
    offered = {_CHOICES.get(fix.kind, "take"): fix for fix in fixes}
    if "ignore" in offered and "take" not in offered:
        offered = {"take": offered.pop("ignore"), **offered}
    for word, fix in offered.items():
        say(f"  {word:6}  {fix.title}")
    words = [*offered, "skip", "quit"]
    chosen = None
    while not chosen:
        answer = _read(", ".join(f"[{word[0]}]{word[1:]}" for word in words) + "?").lower()
        chosen = next((word for word in words if answer and word.startswith(answer)), None)
    if chosen == "quit":
        raise QuitError
    if chosen == "accept":
        reason = ""
        while not reason:
            reason = _read("because?")
        return replace(offered[chosen], edits=(accept(analysis.compilation, finding, reason),))
    return offered.get(chosen)


def _read(question: str) -> str:
    if (answer := read_answer(question)) is None:
        raise QuitError
    return answer
