"""`bnlang bind`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bnlang.cli.asking import Net
from bnlang.cli.terminal import interruptible, plain_lines, progress_bar
from bnlang.errors import BnlangError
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
    from bnlang import formats
    from bnlang.model import DataSource
    from bnlang.scaffold.binding import propose
    from bnlang.scaffold.naming import source_name, source_path

    network = formats.read(net)
    if not data.exists():
        raise BnlangError("no such file", path=data)
    declared = (source for source in network.sources if isinstance(source, DataSource))
    source = next((each for each in declared if (net.parent / each.path).resolve() == data.resolve()), None)
    advice = "; the net has a block for this file, so put this one in its place" if source else ""
    if source is None:
        name = source_name(data)
        while any(each.name == name for each in network.sources):
            name += "_2"
        source = DataSource(name, source_path(data, net.parent))
    source = replace(source, sheet=sheet or source.sheet, encoding=encoding or source.encoding)
    with interruptible(), progress_bar() as progress:
        proposed = propose(network, source, net.parent, progress)
    # The empty line keeps the block apart when it is appended to a file.
    print("\n" + plain_lines(proposed.text), end="", flush=True)
    counts = f"{proposed.named:,} found by name, {proposed.guessed:,} guessed, {proposed.unbound:,} without a column"
    print(f"{plural(len(network.nodes), 'node')}: {counts}{advice}", file=sys.stderr)
