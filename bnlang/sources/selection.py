"""Cases that were chosen by a node, weighted to the net's own share of it (Manski and Lerman, 1977)."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model import Floats, Network, Query, Term
from bnlang.model.names import spell
from bnlang.sources.cases import CaseSource
from bnlang.stats.rows import normalised

_UNSEEN = 0.01  # of the net's population may be in states that no case has
_LEAST_WEIGHT = 1e-6  # a case that the net rules out still counts against it
# Most edits leave the weights as they were, and then nothing is counted again.
_LATEST: WeakKeyDictionary[CaseSource, CaseSource] = WeakKeyDictionary()


def stated_shares(network: Network, node: str) -> Floats:
    from bnlang.inference import Engine

    return Engine(network).posterior([node], {})


def stated_variances(network: Network, node: str) -> Floats:
    """Of each state's share, from the `ess` of the rows."""
    from bnlang.inference import Engine
    from bnlang.inference.intervals import variance

    engine, queries = Engine(network), (Query((Term(node, state),)) for state in range(len(network[node].states)))
    return np.array([variance(network, engine.gradient(query)) for query in queries])


def selected(source: CaseSource, network: Network, node: str) -> CaseSource:
    if not source.covers(node):
        raise BnlangError(
            f"the cases are `selected by {spell(node)}`, which they do not record", path=source.cases.path
        )
    if not network.has_numbers([node]):
        raise BnlangError(
            f"cases that are `selected by {spell(node)}` cannot tell how common its states are, so the net must\n"
            f"write numbers in place of `table from` for {spell(node)} and the nodes that lead to it",
            path=source.cases.path,
        )
    stated, observed = stated_shares(network, node), normalised(source.family(node, ())[1][0])
    if stated[observed == 0].sum() > _UNSEEN:
        state = network[node].states[int(np.where(observed == 0, stated, 0).argmax())]
        raise BnlangError(
            f"no case has {spell(node)} = {spell(state)}, so no weights can undo `selected by {spell(node)}`\n"
            f"remove that line, and `ignore` {spell(node)} and the nodes that lead to it",
            path=source.cases.path,
        )
    ratios = np.maximum(stated / np.where(observed > 0, observed, np.inf), _LEAST_WEIGHT)
    selection = node, (*(float(f"{ratio:.4g}") for ratio in ratios), 1.0)
    if (known := _LATEST.get(source)) is None or known.design.selection != selection:
        known = _LATEST[source] = CaseSource(source.name, source.cases, replace(source.design, selection=selection))
    return known
