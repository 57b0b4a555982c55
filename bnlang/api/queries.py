"""The queries that a caller gives, or else the net's own, and the numbers that they depend on."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from bnlang.errors import BnlangError
from bnlang.inference import ImpossibleEvidenceError, TooWideError
from bnlang.model import Network, Query
from bnlang.model.names import spell_query, spell_row

if TYPE_CHECKING:
    from bnlang.scoring.answers import Answer


def read_queries(network: Network, texts: Sequence[str] | None) -> list[Query]:
    if texts:
        from bnlang.compiler import compile_query

        return [compile_query(network, text) for text in texts]
    if not network.query_sets:
        raise BnlangError("the net declares no queries: give one, such as 'P(X = x | Y = y)'")
    return [query for block in network.query_sets for query in block.queries]


def answer_each(
    network: Network, queries: list[Query], answer: Callable[[Query], list["Answer"]], is_declared: bool
) -> tuple[list["Answer"], list[dict[str, str]]]:
    """The answers, and why some declared queries have none. Only if none has any is that an error."""

    answers: list[Answer] = []
    unanswered: list[dict[str, str]] = []
    for query in queries:
        try:
            answers += answer(query)
        except (ImpossibleEvidenceError, TooWideError) as error:
            if not is_declared or len(unanswered) + 1 == len(queries):
                raise
            unanswered.append({"query": spell_query(network, query), "reason": error.message})
    return answers, unanswered


def sensitivity(network: Network, texts: Sequence[str], top: int) -> dict[str, list[dict[str, Any]]]:
    from bnlang.scoring.answers import answer
    from bnlang.scoring.sensitivity import influences

    asked = read_queries(network, texts)
    found, unanswered = answer_each(network, asked, lambda query: answer(network, query), not texts)
    answers = [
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
    return {"answers": answers, "unanswered": unanswered}
