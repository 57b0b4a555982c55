"""Running the pipeline over many nets, once or whenever they change, and printing what it finds."""

import os
import sys
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from bnlang.analysis import Workspace, settings
from bnlang.analysis.messages import Message, messages
from bnlang.analysis.rendering import concise, full
from bnlang.analysis.result import tally
from bnlang.analysis.sources import stamp
from bnlang.cli.emitters import github
from bnlang.cli.terminal import is_screen, paint, print_error, print_json, progress_bar
from bnlang.cli.walk import find_nets, walk
from bnlang.diagnostics import FAILING
from bnlang.errors import BnlangError
from bnlang.files import read_text
from bnlang.wording import plain, plural

POLL_SECONDS = 0.25
RENDERERS: dict[str, Callable[[Message], str]] = {
    "full": partial(full, paint=paint),
    "concise": partial(concise, paint=paint),
    "github": github.render,
}


class Outcome(NamedTuple):
    """All that is kept of a net once it is checked."""

    net: Path
    summary: str = ""
    messages: Sequence[Message] = ()
    accepted: int = 0
    failure: str = ""  # why it could not be checked


@dataclass
class Checker:
    workspace: Workspace
    format: str
    data: Path | None = None
    by: str | None = None
    _latest: Path | None = None

    def check(self, net: Path, text: str | None = None) -> Outcome:
        # Only one net's cases are held at a time.
        if self._latest and self._latest != net:
            self.workspace.forget(self._latest)
        self._latest = net
        try:
            settings.find(net)
            with progress_bar() as bar:

                def progress(task: str, share: float) -> None:
                    bar(f"{net}: {task}", share)

                if text is None:
                    analysis = self.workspace.check(net, data=self.data, by=self.by, progress=progress)
                else:
                    analysis = self.workspace.analyse(net, text, data=self.data, by=self.by, progress=progress)
        except BnlangError as error:
            return Outcome(net, failure=str(error))
        accepted = len(analysis.audit.accepted) if analysis.audit else 0
        return Outcome(net, analysis.summary, messages(analysis), accepted)

    def report(self, outcomes: Iterable[Outcome]) -> int:
        """Print each outcome as it comes, then a summary. Returns the exit code."""
        done: list[Outcome] = []
        failures: list[str] = []
        for outcome in outcomes:
            done.append(outcome)
            if outcome.failure and outcome.failure not in failures:
                failures.append(outcome.failure)
                print_error(outcome.failure)
            if self.format in RENDERERS and outcome.messages:
                print("\n".join(map(RENDERERS[self.format], outcome.messages)), flush=True)
        found = [message for outcome in done for message in outcome.messages]
        if self.format == "json":
            print_json({"diagnostics": [message.as_json() for message in found]})
        elif self.format == "sarif":
            from bnlang.cli.emitters import sarif

            print_json(sarif.log(found, failures))
        if any(not outcome.failure for outcome in done) or not done:
            summary = plain(_summary(done))
            if self.format in ("full", "concise"):
                print(paint(summary, bold=True))
            else:
                print(summary, file=sys.stderr)
        return 2 if failures else int(any(message.diagnostic.severity in FAILING for message in found))

    def watch(self, paths: Sequence[Path]) -> NoReturn:
        """Check again each net whose text, sources or settings change."""
        seen: dict[Path, tuple[dict[Path, Hashable], Outcome]] = {}
        nets = find_nets(paths)
        while True:
            before = seen
            seen = {net: self._refreshed(net, before.get(net)) for net in nets}
            if seen != before:
                if is_screen(sys.stdout):
                    print("\x1b[H\x1b[2J", end="")
                self.report(outcome for _, outcome in seen.values())
                sys.stdout.flush()
                print("Watching for changes. Ctrl-C ends.", file=sys.stderr)
            time.sleep(POLL_SECONDS)
            try:
                nets = find_nets(paths)
            except (BnlangError, OSError):
                continue  # a file is gone, perhaps only while it is saved; if it stays so, its own check says it

    def _refreshed(
        self, net: Path, known: tuple[dict[Path, Hashable], Outcome] | None
    ) -> tuple[dict[Path, Hashable], Outcome]:
        if known and all(stamp(file) == state for file, state in known[0].items()):
            return known
        # Stamps are taken first, so that a change during a long audit is not missed.
        files = [net, *settings.candidates(net), *([self.data] if self.data else [])]
        stamps = {file: stamp(file) for file in files}
        stamps |= {file: stamp(file) for file in self._named_by(net)}
        return stamps, self.check(net)

    def affected(self, changed: Sequence[Path]) -> list[Path]:
        """The nets among the changed files, and those under the working folder that depend on any of them."""
        real = set(map(_real, changed))
        touched = real | {folder for file in real for folder in file.parents}  # a source may be a folder
        nets = {file.resolve(): file for file in changed if file.suffix.lower() == ".bn" and file.is_file()}
        for net in walk(Path()):
            if net.resolve() not in nets:
                needed = filter(None, [settings.find(net).path, *self._named_by(net)])
                if not touched.isdisjoint(map(_real, needed)):
                    nets[net.resolve()] = net
        return list(nets.values())

    @staticmethod
    def _named_by(net: Path) -> Sequence[Path]:
        try:
            return Workspace().compile(net, read_text(net)).files
        except BnlangError:
            return ()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike resolve(), this bears a loop of links


def _summary(outcomes: Sequence[Outcome]) -> str:
    if len(outcomes) == 1:
        return f"{outcomes[0].net}: {outcomes[0].summary}"
    severities = (message.diagnostic.severity for outcome in outcomes for message in outcome.messages)
    failed = sum(bool(outcome.failure) for outcome in outcomes)
    counts = tally(severities, sum(outcome.accepted for outcome in outcomes))
    return f"{plural(len(outcomes) - failed, 'net')}: {counts}{f'; {failed:,} could not be checked' if failed else ''}"
