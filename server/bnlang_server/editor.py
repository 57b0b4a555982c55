"""What the server asks of the editor, if the editor offers it."""

import asyncio
import uuid
from collections.abc import Callable
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

FINISH_FIX = "bnlang.finishFix"
REPORT_SECONDS = 0.2
WATCHED = "**/*.{bn,csv,tsv,gz,zip,cas,parquet,feather,arrow,xlsx,sav,dta,sas7bdat,xpt,toml}"


def capability(client: types.ClientCapabilities, path: str) -> Any:
    """None if the editor says nothing of it."""
    found: Any = client
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def watch_files(server: LanguageServer) -> None:
    """News from the editor only comes sooner than polling would bring it, so the pattern need not be complete."""
    if capability(server.client_capabilities, "workspace.did_change_watched_files.dynamic_registration"):
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher(WATCHED)])
        registration = types.Registration("sources", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))


def warn(server: LanguageServer, message: str) -> None:
    # VS Code makes links of [text](target) in a notification.
    text = message.replace("](", "] (")
    server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, text))


def refresh(server: LanguageServer) -> None:
    """Have the editor ask again for what shows the data's figures."""
    if capability(server.client_capabilities, "workspace.inlay_hint.refresh_support"):
        server.workspace_inlay_hint_refresh(None)
    if capability(server.client_capabilities, "workspace.code_lens.refresh_support"):
        server.workspace_code_lens_refresh(None)


async def finish_fix(
    server: LanguageServer, edit: types.WorkspaceEdit | None, cursor: types.ShowDocumentParams | None
) -> None:
    """The command behind a quick fix, for what the editor does not do by itself."""
    if edit and not (await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))).applied:
        return
    if cursor:
        await server.window_show_document_async(cursor)


async def show_progress(
    server: LanguageServer, title: str, work: asyncio.Future[Any], state: Callable[[], tuple[str, float]]
) -> None:
    """Report `state()`, a task and its share done, until the work ends."""
    if not capability(server.client_capabilities, "window.work_done_progress"):
        return
    bar, token = server.work_done_progress, uuid.uuid4().hex
    created = server.window_work_done_progress_create(types.WorkDoneProgressCreateParams(token))
    has_begun = False
    try:
        while not work.done():
            task, share = state()
            if has_begun:
                bar.report(token, types.WorkDoneProgressReport(message=task or None, percentage=round(100 * share)))
            elif has_begun := created.done() and not created.cancelled() and not created.exception():
                bar.begin(
                    token, types.WorkDoneProgressBegin(title, message=task or None, percentage=round(100 * share))
                )
            await asyncio.wait([work], timeout=REPORT_SECONDS if has_begun else REPORT_SECONDS / 10)
    finally:
        if has_begun:
            bar.end(token, types.WorkDoneProgressEnd())
