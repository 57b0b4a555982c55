from pathlib import Path
from typing import Annotated

import typer

from bnlang.cli.terminal import interruptible, progress_bar, say_notes
from bnlang.wording import plain, plural


def command(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A file of cases: CSV, Parquet, xlsx, SPSS and more.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The net to write; by default, the data's name with .bn."),
    ] = None,
    learn: Annotated[bool, typer.Option("--learn", help="Add the links that the audit's search finds.")] = False,
    bins: Annotated[
        int, typer.Option(min=2, max=5, metavar="N", help="How many states a numeric column is cut into.")
    ] = 3,
    weight: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column that counts identical cases.")
    ] = None,
    missing: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="A value that means missing.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The encoding, if it is not UTF-8.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite an existing .bn file.")] = False,
) -> None:
    """Write a net to start from, with a node for each column of the data.

    States come from the values, and numeric columns get cuts. The tables hold the data's own frequencies.

    Examples:
        bnlang init shifts.xlsx
        bnlang init visits.csv --weight n --learn
    """
    from bnlang.api.starting import source_name, start
    from bnlang.files import protect
    from bnlang.model import DataSource

    output = output or Path(f"{source_name(data)}.bn")
    protect(output, force)
    with interruptible(), progress_bar() as progress:
        reading = DataSource("", "", encoding, sheet, tuple(missing or ()), weight)
        net, notes = start(data, reading, output, learn, bins, progress)
    say_notes([*notes, *net.save(output, force=force)])
    print(f"wrote {plain(str(output))}: {plural(len(net.nodes), 'node')}, {plural(len(net.links), 'link')}")
