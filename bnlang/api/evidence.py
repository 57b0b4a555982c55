"""From the names and numbers that a caller gives to nodes and states."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from bnlang.errors import BnlangError
from bnlang.model import DataSource, Floats, Network, Node
from bnlang.model.names import nearest, spell

LISTED_STATES = 12


def find_node(network: Network, name: str) -> Node:
    if not isinstance(name, str):
        raise BnlangError(f"a node's name is a string, not {name!r}")
    if name not in network.nodes:
        close = nearest(name, network.nodes)
        raise BnlangError(f"there is no node {spell(name)}" + (f": did you mean {spell(close)}?" if close else ""))
    return network.nodes[name]


def several(texts: str | Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def find_nodes(network: Network, names: str | Sequence[str]) -> list[str]:
    """One name or several, each once."""
    listed: Any = names if isinstance(names, list | tuple) else [names]
    return list(dict.fromkeys(find_node(network, name).name for name in listed))


def read_states(network: Network, evidence: Mapping[str, Any] | None) -> dict[str, int]:
    """Evidence that may not be soft."""
    found = read_evidence(network, evidence)
    if soft := [name for name, value in found.items() if not isinstance(value, int)]:
        raise BnlangError(f"{spell(soft[0])} needs one state here, and not likelihoods")
    return {name: int(state) for name, state in found.items()}


def read_evidence(network: Network, evidence: Mapping[str, Any] | None) -> dict[str, int | Floats]:
    """Each value is read as a cell of a data file would be, unless it is a likelihood for each state."""
    if evidence is None:
        return {}
    if not hasattr(evidence, "items"):
        raise BnlangError(f"evidence is a dict from nodes to their values, not a {type(evidence).__name__}")
    found: dict[str, int | Floats] = {}
    for name, value in evidence.items():
        node = find_node(network, name)
        if not isinstance(value, str) and np.iterable(value):
            found[name] = likelihoods(node, value)
        elif value is not None and (state := _state(node, value, _markers(network, name))) < len(node.states):
            found[name] = state
    return found


def _markers(network: Network, node: str) -> Iterator[str]:
    for source in network.sources:
        if isinstance(source, DataSource):
            yield from source.missing
            yield from (text for name, text in source.missing_in if name == node)


def _state(node: Node, value: object, markers: Iterable[str] = ()) -> int:
    """The state's index, or the number of states if the value marks a missing cell."""
    text = str(value)
    if text in node.states:
        return node.states.index(text)
    from bnlang.data.states import StateReader

    code = StateReader(node, (), list(markers)).code(text)
    if code > len(node.states):
        listed = ", ".join(map(spell, node.states[:LISTED_STATES])) + ", ..." * (len(node.states) > LISTED_STATES)
        raise BnlangError(f"{value!r} does not pick one state of {spell(node.name)}, whose states are {listed}")
    return code


def likelihoods(node: Node, weights: Any) -> Floats:
    if hasattr(weights, "items"):  # a dict, or a pandas series
        by_state = {_state(node, state): weight for state, weight in weights.items()}
        if len(weights) != len(node.states) or sorted(by_state) != list(range(len(node.states))):
            raise BnlangError(f"soft evidence on {spell(node.name)} needs one likelihood for each of its states")
        weights = [by_state[state] for state in sorted(by_state)]
    try:
        return np.array(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise BnlangError(f"soft evidence on {spell(node.name)} needs a number for each of its states") from error


def check_costs(network: Network, costs: Mapping[str, float]) -> None:
    for name, cost in costs.items():
        find_node(network, name)
        if not (isinstance(cost, Real) and 0 < float(cost) < np.inf):
            raise BnlangError(f"the cost of `{name}` must be a number above 0, and not {cost!r}")
