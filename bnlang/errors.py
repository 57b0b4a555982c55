"""The exceptions that bnlang raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class BnlangError(Exception):
    """Bad input or a refused job. Front ends print it without a traceback."""

    def __init__(
        self, message: str, *, path: Path | str | None = None, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.line = line
        self.column = column

    def __str__(self) -> str:
        if self.path is None:
            return self.message if self.line is None else f"line {self.line}: {self.message}"
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part is not None)
        return f"{place}: {self.message}"


class CancelledError(Exception):
    """Raised by a progress callback to abandon work that is no longer wanted."""


@contextmanager
def located(path: Path | None) -> Iterator[None]:
    """An error that names no file is about this one."""
    try:
        yield
    except BnlangError as error:
        error.path = error.path or path
        raise
