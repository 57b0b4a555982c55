"""The one message type that the compiler and the analysis produce, and every front end renders."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "info", "hint"]
FAILING = ("error", "warning")  # the severities that fail a check


class Span(NamedTuple):
    """Offsets into the text in code points; `end` is exclusive."""

    start: int
    end: int


class Related(NamedTuple):
    """Another place that matters: a span of the same text, or a line of the file at `path`."""

    message: str
    span: Span | None = None
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Diagnostic:
    rule: str
    severity: Severity
    span: Span
    message: str
    label: str = ""  # printed under the span
    notes: tuple[str, ...] = ()
    help: str = ""
    nodes: tuple[str, ...] = ()
    related: tuple[Related, ...] = ()
    evidence: Mapping[str, Any] = field(default_factory=dict)  # plain JSON values; quick fixes read it too

    @property
    def lines(self) -> list[str]:
        """All that it says, for where no excerpt is shown."""
        return [line for line in (self.message, self.label, *self.notes, self.help and f"help: {self.help}") if line]
