"""A table ignores one of its parents.

The numbers are the same whichever state the parent is in, so the link changes no answer. This needs no data.

    parents Seal, Shift
    table {
      worn, *: 0.3, 0.7
      good, *: 0.1, 0.9
    }

Give the parent its effect, remove it, or silence the note:

    accept idle-link Shift -> Leak because "kept until the night shift has been surveyed"
"""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from bnlang.audit.finding import Finding
from bnlang.audit.rules import Offer, Rule
from bnlang.model import Network, Node, Place
from bnlang.model.names import spell, spell_link

NAME = "idle-link"
_known: WeakKeyDictionary[Node, list[str]] = WeakKeyDictionary()


def idle_parents(node: Node) -> list[str]:
    if node.table_from is not None:
        return []
    if node not in _known:
        _known[node] = [parent for axis, parent in enumerate(node.parents) if node.distribution.ignores(axis)]
    return _known[node]


def findings(network: Network) -> Iterator[Finding]:
    for name, node in network.nodes.items():
        for parent in idle_parents(node):
            subject = spell_link(parent, name)
            yield Finding(
                NAME,
                "info",
                Place("parent", name, parent),
                f"the table of {spell(name)} ignores {spell(parent)}",
                nodes=(parent, name),
                label="its numbers are the same in every state of this parent",
                help="give the parent an effect, or remove it",
                subject=subject,
            )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    narrower = network[found.nodes[1]].without(found.nodes[0])
    yield Offer(f"Remove the link {spell_link(*found.nodes)}, and merge the rows", "remove-link", (narrower,))


RULE = Rule[None](NAME, check_net=findings, fixes=_fixes, is_faded=True)
