"""What the sources say, beside the text."""

from typing import Any

from lsprotocol import types

from bnlang.ide.graph import graph, verdict
from bnlang.ide.hints import hints
from bnlang.ide.hover import hover
from bnlang.model import Place
from bnlang_server.features import Feature, always
from bnlang_server.markdown import markdown
from bnlang_server.view import View


def describe(view: View, params: types.HoverParams) -> types.Hover | None:
    found = hover(view.analysis, view.positions.offset(params.position))
    if not found:
        return None
    if types.MarkupKind.Markdown in (view.capability("text_document.hover.content_format") or ()):
        contents = types.MarkupContent(types.MarkupKind.Markdown, markdown(found.paragraphs))
    else:
        contents = types.MarkupContent(types.MarkupKind.PlainText, "\n\n".join(found.paragraphs))
    return types.Hover(contents, view.positions.range(found.span))


def inlay_hints(view: View, params: types.InlayHintParams) -> list[types.InlayHint]:
    found = hints(view.analysis, view.positions.span(params.range))
    return [types.InlayHint(view.positions.position(offset), label, padding_left=True) for offset, label in found]


def code_lenses(view: View, params: types.CodeLensParams) -> list[types.CodeLens]:
    if view.analysis.audit is None:  # it failed, and the summary would speak of a clean net
        return []
    span = view.analysis.compilation.source_map.span(Place("network"))
    return [types.CodeLens(view.positions.range(span), types.Command(view.analysis.summary, ""))]


def marked_graph(view: View, params: Any) -> dict[str, Any]:
    vertices, edges = graph(view.analysis)
    return {
        "verdict": verdict(view.analysis),
        "nodes": [
            {"name": name, "range": view.positions.range(span), "status": status, "message": message}
            | {"disputed": status in ("disputed", "minor")}
            | ({"position": position} if position else {})
            for name, span, status, message, position in vertices
        ],
        "links": [
            {**link._asdict(), "range": view.positions.range(span), "status": status, "message": message}
            for link, span, status, message in edges
        ],
    }


FEATURES = (
    Feature(types.TEXT_DOCUMENT_HOVER, describe),
    Feature(types.TEXT_DOCUMENT_INLAY_HINT, inlay_hints, needs_audit=always),
    Feature(types.TEXT_DOCUMENT_CODE_LENS, code_lenses, needs_audit=always),
    Feature("bnlang/graph", marked_graph, needs_audit=always),
)
