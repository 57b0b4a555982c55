from typing import Annotated, Any

from typer import Option

from bnlang.cli.asking import Data, Format, Net, Output, Queries, read_queries
from bnlang.cli.terminal import interruptible, print_json, print_table, progress_bar
from bnlang.errors import BnlangError
from bnlang.wording import plain


def command(
    net: Net,
    queries: Queries = None,
    data: Data = None,
    cases: Annotated[
        int, Option("--cases", "-n", min=1, max=10**12, metavar="N", help="The cases to share out.")
    ] = 1000,
    source: Annotated[str | None, Option(metavar="NAME", help="Which data to add to, if there are several.")] = None,
    format: Output = Format.text,
) -> None:
    """Say which cases to collect, or which rows to ask the expert about, to narrow the error bars most.

    Examples:
        bnlang advise clinic.bn --cases 500
        bnlang advise clinic.bn 'P(Cancer = yes | XRay = abnormal)' --data visits.csv
    """
    with interruptible(), progress_bar() as progress:
        from bnlang.analysis import load
        from bnlang.model import QuerySet
        from bnlang.model.names import spell, spell_row
        from bnlang.scoring.advice import advise
        from bnlang.scoring.expansion import expand_block, weights_of

        network, sources = load(net, data, progress)
        counted = [each for each in sources if each.as_cases()]
        chosen = [each for each in counted if source in (None, each.name)]
        if len(chosen) > 1 or (source and not chosen):
            raise BnlangError(f"--source takes one of the net's data: {', '.join(each.name for each in counted)}")
        asked = tuple(read_queries(network, queries))
        weights = weights_of(expand_block(network, QuerySet("", asked, (1.0,) * len(asked)))) if queries else None
        advice = advise(network, chosen[0] if chosen else None, cases, weights)
    if not (advice.collect or advice.ask):
        raise BnlangError("these answers have no error bars to narrow: give the net an `ess`, or data")
    collect: list[dict[str, Any]] = [
        vars(kind) | {"given": {node: network[node].states[state or 0] for node, state in kind.given}}
        for kind in advice.collect
    ]
    ask: list[dict[str, Any]] = [
        vars(each) | {"row": spell_row(network, network[each.node], each.row)} for each in advice.ask
    ]
    if format == Format.json:
        print_json(vars(advice) | {"collect": collect, "ask": ask})
        return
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
            f"\nThe 95% intervals would narrow from {advice.width:.3g} to {advice.width_after:.3g}; "
            f"{cases:,} random cases would give {advice.width_after_random:.3g}."
        )
    if any(kind.given for kind in advice.collect):
        print("Record the cases that you screen out too, with just those columns filled, or the rest will be biased.")
    if advice.unrecorded:
        print(plain(f"This counts on recording {', '.join(map(spell, advice.unrecorded))} as well."))
    if ask:
        rows = [[each["row"], f"{each['ess']:,g}", f"{each['more']:,}", f"{each['share']:.0%}"] for each in ask]
        print()
        print_table(["ask the expert about", "ess", "more", "share of variance"], rows, "<>>>")
        print(
            f"\nThe net's own intervals would narrow from {advice.expert_width:.3g} to {advice.expert_width_after:.3g}."
        )
