"""`bnlang check`, for scripts and notebooks."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from bnlang.analysis import Analysis, Workspace
from bnlang.analysis.messages import Message, messages
from bnlang.analysis.rendering import full
from bnlang.api.net import Net
from bnlang.api.pictures import check_output, draw
from bnlang.compiler.compilation import failure
from bnlang.diagnostics import FAILING
from bnlang.errors import BnlangError
from bnlang.files import write_bytes
from bnlang.progress import Progress, silent


class Diagnostic(SimpleNamespace):
    """The fields of `bnlang check --format json`, as attributes. `vars` gives them as a dict."""

    __slots__ = ("_message",)

    def __init__(self, message: Message) -> None:
        super().__init__(**message.as_json())
        self._message = message

    def __str__(self) -> str:
        return full(self._message)

    def __repr__(self) -> str:
        return f"<{self.severity}[{self.rule}] at line {self.line}: {self.message!r}>"

    def __reduce__(self) -> tuple[type, tuple[Message]]:
        return Diagnostic, (self._message,)


@dataclass(frozen=True)
class Checked:
    """What a check found. Printing it gives what the command prints."""

    summary: str
    diagnostics: list[Diagnostic]
    analysis: Analysis = field(repr=False)
    data: object = field(default=None, repr=False)  # what was given in place of the net's own cases

    @property
    def ok(self) -> bool:
        """Whether there is no error and no warning."""
        return not any(found.severity in FAILING for found in self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join([*(str(found).rstrip() for found in self.diagnostics), self.summary])

    def _repr_html_(self) -> str:
        from bnlang.report.notebook import check_html

        return check_html(self.analysis)

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        folds: int | None = None,
        force: bool = False,
        progress: Progress = silent,
    ) -> None:
        """Write the HTML page of `bnlang report`. `folds` is as in `Net.validate`."""
        from bnlang.report.page import report

        check_output(Path(path), "report", force)
        write_bytes(Path(path), report(self.analysis, progress, folds, self.data).encode(errors="replace"))

    def draw(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write an .svg, .png or .pdf picture of the net, with the disputes marked."""
        analysis = self.analysis
        if errors := analysis.compilation.errors:  # the net would lack nodes
            raise failure(analysis.path, analysis.compilation.text, errors)
        for found in analysis.diagnostics:
            if found.rule in ("unreadable-source", "audit-refused"):  # a picture without marks would look clean
                message = f"{found.message}\n--no-sources draws the net without its sources"
                raise BnlangError(message, path=analysis.path)
        draw(analysis.network, Path(path), force, analysis)


def check(
    path: "str | os.PathLike[str] | Net", data: object = None, *, by: str | None = None, progress: Progress = silent
) -> Checked:
    """Find the mistakes in a `Net` or a saved net of any format, and what its sources dispute.

    `data` is a path or a frame. It replaces the cases of the net's only data source and keeps its bindings, or
    supplies a source if there is none. `by` names a column to slice the disputes by.
    """
    if isinstance(path, Net):
        net, data = path, path.data if data is None else data
        if net.text is None:
            analysis = Workspace().check_network(net.network, net.file, data=data, by=by, progress=progress)
        else:
            analysis = Workspace().analyse(net.file, net.text, data=data, by=by, progress=progress)
    elif isinstance(path, str | os.PathLike):
        analysis = Workspace().check(Path(path), data=data, by=by, progress=progress)
    else:
        raise BnlangError(f"expected a Net or the path of a net, not a {type(path).__name__}")
    return Checked(analysis.summary, [Diagnostic(message) for message in messages(analysis)], analysis, data)
