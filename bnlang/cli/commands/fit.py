from pathlib import Path
from typing import Annotated

from typer import Option

import bnlang
from bnlang.cli.asking import Data, Force, Net, ask_if_possible
from bnlang.cli.terminal import interruptible, progress_bar, say_notes
from bnlang.errors import BnlangError
from bnlang.wording import plain, plural


def command(
    net: Net,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The net to write, in any format that convert writes.")
    ],
    data: Data = None,
    alone: Annotated[bool, Option("--no-prior", help="Take the cases' numbers alone: maximum likelihood.")] = False,
    new: Annotated[
        list[str] | None,
        Option(metavar="WHICH", help="If the net rests on cases already, which of these are new: all, none, or lines."),
    ] = None,
    force: Force = False,
) -> None:
    """Write the net that the expert's numbers and the cases give together. The source stays as it is.

    A row with an ess counts for that many cases. One without moves as far as the cases show it to be off.

    Examples:
        bnlang fit clinic.bn -o fitted.npz
        bnlang fit alarm.xdsl --data cases.csv -o fitted.xdsl
    """
    with interruptible():
        from bnlang.api.fitting import fit

        loaded = bnlang.load(net)
        if output.exists() and output.samefile(net):
            raise BnlangError(
                "is the net being fitted, which keeps what the expert believes: choose another name", path=output
            )
        with progress_bar() as progress:
            fitted, notes, cases = fit(loaded, data, not alone, new or (), progress, ask_if_possible)
    say_notes([*notes, *fitted.save(output, force=force)])
    print(plain(f"wrote {output}: {plural(len(fitted.nodes), 'node')}, fitted to {plural(cases, 'case')}"))
