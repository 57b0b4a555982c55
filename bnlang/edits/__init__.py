"""Changes to the text of a net, as plain data, and the writer of whole nets."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from bnlang.diagnostics import Span


class TextEdit(NamedTuple):
    span: Span
    text: str


@dataclass(frozen=True)
class Fix:
    title: str
    kind: str
    edits: tuple[TextEdit, ...]
    changes_belief: bool  # such a fix is never applied unasked


def apply(text: str, edits: Iterable[TextEdit]) -> str:
    """The edits' spans refer to `text` and must not overlap. Insertions at one place keep their order."""
    pieces, done = [], 0
    for span, new in sorted(edits, key=lambda edit: edit.span):
        pieces += [text[done : span.start], new]
        done = span.end
    return "".join(pieces) + text[done:]
