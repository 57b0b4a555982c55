"""The pipeline itself, with the caches that make a second run after an edit quick."""

import threading
from collections.abc import Hashable, Iterable
from dataclasses import replace
from pathlib import Path

from bnlang import formats
from bnlang.analysis import settings
from bnlang.analysis.cascades import audit_beside, is_absence
from bnlang.analysis.findings import diagnose, problem_findings, unreadable
from bnlang.analysis.result import NOWHERE, SEVERITIES, Analysis, Origins
from bnlang.analysis.settings import Settings
from bnlang.analysis.sources import Opened, Part, open_source, with_data
from bnlang.audit.finding import Finding
from bnlang.compiler import Compilation, Compiler
from bnlang.diagnostics import Diagnostic
from bnlang.errors import BnlangError
from bnlang.files import read_text
from bnlang.formats.notes import REVERSED
from bnlang.model import DataSource, Network
from bnlang.progress import Progress, silent


class _Document:
    """What is kept of one net between runs."""

    def __init__(self) -> None:
        self._compiler = Compiler()
        self._lock = threading.Lock()
        self._latest: Compilation | None = None
        self.opened: dict[Hashable, Opened] = {}
        self.opened_when_sound: dict[Hashable, Opened] = {}  # spares a second reading once a typing slip is mended

    def compile(self, text: str) -> Compilation:
        with self._lock:
            if self._latest is None or self._latest.text != text:
                self._latest = self._compiler.compile(text)
            return self._latest


class Workspace:
    """`compile` may run on one thread while `analyse` runs on another."""

    def __init__(self, overrides: Settings | None = None, part: Part | None = None) -> None:
        self._overrides, self._part = overrides or Settings(), part
        self._documents: dict[Path, _Document] = {}

    def compile(self, path: Path, text: str) -> Analysis:
        """What the text alone shows."""
        compilation = self._document(path).compile(text)
        return self._report(path, compilation, compilation.network, ())

    def analyse(
        self,
        path: Path,
        text: str,
        *,
        data: object = None,
        by: str | None = None,
        progress: Progress = silent,
        is_first_look: bool = False,
    ) -> Analysis:
        """Hold what is sound in the text against its sources.

        `data` is a path or a frame that replaces or supplies the data. `by` is a column to slice the findings by.
        A first look has only what is wrong with the sources, and the tables that they dispute.
        """
        document = self._document(path)
        compilation = document.compile(text)
        is_sound = not compilation.errors
        # A mistake may have cost the net its `data` block, and cases that are read without it would mislead.
        takes_data = is_sound or any(isinstance(source, DataSource) for source in compilation.network.sources)
        network, frames = with_data(compilation.network, path, data if takes_data else None)
        opened: list[Opened] = []
        findings: list[Finding] = []
        known = document.opened_when_sound | document.opened
        for declared in network.sources if is_sound or network.nodes else ():
            try:
                source = open_source(
                    declared, network, path.parent, progress, frames.get(declared.name), known, self._part
                )
            except BnlangError as error:
                findings.append(unreadable(declared, error))
            else:
                opened.append(source)
                findings += (each for each in problem_findings(source) if compilation.unsound.isdisjoint(each.nodes))
        document.opened = {source.key: source for source in opened}
        if is_sound:
            document.opened_when_sound = document.opened

        sources = tuple(source.source for source in opened)
        if network.without_numbers and sources:
            from bnlang.sources.estimation import with_tables

            network = with_tables(network, sources)
        result = audit_beside(findings, compilation, network, sources, progress, is_first_look)
        is_whole = is_sound and len(opened) == len(network.sources)
        if by is not None and is_whole:
            from bnlang.analysis.slices import trace

            result = trace(result, network, opened, by, progress)
        findings = [*result.findings, *findings]
        if not is_whole:
            findings = [finding for finding in findings if not is_absence(finding)]
        sources = tuple(result.sources.get(source.name, source) for source in sources)
        cases = sum(own.size for source in sources if (own := source.as_cases()))
        return replace(self._report(path, compilation, network, findings), sources=sources, audit=result, cases=cases)

    def check(self, path: Path, *, data: object = None, by: str | None = None, progress: Progress = silent) -> Analysis:
        """Analyse a saved net. One in another format is analysed as the text that `bnlang convert` gives."""
        if formats.extension(path) not in formats.READABLE:
            known = ", ".join(formats.READABLE)
            raise BnlangError(f"not a net: its name must end in one of {known}. Give cases with --data", path=path)
        if formats.extension(path) == ".bn":
            return self.analyse(path, read_text(path), data=data, by=by, progress=progress)
        network, notes, lines = formats.read_with_origins(path)
        analysis = self.check_network(network, path, data=data, by=by, progress=progress)
        if any(each.rule == "reversed-cuts" for each in analysis.diagnostics):
            notes = [note for note in notes if not note.startswith(REVERSED)]
        remarks = map(
            self._settings(path)[0].apply, (Diagnostic("import-note", "info", NOWHERE, note) for note in notes)
        )
        origins = Origins(lines, analysis.compilation.source_map)
        return replace(analysis, diagnostics=(*analysis.diagnostics, *filter(None, remarks)), origins=origins)

    def check_network(
        self, network: Network, path: Path, *, data: object = None, by: str | None = None, progress: Progress = silent
    ) -> Analysis:
        """Analyse a net in memory. Its sources and settings are found as if it were the file at `path`."""
        from bnlang.edits.writer import write_network

        analysis = self.analyse(path, write_network(network), data=data, by=by, progress=progress)
        return replace(analysis, origins=Origins({}, analysis.compilation.source_map))

    def forget(self, path: Path) -> None:
        self._documents.pop(path, None)

    def _document(self, path: Path) -> _Document:
        return self._documents.get(path) or self._documents.setdefault(path, _Document())

    def _settings(self, path: Path) -> tuple[Settings, list[Diagnostic]]:
        try:
            return settings.find(path).overridden(self._overrides), []
        except BnlangError as error:
            return self._overrides, [Diagnostic("invalid-settings", "error", NOWHERE, str(error))]

    def _report(self, path: Path, compilation: Compilation, network: Network, findings: Iterable[Finding]) -> Analysis:
        found: list[tuple[Diagnostic, Finding | None]] = [(diagnostic, None) for diagnostic in compilation.diagnostics]
        if not compilation.tree.declarations and not compilation.errors:
            found.append((Diagnostic("empty-net", "warning", NOWHERE, "this file declares nothing"), None))
        paths = {declared.name: path.parent / declared.path for declared in network.sources if declared.path}
        found += [(diagnose(finding, compilation, paths.get(finding.source)), finding) for finding in findings]
        chosen, complaints = self._settings(path)
        found += [(complaint, None) for complaint in complaints]
        shown = [(applied, finding) for diagnostic, finding in found if (applied := chosen.apply(diagnostic))]
        shown.sort(key=lambda pair: SEVERITIES.index(pair[0].severity))
        return Analysis(
            path,
            compilation,
            network,
            diagnostics=tuple(diagnostic for diagnostic, _ in shown),
            files=tuple(file.absolute() for file in paths.values() if "\0" not in str(file)),
            findings={id(diagnostic): finding for diagnostic, finding in shown if finding},
        )
