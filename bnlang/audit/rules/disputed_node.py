"""A column and its node do not mean the same thing.

Several tables and links around one node are in dispute, and they are all explained if the column is an imperfect
record of the node: its labels are swapped, some readings are random or go one way, or it is unrelated to the rest.
This one finding takes the place of all those. The families that hold the node are not tested further until it is
settled.

    node Pressure {       # `high` in the data behaves like your `low`
      states low, high

The fault may be the sensor's, the file's, or in what the net means by the node. Map the labels with a `column` block,
`ignore` the column, or overrule the finding:

    accept disputed-node Pressure because "the gauge sticks; a new one is on order"
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding
from bnlang.audit.misclassification import MisclassificationModel
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Node, Place
from bnlang.model.names import spell
from bnlang.stats.confusion import DOUBT, Confusion
from bnlang.wording import listed

RULE = "disputed-node"
_SAMPLE = 20_000  # patterns that are enough to see whether a confusion matrix could win
_MOST_ENTRIES = 2**23


def explain(copy: WorkingCopy, names: Sequence[str], rival: float) -> tuple[float, list[Confusion]]:
    """The penalised gain of taking these columns as imperfect, if it can exceed `rival`, and their matrices."""
    network, source = copy.network, copy.source
    members = [network[name] for name in names]
    around = dict.fromkeys(child for name in names for child in (name, *network.children[name]))
    families = [network[name] for name in around if copy.can_count(name)]
    if not any(node.parents for node in families) or any(len(member.states) < 2 for member in members):
        return -math.inf, []
    columns = tuple(dict.fromkeys([*names, *(name for node in families for name in node.family)]))
    loose = copy.repaired.intersection(around)
    most = max(_MOST_ENTRIES // (math.prod(network.shape(names)) * len(families)), 1000)

    def fit() -> tuple[float, list[Confusion]]:
        copy.progress("looking for a common cause", 0.5)
        sample = source.sample(columns, min(_SAMPLE, most))
        gain, confusions = MisclassificationModel(members, families, loose, sample).explain(
            rival / 2 if sample.share < 1 else rival
        )
        # A sample's gain is too rough to decide a close call.
        if sample.share < 1 and most > _SAMPLE and rival / 2 < gain < 2 * rival + 50 / sample.share:
            return MisclassificationModel(members, families, loose, source.patterns(columns, most)).explain(rival)
        return gain, confusions

    gain, confusions = source.memo((RULE, *names, *families, frozenset(loose), round(rival)), fit)
    return gain - DOUBT, confusions


def disputes(copy: WorkingCopy, suspects: Sequence[str], rival: float) -> Iterator[Dispute]:
    for name in suspects:
        if name in copy.bit:
            gain, confusions = explain(copy, [name], rival)
            if gain > rival:
                yield _dispute(copy, name, gain, confusions[0])


def inferred_disputes(copy: WorkingCopy, suspects: Sequence[str], rival: Dispute) -> Iterator[Dispute]:
    """Best first, for the columns that counts alone cannot judge."""
    found = []
    for name in suspects:
        if name in copy.bit and not copy.inferred.isdisjoint((name, *copy.network.children[name])):
            from bnlang.audit.incomplete import columns

            if (
                confusion := columns.explain(copy, name, rival.nodes[-1])
            ) and confusion.gain - confusion.penalty > rival.gain:
                found.append(_dispute(copy, name, confusion.gain - confusion.penalty, confusion))
    return iter(sorted(found, key=lambda dispute: -dispute.gain))


def _dispute(copy: WorkingCopy, name: str, gain: float, confusion: Confusion) -> Dispute:
    acceptance = covering(copy.expert, copy.source.name, RULE, (name,))
    return Dispute(RULE, (name,), gain, (), partial(_resolve, name=name, confusion=confusion), acceptance)


def describe(node: Node, confusion: Confusion) -> str:
    """How the column and the net part."""
    states = [f"`{spell(state)}`" for state in node.states]
    random = f"about {confusion.noise:.{0 if confusion.noise >= 0.02 else 1}%} of readings look random"
    if confusion.kind == "relabelled":
        moved = [(states[label], states[true]) for true, label in enumerate(confusion.labels) if label != true]
        (label, true), *others = moved
        parts = [f"{label} in the data behaves like your {true}", *(f"{a} like your {b}" for a, b in others)]
        return listed(parts + [random] * (confusion.noise >= 0.01))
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


def confusion_evidence(copy: WorkingCopy, confusions: Mapping[str, Confusion]) -> dict[str, Any]:
    relabel = {}
    for name, confusion in confusions.items():
        states = copy.expert[name].states
        if confusion.kind == "relabelled" and confusion.noise < 0.01:
            relabel[name] = {
                states[label]: states[true] for true, label in enumerate(confusion.labels) if label != true
            }
    return {
        "channels": {name: confusion.matrix.tolist() for name, confusion in confusions.items()},
        "kinds": {name: confusion.kind for name, confusion in confusions.items()},
        "relabel": relabel,
        "log_likelihood_ratio": sum(confusion.gain for confusion in confusions.values()),
        "cut_log_likelihood_ratio": sum(confusion.cut_gain for confusion in confusions.values()),
    }


def _resolve(copy: WorkingCopy, name: str, confusion: Confusion) -> Finding:
    copy.distrust(name)
    source, evidence = copy.source.name, confusion_evidence(copy, {name: confusion})
    action = "map the column's labels" if evidence["relabel"] else "check the column and what the node means"
    return Finding(
        RULE,
        "warning",
        Place("node", name),
        f"`{source}` and the net disagree about {spell(name)} itself",
        source,
        (name,),
        describe(copy.expert[name], confusion),
        (
            f"log-likelihood over the net as written: {confusion.gain:+,.1f} with this reading of the column, "
            f"{confusion.cut_gain:+,.1f} with the column cut off",
        ),
        wording.overrule(action, RULE, spell(name)),
        evidence=evidence,
        subject=spell(name),
    )
