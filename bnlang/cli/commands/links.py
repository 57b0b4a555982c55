from typing import Annotated, Any

from typer import Option

import bnlang
from bnlang.cli.asking import Data, Format, Net, Output
from bnlang.cli.terminal import interruptible, paint, print_json, print_table, progress_bar
from bnlang.wording import plain, plural

_HEADER = ["link", "verdict", "G", "df", "χ² tail", "non-centrality", "its tail", "MDL", "bits"]


def command(
    net: Net,
    data: Data = None,
    candidates: Annotated[int, Option(min=0, metavar="N", help="How many links that the net lacks to list.")] = 10,
    node: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Test this node or group as a whole, and list only its links. May be repeated."),
    ] = None,
    format: Output = Format.text,
) -> None:
    """Show what the data say of every link, and of the best links that the net lacks.

    Each link is tested by itself, given the child's other parents. Its strength is the information that the parent
    adds about the child, in bits. Unlike `check`, this lists symptoms as well as causes.

    Examples:
        bnlang links clinic.bn
        bnlang links alarm.bif --data cases.csv --candidates 20 --format json
        bnlang links clinic.bn --node XRay --node Symptoms
    """
    with interruptible(), progress_bar() as progress:
        from bnlang.audit import wording
        from bnlang.model.names import spell_link

        loaded = bnlang.load(net)
        found = loaded.link_tests(data, candidates=candidates, nodes=node or (), progress=progress)
    if format == Format.json:
        print_json(found.as_json())
        return
    for index, (name, tests) in enumerate(found.by_source.items()):
        rows = []
        for test in sorted(tests, key=lambda test: (test.link not in loaded.links, -test.strength)):
            tail = wording.p_value(test.log_p).removeprefix("p ").removeprefix("= ")
            figures = [f"{test.g:,.1f}", str(test.df), tail, f"{test.noncentrality:,.1f}", f"{test.noncentral_p:.2g}"]
            figures += [f"{test.mdl:+,.1f}", f"{test.strength:.4f}"]
            rows.append([spell_link(*test.link), test.verdict, *(cell if test.cases else "" for cell in figures)])
        print("\n" * bool(index) + paint(plain(f"Against `{name}`"), bold=True))
        for whole in found.nodes:
            if whole["source"] == name:
                print(plain(_summary(whole)))
        print_table(_HEADER, rows, "<<>>>>>>>")


def _summary(test: dict[str, Any]) -> str:
    from bnlang.audit.node_test import MOST_DRAWS
    from bnlang.model.names import spell

    head = f"{spell(test['name'])} is {test['verdict']}"
    if "reason" in test:
        return f"{head}: {test['reason']}"
    return (
        f"{head}: p {'≤' if test['pvalue'] <= 1 / (MOST_DRAWS + 1) else '='} {test['pvalue']:.2g}. Cutting it off "
        f"changes the log-likelihood of {plural(test['cases'], 'case')} by {test['statistic']:+,.1f}; "
        f"the net expects {test['expected']:+,.1f}"
    )
