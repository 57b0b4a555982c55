"""`bnlang validate`: which nodes to predict, in which cases."""

from collections.abc import Sequence

from bnlang.api.evidence import find_nodes
from bnlang.errors import BnlangError
from bnlang.model import Network
from bnlang.model.names import spell
from bnlang.progress import Progress
from bnlang.scoring.validation import Validation, validate
from bnlang.sources.source import Source


def validate_all(
    network: Network,
    sources: Sequence[Source],
    targets: str | Sequence[str],
    given: str | Sequence[str] | None,
    progress: Progress,
) -> list[Validation]:
    counted = [cases for source in sources if (cases := source.as_cases())]
    if not counted:
        raise BnlangError("there are no cases to validate on: give data, or declare some in the net")
    named, evidence = find_nodes(network, targets), None if given is None else find_nodes(network, given)
    recorded = {name for source in counted for name in source.recorded}
    if absent := [name for name in (*named, *(evidence or ())) if name not in recorded]:
        raise BnlangError(f"no column of the cases records `{spell(absent[0])}`")
    queried = (term.node for block in network.query_sets for query in block.queries for term in query.targets)
    if not (chosen := named or [name for name in dict.fromkeys(queried) if name in recorded]):
        raise BnlangError("name a target, since the net declares no query about a node that the cases record")
    pairs = [(source, target) for target in chosen for source in counted if source.covers(target)]
    return [validate(network, source, target, evidence, progress) for source, target in pairs]
