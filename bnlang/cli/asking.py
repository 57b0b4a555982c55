"""The arguments that commands have in common."""

import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from bnlang.errors import BnlangError
from bnlang.wording import figures, plain

if TYPE_CHECKING:
    from bnlang.model import Network, Query
    from bnlang.scoring.answers import Answer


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
Force = Annotated[bool, Option("--force", help="Overwrite the file if it exists.")]
Output = Annotated[Format, Option("--format", help="How to print the result.")]


def read_queries(network: "Network", texts: list[str] | None) -> list["Query"]:
    if texts:
        from bnlang.compiler import compile_query

        return [compile_query(network, text) for text in texts]
    if not network.query_sets:
        raise BnlangError("the net declares no queries: give one, such as 'P(X = x | Y = y)'")
    return [query for block in network.query_sets for query in block.queries]


def read_states(network: "Network", texts: list[str] | None) -> dict[str, int]:
    """Those of an option such as `--given 'XRay = abnormal, Age = 72'`."""
    if not texts:
        return {}
    query = read_queries(network, [f"P({', '.join(texts)})"])[0]
    states = {node: state for node, state in query.targets if state is not None}
    if len(states) < len(query.nodes):
        raise BnlangError("each node needs a state, as in 'X = x, Y = y'")
    return states


def answer_each(
    network: "Network", queries: list["Query"], answer: Callable[["Query"], list["Answer"]], is_declared: bool
) -> tuple[list["Answer"], list[dict[str, str]]]:
    """The answers, and why some declared queries have none. Only if none has any is that an error."""
    from bnlang.inference import ImpossibleEvidenceError, TooWideError
    from bnlang.model.names import spell_query

    answers: list[Answer] = []
    unanswered: list[dict[str, str]] = []
    for query in queries:
        try:
            answers += answer(query)
        except (ImpossibleEvidenceError, TooWideError) as error:
            if not is_declared or len(unanswered) + 1 == len(queries):
                raise
            unanswered.append({"query": spell_query(network, query), "reason": error.message})
            print(plain(f"note: {unanswered[-1]['query']} has no answer: {error.message}"), file=sys.stderr)
    return answers, unanswered


def span(interval: tuple[float, float]) -> str:
    """Empty for an exact answer."""

    return " to ".join(figures(*interval)) if interval[0] < interval[1] else ""
