"""Requests that change the text."""

from lsprotocol import types

from bnlang.diagnostics import Diagnostic
from bnlang.edits import Fix
from bnlang.ide.formatting import format_edits
from bnlang.ide.mentions import mention_at
from bnlang.ide.rename import rename
from bnlang_server import diagnostics
from bnlang_server.editor import FINISH_FIX
from bnlang_server.features import Feature
from bnlang_server.view import Positions, View

QUICK_FIX = types.CodeActionKind.QuickFix


def code_actions(view: View, params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
    """Only quick fixes, since editors run the other kinds on save, unasked."""
    offered = [(each, *pair) for each in _selected(view, params) for pair in enumerate(view.analysis.fixes(each))]
    if not view.capability("text_document.code_action.code_action_literal_support"):
        return [
            types.Command(fix.title, FINISH_FIX, arguments=[view.workspace_edit(fix.edits), _cursor(view, fix)])
            for *_, fix in offered
            if view.capability("workspace.apply_edit")
        ]
    may_prefer = view.capability("text_document.code_action.is_preferred_support")
    return [
        types.CodeAction(
            fix.title,
            QUICK_FIX,
            [diagnostics.convert(view, diagnostic)],
            # "Auto fix" applies the preferred one without showing it.
            is_preferred=(not rank and fix.kind == "fix-name" and not fix.changes_belief) if may_prefer else None,
            edit=view.workspace_edit(fix.edits),
            command=types.Command(fix.title, FINISH_FIX, arguments=[None, at]) if (at := _cursor(view, fix)) else None,
        )
        for diagnostic, rank, fix in offered
    ]


def _cursor(view: View, fix: Fix) -> types.ShowDocumentParams | None:
    """Between the quotes of the reason that ends a new `accept`."""
    if fix.kind != "accept" or not view.capability("window.show_document.support"):
        return None
    (edit,) = fix.edits
    head = view.positions.text[: edit.span.start] + edit.text[: edit.text.rindex('"')]
    position = Positions(head, view.positions.encoding).position(len(head))
    return types.ShowDocumentParams(view.uri, take_focus=True, selection=types.Range(position, position))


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
