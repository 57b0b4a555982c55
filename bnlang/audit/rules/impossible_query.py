"""A declared query has no answer, because the net gives its evidence probability 0.

    queries triage {
      1: P(XRay = abnormal | Cancer = yes, Lesion = no)
    }

Here a cancer is always a lesion, so the two never occur together. The message names the part of the evidence that
is impossible. Correct the query; or, if such cases do occur, replace the 0 that rules them out with a small number.
The query is left out of scores and verdicts.
"""

from collections.abc import Iterator

from bnlang.audit.finding import Finding
from bnlang.audit.rules import Rule, untested
from bnlang.inference import ImpossibleEvidenceError, TooWideError
from bnlang.model import Network, Place, Query
from bnlang.scoring.estimate import require

NAME = "impossible-query"


def findings(network: Network) -> Iterator[Finding]:
    """A query that is too wide to answer is only untested."""
    for block in network.query_sets:
        for index, query in enumerate(block.queries):
            place = Place("query", block.name, index)
            targets = tuple(term._replace(state=term.state or 0) for term in query.targets)
            given = tuple(term for term in query.evidence if term.state is not None)
            try:
                require(network, Query(targets, given, query.intervened))
            except ImpossibleEvidenceError as error:
                nodes = tuple(term.node for term in error.conflict)
                help = "correct the query, or allow for such cases in the tables"
                yield Finding(NAME, "warning", place, error.message, nodes=nodes, help=help)
            except TooWideError as error:
                yield untested.finding(place, f"this query is {error.message}", "", query.nodes)


RULE = Rule[None](NAME, check_net=findings)
