"""Revising a net from the terminal. What is said and asked goes to standard error, and leaves the rest to the diff."""

import sys
from dataclasses import replace

from bnlang.analysis import Analysis
from bnlang.analysis.messages import messages
from bnlang.analysis.rendering import full
from bnlang.audit.finding import Finding
from bnlang.cli.terminal import paint, read_answer, say
from bnlang.diagnostics import Diagnostic
from bnlang.edits import Fix
from bnlang.edits.fixes import accept

_CHOICES = {
    "blend-row": "blend",
    "accept": "accept",
    "ignore-column": "ignore",
    "forbid-link": "forbid",
    "declare-ess": "declare",
}


class QuitError(Exception):
    """The user wants no more questions. The choices so far stand."""


def ask(analysis: Analysis, diagnostic: Diagnostic, finding: Finding, fixes: list[Fix]) -> Fix | None:
    print(f"\n{full(messages(replace(analysis, diagnostics=(diagnostic,)))[0], paint)}", file=sys.stderr)
    offered: dict[str, Fix] = {}
    for fix in fixes:
        word = _CHOICES.get(fix.kind, "take")
        offered.setdefault("other" if word in offered else word, fix)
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
