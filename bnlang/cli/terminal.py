"""What every command needs of a terminal: harmless text, colour, tables, strict JSON and a progress bar."""

import os
import re
import signal
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TextIO

import typer

from bnlang.errors import BnlangError
from bnlang.limits import MAX_NET_BYTES
from bnlang.progress import Progress, silent
from bnlang.wording import plain, width

if TYPE_CHECKING:
    import rich.progress

PATIENCE = 0.5  # seconds of work before a progress bar appears


def plain_lines(text: str) -> str:
    """Like `plain`, for text whose line breaks and tabs are meant."""
    return "\n".join("\t".join(map(plain, line.split("\t"))) for line in re.split("\r?\n", text))


def say(line: str) -> None:
    print(plain(line), file=sys.stderr)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"note: {note}")


def read_answer(question: str) -> str | None:
    """None once the input has ended."""
    print(question, end=" ", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        print(file=sys.stderr)
        return None
    return " ".join(line.encode(errors="replace").decode().split())


def is_screen(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def paint(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    """The text in colour, if standard output is a terminal and NO_COLOR is not set."""
    if os.environ.get("NO_COLOR") or not is_screen(sys.stdout):
        return text
    return typer.style(text, fg=colour, bold=bold or None)


def standard_input() -> str:
    content = sys.stdin.buffer.read(MAX_NET_BYTES + 1)
    if len(content) > MAX_NET_BYTES:
        raise BnlangError(f"standard input is larger than the limit of {MAX_NET_BYTES >> 20} MiB for a net")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BnlangError("standard input is not UTF-8 text") from error


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "") -> None:
    """Aligned columns. `align` has a `<` or a `>` for each; the rest are aligned left."""
    lines = [[plain(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(width, column)) for column in zip(*lines, strict=True)]
    for number, cells in enumerate(lines):
        padded = (
            " " * (size - width(cell)) + cell if side == ">" else cell + " " * (size - width(cell))
            for cell, size, side in zip(cells, widths, align.ljust(len(widths)), strict=True)
        )
        line = "  ".join(padded).rstrip()
        print(line if number else paint(line, bold=True))


def print_json(value: Any) -> None:
    """Strict JSON: NaN and the infinities become null."""
    import json

    print(json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None), indent=2))


def print_error(error: object) -> None:
    print(f"error: {plain_lines(str(error))}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback that draws a bar on standard error once the work has lasted a while. The bar leaves no trace."""
    if not is_screen(sys.stderr):
        yield silent
        return
    due = time.monotonic() + PATIENCE
    bar: rich.progress.Progress | None = None

    def report(task: str, share: float) -> None:
        nonlocal bar
        if bar is None:
            if time.monotonic() < due:
                return
            bar = stack.enter_context(_new_bar())
            bar.console.show_cursor()  # Ctrl-C may leave no chance to bring it back
        bar.update(bar.task_ids[0], description=plain(task), completed=share)

    with ExitStack() as stack:
        yield report


def _new_bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("", total=1)
    return bar


@contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C end the process at once, even inside a library call. Only for work that writes no file."""
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
