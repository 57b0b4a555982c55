"""One version of an open file, as a feature sees it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from lsprotocol import types

from bnlang.analysis import Analysis
from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang_server.editor import capability
from bnlang_server.positions import Positions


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
