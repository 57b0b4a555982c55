from pathlib import Path
from typing import Annotated

from typer import Option

import bnlang
from bnlang.cli.asking import Data, Force, Net
from bnlang.cli.terminal import interruptible, progress_bar
from bnlang.errors import BnlangError
from bnlang.wording import plain, plural


def command(
    net: Net,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="An .svg, .png or .pdf file to write.")],
    data: Data = None,
    alone: Annotated[bool, Option("--no-sources", help="Draw the net alone, without reading its sources.")] = False,
    force: Force = False,
) -> None:
    """Draw a net, with what its sources dispute marked. `bnlang convert` writes DOT and Mermaid.

    Examples:
        bnlang graph plant.bn -o plant.svg
        bnlang graph alarm.xdsl --data cases.csv -o alarm.png
    """
    with interruptible(), progress_bar() as progress:
        from bnlang.api.checking import check
        from bnlang.api.pictures import check_output

        check_output(output, "picture", force)
        if alone and data:
            raise BnlangError("--no-sources and --data exclude each other")
        loaded = bnlang.load(net)  # refuses a net with mistakes, which would lack nodes
        checked = None if alone else check(net, data, progress=progress)
        (checked or loaded).draw(output, force=force)
    print(plain(f"wrote {output}: {checked.summary if checked else plural(len(loaded.nodes), 'node')}"))
