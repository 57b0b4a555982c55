from typing import Annotated

from typer import Option

from bnlang.cli.asking import Data, Format, Net, Output
from bnlang.cli.terminal import interruptible, paint, print_json, print_table, progress_bar
from bnlang.errors import BnlangError
from bnlang.wording import plain

_HEADER = ["link", "verdict", "G", "df", "χ² tail", "non-centrality", "its tail", "MDL", "bits"]


def command(
    net: Net,
    data: Data = None,
    candidates: Annotated[int, Option(min=0, metavar="N", help="How many links that the net lacks to list.")] = 10,
    format: Output = Format.text,
) -> None:
    """Show what the data say of every link, and of the best links that the net lacks.

    Each link is tested by itself, given the child's other parents. Its strength is the information that the parent
    adds about the child, in bits. Unlike `check`, this lists symptoms as well as causes.

    Examples:
        bnlang links clinic.bn
        bnlang links alarm.bif --data cases.csv --candidates 20 --format json
    """
    with interruptible(), progress_bar() as progress:
        from bnlang.analysis import load
        from bnlang.audit import wording
        from bnlang.audit.links import best_candidates, link_test
        from bnlang.model.names import spell_link

        network, sources = load(net, data, progress)
        results = {
            source.name: best_candidates(network, source, candidates, progress)
            + [link_test(network, source, *link) for link in network.links]
            for source in filter(None, (each.as_cases() for each in sources))
        }
    if not results:
        raise BnlangError("there are no cases to test the links on: give --data, or declare data in the net")
    if format == Format.json:
        links = [
            {"source": name, **test.link._asdict(), "in_net": test.link in network.links, "verdict": test.verdict}
            | (test.as_json() if test.cases else {})
            for name, tests in results.items()
            for test in tests
        ]
        print_json({"links": links})
        return
    for index, (name, tests) in enumerate(results.items()):
        rows = []
        for test in sorted(tests, key=lambda test: (test.link not in network.links, -test.strength)):
            tail = wording.p_value(test.log_p).removeprefix("p ").removeprefix("= ")
            figures = [f"{test.g:,.1f}", str(test.df), tail, f"{test.noncentrality:,.1f}", f"{test.noncentral_p:.2g}"]
            figures += [f"{test.mdl:+,.1f}", f"{test.strength:.4f}"]
            rows.append([spell_link(*test.link), test.verdict, *(cell if test.cases else "" for cell in figures)])
        print("\n" * bool(index) + paint(plain(f"Against `{name}`"), bold=True))
        print_table(_HEADER, rows, "<<>>>>>>>")
