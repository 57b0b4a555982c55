import math
from typing import Annotated

from typer import Option

import bnlang
from bnlang.cli.asking import Format, Net, Output, Queries, note_unanswered
from bnlang.cli.terminal import interruptible, print_json, print_table
from bnlang.wording import plain


def command(
    net: Net,
    queries: Queries = None,
    top: Annotated[int, Option(min=1, metavar="N", help="How many numbers to list for each query.")] = 10,
    format: Output = Format.text,
) -> None:
    """List the numbers that a query depends on most.

    When a number moves, the rest of its row keeps its proportions.

    Examples:
        bnlang sensitivity clinic.bn 'P(Cancer = yes | XRay = abnormal)'
        bnlang sensitivity clinic.bn --top 3
    """
    with interruptible():
        found = bnlang.load(net).sensitivity(queries or (), top=top)
    note_unanswered(found["unanswered"])
    if format == Format.json:
        print_json(found)
        return
    for index, each in enumerate(found["answers"]):
        print("\n" * bool(index) + plain(f"{each['query']} = {each['probability']:.6g}"))
        rows = [
            [number["row"], number["state"], f"{number['value']:.4g}", f"{number['derivative']:+.3g}"]
            + ["none" if math.isnan(number[end]) else f"{number[end]:.3g}" for end in ("at_zero", "at_one")]
            for number in each["numbers"]
        ]
        print_table(["row", "state", "number", "derivative", "answer at 0", "answer at 1"], rows, "<<>>>>")
