from pathlib import Path
from typing import Annotated

import typer

import bnlang
from bnlang.cli.asking import Net
from bnlang.cli.terminal import interruptible, plain_lines, progress_bar, say
from bnlang.wording import plural


def command(
    net: Net,
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A file of cases: CSV, Parquet, xlsx, SPSS and more.")],
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The encoding, if it is not UTF-8.")] = None,
) -> None:
    """Propose the `data` block for columns and values whose names differ from the net's.

    It prints the block, with a comment on each guess, and changes no file. If the net has a block for this file
    already, the proposal keeps what that says and can replace it.

    Examples:
        bnlang bind plant.bn shifts.xlsx
        bnlang bind alarm.bn alarm.csv.gz >> alarm.bn
    """
    from bnlang.api.starting import bind

    loaded = bnlang.load(net)
    with interruptible(), progress_bar() as progress:
        proposed, is_declared = bind(loaded, data, sheet, encoding, progress)
    advice = "; the net has a block for this file, so put this one in its place" if is_declared else ""
    # The empty line keeps the block apart when it is appended to a file.
    print("\n" + plain_lines(proposed.text), end="", flush=True)
    counts = f"{proposed.named:,} found by name, {proposed.guessed:,} guessed, {proposed.unbound:,} without a column"
    say(f"{plural(len(loaded.nodes), 'node')}: {counts}{advice}")
