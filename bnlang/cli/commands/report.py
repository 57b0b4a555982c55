from pathlib import Path
from typing import Annotated

from typer import Option

from bnlang.cli.asking import Data, Folds, Force, Net
from bnlang.cli.terminal import interruptible, progress_bar
from bnlang.wording import plain


def command(
    net: Net,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE.html", help="Where to write the page.")],
    data: Data = None,
    folds: Folds = None,
    force: Force = False,
) -> None:
    """Write one page on how a net holds up, for a reader who is no statistician. It works offline and prints.

    Exits with 0 once the page is written, whatever its verdict.

    Examples:
        bnlang report plant.bn -o report.html
        bnlang report alarm.xdsl --data cases.csv -o alarm.html
    """
    with interruptible(), progress_bar() as progress:
        from bnlang.api.checking import check
        from bnlang.api.pictures import check_output

        check_output(output, "report", force)
        checked = check(net, data, progress=progress)
        checked.report(output, folds=folds, force=force, progress=progress)
    print(plain(f"wrote {output}: {checked.summary}"))
