import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import bnlang
from bnlang.cli.asking import CasesFile, Force, Net
from bnlang.cli.terminal import progress_bar, say_notes
from bnlang.wording import listed, plain


def command(
    net: Net,
    cases: Annotated[Path, Argument(metavar="CASES", help="A file of cases, of any kind that `check` reads.")],
    target: Annotated[
        list[str] | None, Option(metavar="NODE", help="A node to predict. Without one, empty cells are filled in.")
    ] = None,
    output: CasesFile = None,
    force: Force = False,
) -> None:
    """Add a node's probabilities and likeliest state to each case of a file, or fill in its empty cells.

    Examples:
        bnlang predict clinic.bn patients.csv --target Cancer -o predicted.csv
        bnlang predict clinic.bn patients.csv -o filled.csv
    """
    from bnlang.api.prediction import Prediction

    loaded = bnlang.load(net)
    if output:
        with progress_bar() as progress:
            tally = loaded.write_predictions(cases, output, target or (), force=force, progress=progress)
        print(plain(f"wrote {output}: {tally}"))
    else:
        prediction = Prediction(loaded._numbered, net.parent, cases, target or ())
        sys.stdout.buffer.writelines(prediction.csv(plain if sys.stdout.isatty() else None))
        print(tally := prediction.tally, file=sys.stderr)
    say_notes((f"read the columns of {listed(tally.given)}", *tally.notes))
