from pathlib import Path
from typing import Annotated

from typer import Option

import bnlang
from bnlang.cli.asking import Data, Format, Net, Output, Queries, read_states
from bnlang.cli.terminal import interruptible, print_json, print_table, progress_bar
from bnlang.errors import BnlangError
from bnlang.wording import figure, percent, plain


def command(
    net: Net,
    queries: Queries = None,
    data: Data = None,
    cases: Annotated[
        int, Option("--cases", "-n", min=1, max=10**12, metavar="N", help="The cases to share out.")
    ] = 1000,
    source: Annotated[str | None, Option(metavar="NAME", help="Which data to add to, if there are several.")] = None,
    target: Annotated[
        str | None,
        Option(metavar="NODE", help="Say instead what to observe next in one case, to learn about this node."),
    ] = None,
    given: Annotated[
        list[str] | None, Option(metavar="EVIDENCE", help="For --target: what is known, such as 'Smoker = yes'.")
    ] = None,
    cost: Annotated[
        list[str] | None,
        Option(metavar="NODE=COST", help="For --target: rank these nodes alone, by bits for the cost."),
    ] = None,
    format: Output = Format.text,
) -> None:
    """Say which cases to collect or which rows to ask the expert about, or what to observe next in one case.

    Examples:
        bnlang advise clinic.bn --cases 500
        bnlang advise clinic.bn 'P(Cancer = yes | XRay = abnormal)' --data visits.csv
        bnlang advise clinic.bn --target Cancer --given 'Smoker = yes' --cost XRay=40 --cost Dyspnoea=1
    """
    if target:
        if queries or data or source:
            raise BnlangError("--target asks the net alone, and takes no query, --data or --source")
        _observe_next(net, target, given, dict(map(_read_cost, cost or ())), format)
        return
    if given or cost:
        raise BnlangError("--given and --cost go with --target")
    with interruptible(), progress_bar() as progress:
        from bnlang.model.names import spell

        advice = bnlang.load(net).advise(queries or (), data, cases=cases, source=source, progress=progress)
    if format == Format.json:
        print_json(advice)
        return
    collect, ask = advice["collect"], advice["ask"]
    rows = [
        [
            f"{kind['cases']:,}",
            ", ".join(f"{spell(node)} = {spell(state)}" for node, state in kind["given"].items()) or "any",
            f"{kind['chance']:.2%}",
        ]
        for kind in collect
    ]
    print(f"The best use of {cases:,} more cases, for {'these' if queries else 'the declared'} queries:\n")
    if rows:
        print_table(["collect", "cases with", "share of all cases"], rows, "><>")
        print(
            f"\nThe 95% intervals would narrow from {advice['width']:.3g} to {advice['width_after']:.3g}; "
            f"{cases:,} random cases would give {advice['width_after_random']:.3g}."
        )
    if any(kind["given"] for kind in collect):
        print("Record the cases that you screen out too, with just those columns filled, or the rest will be biased.")
    if advice["unrecorded"]:
        print(plain(f"This counts on recording {', '.join(map(spell, advice['unrecorded']))} as well."))
    if ask:
        rows = [[each["row"], f"{each['ess']:,g}", f"{each['more']:,}", f"{each['share']:.0%}"] for each in ask]
        print()
        print_table(["ask the expert about", "ess", "more", "share of variance"], rows, "<>>>")
        print(
            f"\nThe net's own intervals would narrow from {advice['expert_width']:.3g} "
            f"to {advice['expert_width_after']:.3g}."
        )


def _read_cost(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name.strip(), float(number)
    except ValueError:
        raise BnlangError(f"--cost takes a node, `=` and a number, and not `{text}`") from None


def _observe_next(path: Path, target: str, given: list[str] | None, costs: dict[str, float], format: Format) -> None:
    with interruptible():
        net = bnlang.load(path)
        evidence = {node: net.nodes[node].states[state] for node, state in read_states(net.network, given).items()}
        ranked = net.observe_next(target, evidence, costs=costs)
    if format == Format.json:
        listed = [vars(each) | {"bits_per_cost": each.bits_per_cost} for each in ranked]
        print_json({"target": target, "observations": listed})
        return
    rows = [
        [each.node, figure(each.bits), percent(each.share)]
        + ([f"{each.cost:g}", f"{each.bits_per_cost:.3g}"] if costs else [])
        for each in ranked
        if each.bits
    ]
    if rows:
        header = ["observe", "bits", "share of entropy", *["cost", "bits per cost"] * bool(costs)]
        print_table(header, rows, "<".ljust(len(header), ">"))
    else:
        print(plain(f"Nothing that is left to observe bears on {target}."))
