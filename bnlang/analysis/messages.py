"""Diagnostics with lines and columns, which outlive the net and the cases that they came from."""

from typing import Any, NamedTuple

from bnlang.analysis.result import NOWHERE, Analysis
from bnlang.diagnostics import Diagnostic, Related, Span
from bnlang.files import shortened
from bnlang.syntax import LineIndex

EXCERPT_BEFORE, EXCERPT_SPAN, EXCERPT_AFTER = 80, 120, 60  # the most characters shown of a long line


class Location(NamedTuple):
    """Lines and columns count from 1, columns in code points. The end is exclusive."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1


class Excerpt(NamedTuple):
    """The first line of a span, in three parts."""

    before: str
    marked: str
    after: str


class Message(NamedTuple):
    diagnostic: Diagnostic
    location: Location
    excerpt: Excerpt | None
    related: tuple[tuple[str, Location | None], ...]
    is_converted: bool = False  # a net in another format is located by line alone, and quoted as .bn text

    def as_json(self) -> dict[str, Any]:
        diagnostic = self.diagnostic
        return {
            **self.location._asdict(),
            "rule": diagnostic.rule,
            "severity": diagnostic.severity,
            "nodes": list(diagnostic.nodes),
            "message": diagnostic.message,
            "label": diagnostic.label,
            "notes": list(diagnostic.notes),
            "help": diagnostic.help,
            "evidence": dict(diagnostic.evidence),
            "related": [{"message": text, **(where._asdict() if where else {})} for text, where in self.related],
        }


def messages(analysis: Analysis) -> list[Message]:
    if not analysis.diagnostics:
        return []
    path, text, origins = str(analysis.path), analysis.compilation.text, analysis.origins
    index = LineIndex(text)

    def locate(span: Span) -> Location:
        if origins:
            line = (span != NOWHERE and origins.line(span)) or 1
            return Location(path, line, 1, line, 1)
        return Location(path, *(number + 1 for offset in span for number in index.position(offset)))

    def quote(span: Span) -> Excerpt | None:
        if span == NOWHERE:
            return None
        start = span.start - index.position(span.start)[1]
        rest = text[span.start : span.end + EXCERPT_AFTER + 1].replace("\r", "\n").partition("\n")[0]
        before, marked, after = text[start : span.start], rest[: span.end - span.start], rest[span.end - span.start :]
        if len(before) > EXCERPT_BEFORE:
            before = "..." + before[-EXCERPT_BEFORE:]
        if len(marked) > EXCERPT_SPAN:
            return Excerpt(before, marked[:EXCERPT_SPAN], "...")
        return Excerpt(before, marked, after[:EXCERPT_AFTER] + "..." if len(after) > EXCERPT_AFTER else after)

    def relate(related: Related) -> tuple[str, Location | None]:
        if related.path:
            line = related.line or 1
            return related.message, Location(shortened(related.path), line, 1, line, 1)
        if related.line is not None:
            return f"{related.message} (row {related.line:,})", None
        span = related.span
        return related.message, locate(span) if span and (not origins or origins.line(span)) else None

    return [
        Message(found, locate(found.span), quote(found.span), tuple(map(relate, found.related)), bool(origins))
        for found in analysis.diagnostics
    ]
