"""`bnlang check`, for scripts and notebooks."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from bnlang.analysis import Analysis, Workspace
from bnlang.analysis.messages import Message, messages
from bnlang.analysis.rendering import full
from bnlang.api.net import Net
from bnlang.diagnostics import FAILING
from bnlang.errors import BnlangError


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

    @property
    def ok(self) -> bool:
        """Whether there is no error and no warning."""
        return not any(found.severity in FAILING for found in self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join([*(str(found).rstrip() for found in self.diagnostics), self.summary])

    def _repr_html_(self) -> str:
        from bnlang.report.notebook import check_html

        return check_html(self.analysis)


def check(path: "str | os.PathLike[str] | Net", data: object = None, *, by: str | None = None) -> Checked:
    """Find the mistakes in a `Net` or a saved net of any format, and what its sources dispute.

    `data` is a path or a frame. It replaces the cases of the net's only data source and keeps its bindings, or
    supplies a source if there is none. `by` names a column to slice the disputes by.
    """
    if isinstance(path, Net):
        net, data = path, path.data if data is None else data
        analysis = Workspace().check_network(net.network, net.path or Path("net"), data=data, by=by)
    elif isinstance(path, str | os.PathLike):
        analysis = Workspace().check(Path(path), data=data, by=by)
    else:
        raise BnlangError(f"expected a Net or the path of a net, not a {type(path).__name__}")
    return Checked(analysis.summary, [Diagnostic(message) for message in messages(analysis)], analysis)
