"""Our diagnostics in the protocol's terms."""

from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types

from bnlang.audit.rules import rule
from bnlang.diagnostics import Diagnostic, Related
from bnlang_server.view import View

SOURCE = "bnlang"
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "info": types.DiagnosticSeverity.Information,
    "hint": types.DiagnosticSeverity.Hint,
}


def convert(view: View, diagnostic: Diagnostic) -> types.Diagnostic:
    lines = diagnostic.lines
    related = [
        types.DiagnosticRelatedInformation(location, each.message)
        for each in diagnostic.related
        if (location := _location(view, each))
    ]
    if not view.capability("text_document.publish_diagnostics.related_information"):
        lines += [_in_words(view, each) for each in related]
        related = []
    tags = view.capability("text_document.publish_diagnostics.tag_support.value_set") or ()
    is_faded = rule(diagnostic.rule).is_faded or diagnostic.rule == "unreachable-row"
    return types.Diagnostic(
        view.positions.range(diagnostic.span),
        "\n".join(lines),
        _SEVERITIES[diagnostic.severity],
        code=diagnostic.rule,
        source=SOURCE,
        tags=[types.DiagnosticTag.Unnecessary] if is_faded and types.DiagnosticTag.Unnecessary in tags else None,
        related_information=related or None,
    )


def failure(error: Exception) -> types.Diagnostic:
    start = types.Position(0, 0)
    message = f"bnlang failed, so this file is not fully checked: {error!r}"
    return types.Diagnostic(types.Range(start, start), message, types.DiagnosticSeverity.Error, source=SOURCE)


def _in_words(view: View, related: types.DiagnosticRelatedInformation) -> str:
    uri, line = related.location.uri, related.location.range.start.line + 1
    file = "" if uri == view.uri else f"{unquote(uri.rpartition('/')[2])}, "
    return f"{file}line {line}: {related.message}"


def _location(view: View, related: Related) -> types.Location | None:
    if related.span:
        return view.location(related.span)
    if not related.path:
        return None
    start = types.Position((related.line or 1) - 1, 0)
    return types.Location(Path(related.path).resolve().as_uri(), types.Range(start, start))
