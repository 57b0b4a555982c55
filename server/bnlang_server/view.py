"""One version of an open file, as a feature sees it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lsprotocol import types

from bnlang.analysis import Analysis
from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang.syntax import LineIndex
from bnlang_server.editor import capability

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """Between our offsets and the protocol's positions, whose columns count units of the negotiated encoding.

    pygls has its own, but it also ends lines at form feeds and U+2028, which editors do not.
    """

    def __init__(self, text: str, encoding: str) -> None:
        self.text, self.encoding = text, encoding
        self._codec, self._unit = _CODECS[encoding]

    @cached_property
    def lines(self) -> LineIndex:
        return LineIndex(self.text)

    def locate(self, offset: int) -> tuple[int, int]:
        line, column = self.lines.position(offset)
        return line, self.units(Span(offset - column, offset))

    def units(self, span: Span) -> int:
        if self.text.isascii():
            return span.end - span.start
        return len(self.text[span.start : span.end].encode(self._codec, "replace")) // self._unit

    def position(self, offset: int) -> types.Position:
        return types.Position(*self.locate(offset))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def offset(self, position: types.Position) -> int:
        start = self.lines.offset(position.line, 0)
        units = self.text[start : self.lines.offset(position.line, position.character)].encode(self._codec, "replace")
        return start + len(units[: position.character * self._unit].decode(self._codec, "ignore"))

    def span(self, range: types.Range) -> Span:
        return Span(self.offset(range.start), self.offset(range.end))


@dataclass(frozen=True)
class View:
    uri: str
    version: int
    analysis: Analysis
    positions: Positions
    client: types.ClientCapabilities
    warn: Callable[[str], object]  # shows the user a message, from any thread

    def capability(self, name: str) -> Any:
        return capability(self.client, name)

    def location(self, span: Span) -> types.Location:
        return types.Location(self.uri, self.positions.range(span))

    def text_edits(self, edits: Iterable[TextEdit]) -> list[types.TextEdit]:
        return [types.TextEdit(self.positions.range(span), text) for span, text in edits]

    def workspace_edit(self, edits: Iterable[TextEdit]) -> types.WorkspaceEdit:
        """Tied to this version where the editor allows, so that it is never applied to another."""
        if not self.capability("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={self.uri: self.text_edits(edits)})
        document = types.OptionalVersionedTextDocumentIdentifier(self.uri, self.version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, self.text_edits(edits))])
