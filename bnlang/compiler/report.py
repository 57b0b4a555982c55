"""Where the compiler collects what it has to say."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from bnlang.diagnostics import Diagnostic, Related, Severity, Span
from bnlang.model.names import nearest, spell
from bnlang.syntax import Syntax
from bnlang.syntax.messages import either, shown

_MOST_GUESSES = 200  # a guess looks at every known name
_MOST_LISTED = 8


class Report:
    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        # Also counts what is left out in silence because its cause is reported elsewhere.
        self.failures = 0

    def add(self, rule: str, severity: Severity, where: Syntax | Span, message: str, **details: Any) -> None:
        span = where.span if isinstance(where, Syntax) else where
        self.diagnostics.append(Diagnostic(rule, severity, span, message, **details))

    def error(self, rule: str, where: Syntax | Span, message: str, **details: Any) -> None:
        self.failures += 1
        self.add(rule, "error", where, message, **details)

    def unknown(self, rule: str, name: Syntax, message: str, known: Collection[str]) -> None:
        guess = nearest(name.text, known) if len(self.diagnostics) < _MOST_GUESSES else None
        written = guess if rule == "unknown-rule" else guess and spell(guess)
        if written:
            self.error(rule, name, message, help=f"did you mean `{written}`?", evidence={"replacement": written})
        else:
            listed = f"expected {either(map(shown, known))}" if 0 < len(known) <= _MOST_LISTED else ""
            self.error(rule, name, message, help=listed)

    def duplicate(self, again: Syntax, first: Syntax, message: str, rule: str = "duplicate") -> None:
        self.error(rule, again, message, related=(Related("the first is here", first.span),))

    def distinct(self, names: Iterable[Syntax]) -> dict[str, Syntax]:
        """The first mention of each name in a list. A second is an error."""
        seen: dict[str, Syntax] = {}
        for name in names:
            if seen.setdefault(name.text, name) is not name:
                self.duplicate(name, seen[name.text], f"{shown(name.text)} is listed twice")
        return seen

    def only(self, blocks: Sequence[Syntax]) -> Syntax | None:
        """The first of some blocks, of a kind that a file has once."""
        return self._first(blocks, "a file has only one `{}` block")

    def single(self, block: Syntax, *kinds: str) -> Syntax | None:
        """The one statement of these kinds that a block may hold."""
        return self._first(block.all(*kinds), "this block already has its `{}`")

    def _first(self, found: Sequence[Syntax], complaint: str) -> Syntax | None:
        for again in found[1:]:
            keyword = found[0]["keyword"]
            self.duplicate(again["keyword"], keyword, complaint.format(keyword.text))
        return found[0] if found else None
