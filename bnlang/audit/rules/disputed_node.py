"""A column and its node do not mean the same thing.

Several tables and links around one node are in dispute, and they are all explained if the column is an imperfect
record of the node: its labels are swapped, some readings are random or go one way, or it is unrelated to the rest.
This one finding takes the place of all those. The tables around the node are still tested, through the fitted chances
of each reading, unless the net's numbers are rough throughout.

    node Pressure {       # `high` in the data behaves like your `low`
      states low, high

The column only behaves as if it were misread. The fault may be the sensor's, the file's, or in what the net means by
the node: states that are too coarse look the same, and so do values that decide whether they are recorded. Map the
labels with a `column` block, `ignore` the column, or overrule the finding:

    accept disputed-node Pressure because "the gauge sticks; a new one is on order"
"""

from collections.abc import Collection, Iterator, Mapping
from typing import TypedDict

import numpy as np

from bnlang.audit import wording
from bnlang.audit.finding import Finding, Misreading
from bnlang.audit.rules import Offer, Rule
from bnlang.model import Network, Node, Place
from bnlang.model.names import spell
from bnlang.stats.confusion import Confusion
from bnlang.wording import listed, number

NAME = "disputed-node"
_FAINT = 0.01  # a share of random readings that is not worth a mention beside swapped labels


class Evidence(TypedDict, total=False):
    channels: dict[str, list[list[float]]]  # by node, its confusion matrix
    kinds: dict[str, str]
    relabel: dict[str, dict[str, str]]
    log_likelihood_ratio: float
    cut_log_likelihood_ratio: float
    group: str
    members: list[str]  # those in dispute


def describe(node: Node, confusion: Confusion) -> str:
    """How the column and the net part."""
    states = [f"`{spell(state)}`" for state in node.states]
    random = f"about {number(100 * confusion.noise, 2)}% of readings look random"
    if confusion.kind == "relabelled":
        moved = [(states[label], states[true]) for true, label in enumerate(confusion.labels) if label != true]
        (label, true), *others = moved
        parts = [f"{label} in the data behaves like your {true}", *(f"{a} like your {b}" for a, b in others)]
        return listed(parts + [random] * (confusion.noise >= _FAINT))
    if confusion.kind == "unrelated" or confusion.noise > 0.95:
        return "the column is unrelated to the rest"
    if confusion.kind == "noisy":
        return random
    misread = confusion.matrix * (1 - np.eye(len(states)))
    worst = np.transpose(np.unravel_index(np.argsort(-misread, axis=None)[:3], misread.shape))
    return listed(
        f"about {100 * misread[true, label]:.2g}% of your {states[true]} is recorded as {states[label]}"
        for true, label in worst
        if misread[true, label] >= misread.max() / 3
    )


def misreading(node: Node, confusion: Confusion) -> Misreading:
    is_swap = confusion.kind == "relabelled" and confusion.noise < _FAINT
    labels = {node.states[label]: node.states[true] for true, label in enumerate(confusion.labels) if label != true}
    return Misreading(confusion.kind, tuple(map(tuple, confusion.matrix.tolist())), labels if is_swap else {})


def evidence_of(misread: Mapping[str, Misreading], fitted: Collection[Confusion] = ()) -> Evidence:
    evidence = Evidence(
        channels={name: list(map(list, each.matrix)) for name, each in misread.items()},
        kinds={name: each.kind for name, each in misread.items()},
        relabel={name: dict(each.labels) for name, each in misread.items() if each.labels},
    )
    if fitted:
        evidence["log_likelihood_ratio"] = sum(confusion.gain for confusion in fitted)
        evidence["cut_log_likelihood_ratio"] = sum(confusion.cut_gain for confusion in fitted)
    return evidence


def finding(source: str, node: Node, confusion: Confusion) -> Finding:
    name, misread = node.name, {node.name: misreading(node, confusion)}
    action = "map the column's labels" if misread[name].labels else "check the column and what the node means"
    return Finding(
        NAME,
        "warning",
        Place("node", name),
        f"the column of {spell(name)} in `{source}` behaves as if it were misread",
        source,
        (name,),
        describe(node, confusion),
        (
            f"log-likelihood over the net as written: {confusion.gain:+,.1f} with this reading of the column, "
            f"{confusion.cut_gain:+,.1f} with the column cut off",
            *["states that are too coarse, or values that hide themselves, look the same"] * (not misread[name].labels),
        ),
        wording.overrule(action, NAME, spell(name)),
        evidence=evidence_of(misread, [confusion]),
        misread=misread,
        subject=spell(name),
    )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    """A group's dispute may be with its columns, its tables or both."""
    source, name = spell(found.source), spell(found.place.name)
    labels = {node: each.labels for node, each in found.misread.items()}
    # Numbers reach their states through the cuts, so they have no labels to swap.
    if labels and all(labels[node] and not network[node].cuts for node in labels):
        title = f"Swap the labels of {listed(map(spell, labels), 3)} in {source}"
        yield Offer(
            title + " and take the other numbers" * bool(found.repair), "swap-labels", found.repair, labels=labels
        )
    if not labels:
        yield Offer(f"Take the group's links and rows from {source}", "take-row", found.repair)
    yield Offer(f"Ignore {name} in {source}", "ignore-column", options=(f"ignore {name}",))


RULE = Rule[Evidence](
    NAME,
    fixes=_fixes,
    role="dispute",
    marks="nodes",
    blames_columns=True,
    title="What is recorded for {nodes} does not fit the rest of the net",
    meaning="The net fits {side} much better if what is recorded here is not what the net means, as when labels are "
    "swapped\nor readings are unreliable. The check tells the author: “{label}”.",
    decision="How was this recorded? Mend the labels or set the readings aside. If they are right, revise the net.",
)
