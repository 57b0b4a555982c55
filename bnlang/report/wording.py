"""Probabilities and conditions in the words of a reader who is no statistician."""

from collections.abc import Collection, Iterable

from bnlang.model import ANY, Network, Node, Term
from bnlang.wording import listed


def holds(network: Network, terms: Iterable[Term], intervened: Collection[str] = ()) -> str:
    """Such as `Load is heavy and Mains is set to low`."""
    said = [(node, network[node].states[state]) for node, state in terms if state is not None]
    return listed([f"{node} is {'set to ' * (node in intervened)}{state}" for node, state in said], None)


def when(network: Network, terms: Iterable[Term], intervened: Collection[str] = ()) -> str:
    condition = holds(network, terms, intervened)
    return f"When {condition}" if condition else "In all cases"


def row_condition(network: Network, node: Node, row: int) -> str:
    """The cases that a written row is about."""
    patterns = node.distribution.patterns
    terms = [term for term in map(Term, node.parents, patterns[row].tolist()) if term.state != ANY]
    if node.distribution.rows_combine:
        return f"{when(network, terms)}, from this cause alone" if terms else "When none of the causes is present"
    earlier = patterns[:row]
    if ((earlier == patterns[row]) | (earlier == ANY) | (patterns[row] == ANY)).all(axis=1).any():
        return f"{when(network, terms)}, unless an earlier row applies" if terms else "In all other cases"
    return when(network, terms)
