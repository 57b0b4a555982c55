"""The order and the places in which nodes are written for another tool."""

from bnlang.model import Network, Node
from bnlang.model.layout import STEP_X, STEP_Y, Point


def parents_first(network: Network) -> list[Node]:
    """The order of declaration, changed only to bring a parent before its child."""
    placed: dict[str, Node] = {}
    pending = list(reversed(list(network.nodes)))
    while pending:
        node = network[pending[-1]]
        if waiting := [parent for parent in node.parents if parent not in placed]:
            pending += reversed(waiting)
        else:
            placed[pending.pop()] = node
    return list(placed.values())


def in_layers(network: Network) -> dict[str, Point]:
    """From the top down, so that nodes which nobody has placed do not open in a heap."""
    depths: dict[str, int] = {}
    widths: dict[int, int] = {}
    positions: dict[str, Point] = {}
    for node in parents_first(network):
        depth = depths[node.name] = max((depths[parent] + 1 for parent in node.parents), default=0)
        widths[depth] = widths.get(depth, 0) + 1
        positions[node.name] = (STEP_X * widths[depth] - 80, STEP_Y * depth + 60)
    return positions
