"""The tables that `table from SOURCE` leaves to the cases."""

from collections.abc import Iterable

import numpy as np

from bnlang.model import Network, Node
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.sources.source import Source


def with_tables(network: Network, sources: Iterable[Source]) -> Network:
    """Each node that lacks numbers takes those of `CaseSource.refit`, if its source is among these.

    The rows bear the mark of their cases, so nothing takes their agreement with them for support.
    """
    for source in sources:
        names = [name for name in network.without_numbers if network[name].table_from == source.name]
        if names and (cases := source.as_cases()):
            network = network.with_nodes(*(_marked(cases, node) for node in _fitted(cases, network, names)))
    return network


def _fitted(source: CaseSource, network: Network, names: list[str]) -> Iterable[Node]:
    """By EM where a family cannot be counted, with the expert's other tables as they are."""
    counted = source.countable(network, names)
    source.cases.families([(node.name, node.parents) for node in counted])
    known = {node.name: source._counted(node) for node in counted}
    if len(known) < len(names):
        stated = {name: node for name, node in network.nodes.items() if name not in set(names)}
        known |= source._refit_rest(network, stated | known)
        if unrecorded := tuple(name for name in names if not source.recorded.issuperset(network[name].family)):
            fitted = network.with_nodes(*known.values())
            known |= _beside_hidden(source, source.excerpt(fitted, fitted.nodes), unrecorded)
    return known.values()


@remembered
def _beside_hidden(source: CaseSource, network: Network, names: tuple[str, ...]) -> dict[str, Node]:
    """EM sizes each row as if all the others were known, which overstates it here."""
    from bnlang.sources.incomplete.information import hidden_sizes

    gains = hidden_sizes(network, source, {name: np.ones(len(network[name].distribution.rows)) for name in names})
    return {
        name: network[name].with_table(ess=network[name].distribution.ess.clip(max=1 + gain))
        for name, gain in gains.items()
    }


@remembered
def _marked(source: CaseSource, node: Node) -> Node:
    marks = ((source.cases.fingerprint,),) * len(node.distribution.rows)
    return node.with_table(blended=marks)
