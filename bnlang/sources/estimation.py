"""The tables that `table from SOURCE` leaves to the cases."""

from collections.abc import Iterable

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
    return known.values()


@remembered
def _marked(source: CaseSource, node: Node) -> Node:
    marks = ((source.cases.fingerprint,),) * len(node.distribution.rows)
    return node.with_table(blended=marks)
