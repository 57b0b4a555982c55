"""`bnlang validate`: which nodes to predict, in which cases."""

from collections.abc import Sequence

from bnlang.api.evidence import find_nodes
from bnlang.api.net import Net
from bnlang.api.storage import dumps
from bnlang.errors import BnlangError
from bnlang.model.names import spell
from bnlang.progress import Progress
from bnlang.scoring.validation import Validation, validate


def validate_all(
    net: Net,
    data: object,
    targets: str | Sequence[str],
    given: str | Sequence[str] | None,
    folds: int | None,
    progress: Progress,
) -> list[Validation]:
    if folds is not None:
        from bnlang.analysis.crossvalidation import cross_validate, read_once

        data = read_once(data)
    network, sources = net._opened(data, progress)
    if data is not None and folds is None and (net.network.sources or net.data is not None):
        network = net._numbered  # a `table from` is judged on other cases than it came from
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
    if folds is not None:
        text, data, found = dumps(net), net.data if data is None else data, []
        for source in counted:
            if own := list(filter(source.covers, chosen)):
                found += cross_validate(net.file, text, data, source.name, own, evidence, folds, progress)
        return sorted(found, key=lambda each: chosen.index(each.node))
    pairs = [(source, target) for target in chosen for source in counted if source.covers(target)]
    return [validate(network, source, target, evidence, progress) for source, target in pairs]
