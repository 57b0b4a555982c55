"""The server: which files are open, and how a request reaches its feature."""

import asyncio
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.uris import to_fs_path

from bnlang.errors import BnlangError
from bnlang_server.document import Document
from bnlang_server.editor import FINISH_FIX, finish_fix, watch_files
from bnlang_server.features import Feature, changes, completion, figures, navigation

POLL_SECONDS = 0.5


class Protocol(LanguageServerProtocol):
    """The order that LSP 3.17 asks for, under "Lifecycle Messages", and that pygls leaves to the server."""

    exit_code = 0

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", None)
        if method == types.EXIT:
            self.exit_code = 0 if self._shutdown else 1
        elif method and (refusal := self._refusal(method)):
            if hasattr(message, "id"):  # a notification is dropped
                self._send_response(message.id, error=refusal)
            return
        super().handle_message(message)
        # pygls 3.0 keeps a finished future for every notification, and so for every keystroke.
        for key in [key for key, future in self._request_futures.items() if future.done()]:
            del self._request_futures[key]

    def _refusal(self, method: str) -> types.ResponseError | None:
        is_initialized = self._workspace is not None
        if self._shutdown:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "the server has been shut down")
        if is_initialized and method == types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.InvalidRequest, "`initialize` may be sent only once")
        if not is_initialized and method != types.INITIALIZE:
            return types.ResponseError(types.ErrorCodes.ServerNotInitialized, "`initialize` must come first")
        return None


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__("bnlang", version("bnlang"), types.TextDocumentSyncKind.Full, protocol_cls=Protocol)
        self.documents: dict[str, Document] = {}
        self.polling: asyncio.Task[None] | None = None


def create_server() -> Server:
    server = Server()
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.SHUTDOWN)(_shutdown)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_open)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_change)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_close)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_look_for_changes)
    server.command(FINISH_FIX)(finish_fix)
    for feature in (*changes.FEATURES, *completion.FEATURES, *figures.FEATURES, *navigation.FEATURES):
        _offer(server, feature)
    return server


def _offer(server: Server, feature: Feature) -> None:
    @server.feature(feature.method, feature.options)
    async def answer(params: Any) -> Any:
        # pygls leaves the parameters of our own requests as they are spelled on the wire.
        uri = (getattr(params, "text_document", None) or params.textDocument).uri
        if not (document := server.documents.get(uri)):
            return None
        view = await document.view()
        if feature.needs_audit(view, params):
            view = await document.audited_view(view.version)
        try:
            return await asyncio.to_thread(feature.answer, view, params)
        except BnlangError as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None


def _initialized(server: Server, params: types.InitializedParams) -> None:
    watch_files(server)
    server.polling = asyncio.create_task(_poll(server))


def _shutdown(server: Server, params: None) -> None:
    while server.documents:
        server.documents.popitem()[1].close()


def _open(server: Server, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    if reopened := server.documents.get(item.uri):
        reopened.close()
    path = Path(to_fs_path(item.uri) or _first_folder(server) / "untitled.bn")
    server.documents[item.uri] = Document(server, item.uri, path.absolute(), item.version, item.text)


def _first_folder(server: Server) -> Path:
    """Where a file that was never saved finds its sources. `workspaceFolders` supersedes `rootUri`."""
    folders = (to_fs_path(folder.uri) for folder in server.workspace.folders.values())
    return Path(next(filter(None, folders), server.workspace.root_path or ""))


def _change(server: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.documents[uri].edit(params.text_document.version, server.workspace.get_text_document(uri).source)


def _close(server: Server, params: types.DidCloseTextDocumentParams) -> None:
    if document := server.documents.pop(params.text_document.uri, None):
        document.close()


async def _poll(server: Server) -> None:
    """Neovim on Linux watches no files by default, and VS Code none outside the workspace."""
    while True:
        start = time.monotonic()
        await _look_for_changes(server, None)
        await asyncio.sleep(
            max(POLL_SECONDS, 20 * (time.monotonic() - start))
        )  # a large folder is looked at less often


async def _look_for_changes(server: Server, params: types.DidChangeWatchedFilesParams | None) -> None:
    for document in list(server.documents.values()):
        await document.look_for_changes()
