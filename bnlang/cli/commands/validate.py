from typing import TYPE_CHECKING, Annotated

from typer import Option

import bnlang
from bnlang.cli.asking import Data, Folds, Format, Net, Output, span
from bnlang.cli.terminal import interruptible, paint, print_json, print_table, progress_bar
from bnlang.wording import figure, listed, plain, plural

if TYPE_CHECKING:
    from bnlang.scoring.validation import Gain, Validation


def command(
    net: Net,
    target: Annotated[
        list[str] | None,
        Option(metavar="NODE", help="A node to predict; by default, the targets of the net's queries."),
    ] = None,
    given: Annotated[
        list[str] | None, Option(metavar="NODE", help="A node to predict from; by default, every other with a column.")
    ] = None,
    data: Data = None,
    folds: Folds = None,
    format: Output = Format.text,
) -> None:
    """Measure how well a net predicts a node in cases that record it, beside the base rate.

    Examples:
        bnlang validate clinic.bn --target Cancer
        bnlang validate clinic.bn --target Cancer --folds 5
        bnlang validate clinic.bn --target Cancer --given Smoker --given Age --data new.csv --format json
    """
    with interruptible(), progress_bar() as progress:
        results = bnlang.load(net).validate(target or (), data, given=given or None, folds=folds, progress=progress)
    if format == Format.json:
        print_json({"targets": [result.as_json() for result in results]})
        return
    for index, result in enumerate(results):
        print("\n" * bool(index), end="")
        _print_measures(result)
        (_print_folds if result.folds else _print_tables)(result)


def _print_measures(result: "Validation") -> None:
    from bnlang.scoring.validation import MEASURES
    from bnlang.sources.provenance import OVERLAPS

    clusters = f" in {plural(result.clusters, 'cluster')}" if result.clusters else ""
    print(paint(plain(f"{result.node} in `{result.source}`: {plural(result.cases, 'case')}{clusters}"), bold=True))
    print(plain(f"Predicted from {listed(result.given) or 'nothing else'}."))
    if result.overlap in OVERLAPS:
        print(OVERLAPS[result.overlap])
    if result.unrecorded:
        print(f"Left out: {plural(result.unrecorded, 'case')} with no value for it.")
    if result.impossible:
        print(f"Left out: {plural(result.impossible, 'case')} whose other values the net rules out.")
    if result.ruled_out:
        print(f"In {plural(result.ruled_out, 'case')} the net gave what happened no chance, for a log-loss of 36 each.")
    rows = [
        [
            title,
            figure(getattr(result, key)),
            " to ".join(map(figure, interval)),
            figure(getattr(result.base_rate, key)),
        ]
        for key, title in MEASURES.items()
        if (interval := result.intervals[key])
    ]
    print()
    print_table(["", "net", "95% interval", "base rate"], rows, "<>>>")
    print(f"\nBy log-loss the net is {result.verdict} the base rate: {_gain(result)}.\n")


def _print_folds(result: "Validation") -> None:
    from bnlang.scoring.validation import MEASURES

    nets = {"as written": result, **result.alternatives}
    keys = [key for key in MEASURES if all(each.intervals[key] for each in nets.values())]
    print(f"In {result.folds} folds, each scored by nets that were fitted and revised on the other cases:\n")
    print_table(
        ["", *nets], [[MEASURES[key], *(figure(getattr(each, key)) for each in nets.values())] for key in keys], "<>>>"
    )
    print()
    for name, each in result.alternatives.items():
        if max(map(abs, each.gain_interval)) < 1e-12:
            print(f"The {name} net predicts the same as the net as written.")
        else:
            print(f"The {name} net is {each.verdict} the net as written: {_gain(each)}.")


def _gain(result: "Gain") -> str:
    margin = f" ({span(result.gain_interval)})" if abs(result.gain) > 1e-12 and span(result.gain_interval) else ""
    return f"it gains {round(result.gain, 12) + 0:.3g}{margin}"


def _print_tables(result: "Validation") -> None:
    counts = zip(result.states, result.confusion.tolist(), strict=True)
    rows = [[state, *(f"{count:,.0f}" for count in row)] for state, row in counts]
    print_table(["happened \\ predicted", *result.states], rows, "<" + ">" * len(result.states))
    rows = [
        [state, figure(said), figure(happened), f"{figure(low)} to {figure(high)}", f"{cases:,.0f}"]
        for state, curve in result.calibration.items()
        for said, happened, low, high, cases in zip(*curve, strict=True)
    ]
    print()
    print_table(["state", "the net said", "it happened", "95% interval", "cases"], rows, "<>>>>")
