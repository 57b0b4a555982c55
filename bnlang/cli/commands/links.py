from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from bnlang.cli.asking import Data, Format, Net, Output
from bnlang.cli.terminal import interruptible, paint, print_json, print_table, progress_bar
from bnlang.errors import BnlangError
from bnlang.wording import plain, plural

if TYPE_CHECKING:
    from bnlang.model import Network
    from bnlang.progress import Progress
    from bnlang.sources.cases import CaseSource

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
        from bnlang.analysis import load
        from bnlang.audit import wording
        from bnlang.audit.links import best_candidates, link_test
        from bnlang.model.names import spell_link

        network, sources = load(net, data, progress)
        asked = dict(_members(network, name) for name in node or ())
        around = {name for members in asked.values() for name in members} or set(network.nodes)
        cases = list(filter(None, (each.as_cases() for each in sources)))
        results = {
            source.name: best_candidates(network, source, candidates, progress, around)
            + [link_test(network, source, *link) for link in network.links if around.intersection(link)]
            for source in cases
        }
        wholes = [_test(network, source, *subject, progress) for source in cases for subject in asked.items()]
    if not results:
        raise BnlangError("there are no cases to test the links on: give --data, or declare data in the net")
    if format == Format.json:
        links = [
            {"source": name, **test.link._asdict(), "in_net": test.link in network.links, "verdict": test.verdict}
            | (test.as_json() if test.cases else {})
            for name, tests in results.items()
            for test in tests
        ]
        print_json({"links": links, "nodes": wholes})
        return
    for index, (name, tests) in enumerate(results.items()):
        rows = []
        for test in sorted(tests, key=lambda test: (test.link not in network.links, -test.strength)):
            tail = wording.p_value(test.log_p).removeprefix("p ").removeprefix("= ")
            figures = [f"{test.g:,.1f}", str(test.df), tail, f"{test.noncentrality:,.1f}", f"{test.noncentral_p:.2g}"]
            figures += [f"{test.mdl:+,.1f}", f"{test.strength:.4f}"]
            rows.append([spell_link(*test.link), test.verdict, *(cell if test.cases else "" for cell in figures)])
        print("\n" * bool(index) + paint(plain(f"Against `{name}`"), bold=True))
        for whole in wholes:
            if whole["source"] == name:
                print(plain(_summary(whole)))
        print_table(_HEADER, rows, "<<>>>>>>>")


def _members(network: "Network", typed: str) -> tuple[str, tuple[str, ...]]:
    from bnlang.model.names import nearest, spell
    from bnlang.syntax.words import name_of

    name = name_of(typed)
    if name not in network.nodes and name not in network.groups:
        guess = nearest(name, [*network.nodes, *network.groups])
        hint = f" (did you mean `{spell(guess)}`?)" if guess else ""
        raise BnlangError(f"there is no node or group `{typed}`{hint}")
    return name, network.groups.get(name, (name,))


def _test(
    network: "Network", source: "CaseSource", name: str, members: tuple[str, ...], progress: "Progress"
) -> dict[str, Any]:
    from bnlang.audit.node_test import UntestableError, node_test

    described = {"source": source.name, "name": name, "members": members}
    try:
        test = node_test(network, source, members, progress)
    except UntestableError as error:
        return described | {"verdict": "untested", "reason": error.message}
    return described | {"verdict": "disputed" if test.pvalue <= network.alpha else "not disputed", **vars(test)}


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
