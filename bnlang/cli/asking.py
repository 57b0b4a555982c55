"""The arguments that commands have in common."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bnlang.cli.terminal import read_answer, say, say_notes
from bnlang.errors import BnlangError
from bnlang.wording import figures

if TYPE_CHECKING:
    from bnlang.model import Network


class Format(StrEnum):
    text = "text"
    json = "json"


Net = Annotated[Path, Argument(metavar="NET", help="A net in any format.")]
Queries = Annotated[
    list[str] | None, Argument(metavar="[QUERY]...", help="Such as 'P(X = x | Y = y)'; the net's own if omitted.")
]
Data = Annotated[
    Path | None, Option(metavar="FILE", help="Cases to use in place of the net's only data file, or if it has none.")
]
CasesFile = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="A .csv, .csv.gz or .parquet file; standard output if omitted."),
]
Folds = Annotated[
    int | None,
    Option(min=2, max=100, metavar="K", help="Cross-validate the net as written, fitted and revised, side by side."),
]
Force = Annotated[bool, Option("--force", help="Overwrite the file if it exists.")]
Output = Annotated[Format, Option("--format", help="How to print the result.")]


def read_states(network: "Network", texts: list[str] | None) -> dict[str, int]:
    """Those of an option such as `--given 'XRay = abnormal, Age = 72'`."""
    from bnlang.api.queries import read_queries

    if not texts:
        return {}
    query = read_queries(network, [f"P({', '.join(texts)})"])[0]
    states = {node: state for node, state in query.targets if state is not None}
    if len(states) < len(query.nodes):
        raise BnlangError("each node needs a state, as in 'X = x, Y = y'")
    return states


def ask_if_possible(doubt: str, question: str) -> str | None:
    if not sys.stdin.isatty():
        return None
    say(doubt)
    return read_answer(question)


def note_unanswered(unanswered: list[dict[str, str]]) -> None:
    say_notes(f"{each['query']} has no answer: {each['reason']}" for each in unanswered)


def span(interval: tuple[float, float]) -> str:
    """Empty for an exact answer."""

    return " to ".join(figures(*interval)) if interval[0] < interval[1] else ""
