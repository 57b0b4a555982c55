import math
from typing import Annotated, Any

from typer import Option

from bnlang.cli.asking import Format, Net, Output, Queries, answer_each, read_queries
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
        from bnlang import formats
        from bnlang.model.names import spell_query, spell_row
        from bnlang.scoring.answers import answer
        from bnlang.scoring.sensitivity import influences

        network = formats.read(net)
        asked = read_queries(network, queries)
        found, unanswered = answer_each(network, asked, lambda query: answer(network, query), not queries)
        answers: list[dict[str, Any]] = [
            {
                "query": spell_query(network, each.query),
                "probability": each.probability,
                "numbers": [
                    vars(number)
                    | {
                        "row": spell_row(network, network[number.node], number.row),
                        "state": network[number.node].states[number.state],
                    }
                    for number in influences(network, each.query, top)
                ],
            }
            for each in found
        ]
    if format == Format.json:
        print_json({"answers": answers, "unanswered": unanswered})
        return
    for index, each in enumerate(answers):
        print("\n" * bool(index) + plain(f"{each['query']} = {each['probability']:.6g}"))
        rows = [
            [number["row"], number["state"], f"{number['value']:.4g}", f"{number['derivative']:+.3g}"]
            + ["none" if math.isnan(number[end]) else f"{number[end]:.3g}" for end in ("at_zero", "at_one")]
            for number in each["numbers"]
        ]
        print_table(["row", "state", "number", "derivative", "answer at 0", "answer at 1"], rows, "<<>>>>")
