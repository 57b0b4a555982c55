"""An open file: each new text is compiled at once and audited in the background, and older work is dropped."""

import asyncio
import logging
from collections.abc import Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from bnlang.analysis import Analysis, Workspace, settings
from bnlang.analysis.sources import stamp
from bnlang.errors import CancelledError
from bnlang.ide.interim import interim, with_first_look
from bnlang.urgency import give_way
from bnlang_server import diagnostics
from bnlang_server.editor import refresh, show_progress, warn
from bnlang_server.view import Positions, View

DEBOUNCE_SECONDS = 0.005  # only joins a burst of changes: an audit that is overtaken stops soon anyway
PATIENCE_SECONDS = 0.08  # an audit that ends within this is published in one step
UNANNOUNCED_SECONDS = 0.17  # and within this much more, it has no progress bar

Stamps = dict[Path, Hashable]
logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Snapshot:
    """A text, and the files around it as they were when it was compiled."""

    version: int
    positions: Positions
    analysis: Analysis | None = None  # an interim one until the audit ends
    stamps: Stamps = field(default_factory=dict)
    state: tuple[str, float] = ("", 0.0)  # of the audit
    is_stale: bool = False
    is_awaited: bool = False  # whether its audit outlasted the patience
    ended: asyncio.Event = field(default_factory=asyncio.Event)  # audited, or overtaken

    def progress(self, task: str, share: float) -> None:
        give_way()
        if self.is_stale:
            raise CancelledError
        self.state = task, share


def _stamps(files: Iterable[Path]) -> Stamps:
    return {file: stamp(file) for file in files}


class Document:
    """Has its own threads and caches, so that a long read for one net holds up no other."""

    def __init__(self, server: LanguageServer, uri: str, path: Path, version: int, text: str) -> None:
        self._server, self._uri, self._path = server, uri, path
        self._workspace = Workspace()
        self._compiling, self._auditing = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._audited: Snapshot | None = None
        self._start(version, text)

    def edit(self, version: int, text: str) -> None:
        self._stop()
        self._start(version, text)

    def close(self) -> None:
        self._stop()
        # Free the cases now: the cancelled task keeps this object until the next full collection.
        self._workspace.forget(self._path)
        self._audited = self._revision.analysis = None
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(self._uri, []))

    async def look_for_changes(self) -> None:
        """Start again if a source or the settings have changed on disk."""
        revision = self._revision
        stamps = revision.stamps
        if await asyncio.to_thread(_stamps, stamps) != stamps and not revision.is_stale:
            self.edit(revision.version, revision.positions.text)

    async def view(self) -> View:
        """The current text, without waiting for its audit."""
        revision = self._revision
        loop = asyncio.get_running_loop()
        return self._view(
            revision, revision.analysis or await loop.run_in_executor(self._compiling, self._compile, revision)
        )

    async def audited_view(self, version: int) -> View:
        """Fails if the text changes first, which tells the editor to ask again."""
        while (revision := self._revision).version == version and not revision.is_stale:
            await revision.ended.wait()
            if not revision.is_stale:
                return await self.view()
        raise JsonRpcException("the text has changed", types.LSPErrorCodes.ContentModified)

    def _start(self, version: int, text: str) -> None:
        self._revision = Snapshot(version, Positions(text, self._server.workspace.position_encoding or "utf-16"))
        self._task = asyncio.create_task(self._check(self._revision))

    def _stop(self) -> None:
        self._revision.is_stale = True
        self._revision.ended.set()
        self._task.cancel()

    async def _check(self, revision: Snapshot) -> None:
        try:
            await self._audit(revision)
        except asyncio.CancelledError:
            revision.is_stale = True  # also when the server exits
            raise
        except Exception as error:  # a bug of ours, which must not pass for a clean net
            logger.exception("the check of %s failed", self._path)
            self._publish(revision, diagnostics.failure(error))
        finally:
            revision.ended.set()

    async def _audit(self, revision: Snapshot) -> None:
        compilation = (await self.view()).analysis.compilation
        if compilation.errors:
            self._publish(revision)
        await asyncio.sleep(DEBOUNCE_SECONDS)
        loop = asyncio.get_running_loop()
        work = loop.run_in_executor(self._auditing, self._analyse, revision, loop)
        try:
            await asyncio.wait([work], timeout=PATIENCE_SECONDS)
            if not work.done():
                revision.is_awaited = True
                self._publish(revision)
                await asyncio.wait([work], timeout=UNANNOUNCED_SECONDS)
            if not work.done():
                await show_progress(self._server, f"Auditing {self._path.name}", work, lambda: revision.state)
            revision.analysis = await work
        finally:
            work.cancel()
        previous, self._audited = self._audited, revision
        self._publish(revision)
        if previous and previous.version == revision.version:  # the editor saw no edit, so it will not ask by itself
            refresh(self._server)

    def _compile(self, revision: Snapshot) -> Analysis:
        if revision.analysis is None:
            around = _stamps(settings.candidates(self._path))
            analysis = self._workspace.compile(self._path, revision.positions.text)
            revision.stamps = around | _stamps(analysis.files)
            revision.analysis = interim(analysis, last) if (last := self._last(revision)) else analysis
        return revision.analysis

    def _last(self, revision: Snapshot) -> Analysis | None:
        """The latest whole audit, unless a file has changed since."""
        last = self._audited
        is_current = last and all(last.stamps.get(file, now) == now for file, now in revision.stamps.items())
        return last.analysis if last and is_current else None

    def _analyse(self, revision: Snapshot, loop: asyncio.AbstractEventLoop) -> Analysis:
        analyse = partial(self._workspace.analyse, self._path, revision.positions.text, progress=revision.progress)
        loop.call_soon_threadsafe(self._add_first_look, revision, analyse(is_first_look=True))
        return analyse()

    def _add_first_look(self, revision: Snapshot, first: Analysis) -> None:
        if revision.analysis and not revision.is_stale:
            revision.analysis = with_first_look(revision.analysis, first, self._last(revision))
            if revision.is_awaited:
                self._publish(revision)

    def _view(self, revision: Snapshot, analysis: Analysis) -> View:
        loop = asyncio.get_running_loop()

        def tell(message: str) -> None:
            loop.call_soon_threadsafe(warn, self._server, message)

        return View(self._uri, revision.version, analysis, revision.positions, self._server.client_capabilities, tell)

    def _publish(self, revision: Snapshot, *failures: types.Diagnostic) -> None:
        view = revision.analysis and self._view(revision, revision.analysis)
        found = [diagnostics.convert(view, each) for each in view.analysis.diagnostics] if view else []
        params = types.PublishDiagnosticsParams(self._uri, [*found, *failures], revision.version)
        self._server.text_document_publish_diagnostics(params)
