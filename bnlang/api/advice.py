"""`bnlang advise`: which cases to collect, and which rows to ask about."""

from collections.abc import Sequence
from typing import Any

from bnlang.api.queries import read_queries
from bnlang.errors import BnlangError
from bnlang.model import Network, QuerySet
from bnlang.model.names import spell_row
from bnlang.scoring.advice import advise
from bnlang.scoring.expansion import expand_block, weights_of
from bnlang.sources.cases import CaseSource


def advice(
    network: Network, sources: Sequence[CaseSource], texts: Sequence[str], cases: int, source: str | None
) -> dict[str, Any]:
    chosen = [each for each in sources if source in (None, each.name)]
    if len(chosen) > 1 or (source and not chosen):
        raise BnlangError(f"--source takes one of the net's data: {', '.join(each.name for each in sources)}")
    asked = tuple(read_queries(network, texts))
    weights = weights_of(expand_block(network, QuerySet("", asked, (1.0,) * len(asked)))) if texts else None
    found = advise(network, chosen[0] if chosen else None, cases, weights)
    if not (found.collect or found.ask):
        raise BnlangError("these answers have no error bars to narrow: give the net an `ess`, or data")
    collect = [
        vars(kind) | {"given": {node: network[node].states[state or 0] for node, state in kind.given}}
        for kind in found.collect
    ]
    ask = [vars(each) | {"row": spell_row(network, network[each.node], each.row)} for each in found.ask]
    return vars(found) | {"collect": collect, "ask": ask}
