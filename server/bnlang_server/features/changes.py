"""Requests that change the text."""

from lsprotocol import types

from bnlang.diagnostics import Diagnostic
from bnlang.ide.formatting import format_edits
from bnlang.ide.mentions import mention_at
from bnlang.ide.rename import rename
from bnlang_server import diagnostics
from bnlang_server.features.feature import Feature
from bnlang_server.view import View

QUICK_FIX = types.CodeActionKind.QuickFix


def code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction]:
    """Only quick fixes, since editors run the other kinds on save, unasked."""
    actions = []
    for diagnostic in _selected(view, params):
        fixes = view.analysis.fixes(diagnostic)
        actions += [
            types.CodeAction(
                fix.title,
                QUICK_FIX,
                [diagnostics.convert(view, diagnostic)],
                # "Auto fix" applies the preferred one without showing it.
                is_preferred=fix is fixes[0] and fix.kind == "fix-name" and not fix.changes_belief,
                edit=view.workspace_edit(fix.edits),
            )
            for fix in fixes
        ]
    return actions


def _selected(view: View, params: types.CodeActionParams) -> list[Diagnostic]:
    """Those on the selected lines, so that the cursor need not be on the very word. The nearest come first."""
    if params.context.only and not {"", QUICK_FIX}.intersection(params.context.only):
        return []
    start, end = view.positions.span(params.range)
    lines = view.positions.lines
    first, last = lines.offset(params.range.start.line, 0), lines.offset(params.range.end.line, len(lines.text))
    found = [each for each in view.analysis.diagnostics if each.span.start <= last and first <= each.span.end]
    return sorted(found, key=lambda each: max(each.span.start - end, start - each.span.end, 0))


def _fixes_need_audit(view: View, params: types.CodeActionParams) -> bool:
    """A typing slip is mended at once, however long the data take."""
    slips = {each.span for each in view.analysis.compilation.errors}
    return slips.isdisjoint(each.span for each in _selected(view, params))


def prepare_rename(view: View, params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
    target = mention_at(view.analysis.compilation, view.positions.offset(params.position))
    return target and types.PrepareRenamePlaceholder(view.positions.range(target.span), target.name)


def rename_symbol(view: View, params: types.RenameParams) -> types.WorkspaceEdit | None:
    target = mention_at(view.analysis.compilation, view.positions.offset(params.position))
    if not target:
        return None
    edits, caution = rename(view.analysis, target, params.new_name)
    if caution:
        view.warn(caution)
    return view.workspace_edit(edits)


def formatting(view: View, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    return view.text_edits(format_edits(view.positions.text))


FEATURES = (
    Feature(types.TEXT_DOCUMENT_CODE_ACTION, code_actions, types.CodeActionOptions([QUICK_FIX]), _fixes_need_audit),
    Feature(types.TEXT_DOCUMENT_PREPARE_RENAME, prepare_rename),
    Feature(types.TEXT_DOCUMENT_RENAME, rename_symbol),
    Feature(types.TEXT_DOCUMENT_FORMATTING, formatting),
)
