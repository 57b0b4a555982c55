"""The cases look chosen by one node, as in a case-control study.

Choosing cases by an effect changes the shares of all its causes too, and links causes that are independent. The sign is
that the node's share is off, that this one fact explains both its own table and those upstream, and that the rest of
the net fits. The cases are then weighted to the net's own share of the node, and the net is judged as if the block had
the line that the fix writes:

    data study from "study.csv" {
      selected by Cancer
    }

Such cases cannot say how common the node's states are. If they were not chosen so, write `random-sample` in the block,
and the tables are disputed one by one. Selection by a node without parents looks just like a wrong table, and is
reported as one.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import numpy as np

from bnlang.audit.finding import Finding
from bnlang.audit.rules import Offer, Rule
from bnlang.errors import BnlangError
from bnlang.model import Floats, Network, Node, Place
from bnlang.model.names import spell
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.sources.selection import selected, stated_shares, stated_variances
from bnlang.stats.rows import half_deviance, normalised, xlogy
from bnlang.stats.thresholds import DECISIVE
from bnlang.wording import listed, number

NAME = "selected-cases"
_LEAST_MISFIT = 10.0  # of the node's own table, in log-likelihood beyond chance: about where a dispute begins
_UNEXPLAINED = 0.02  # of what selection gains: the misfit that may remain
_LEAST_ODDS = 1.5  # between the chances that two states are chosen
_MOST_TRIED = 6


class Evidence(TypedDict):
    stated: list[float]
    observed: list[float]
    gain: float
    upstream: list[str]  # whose tables the cases would otherwise dispute


class _Selection(NamedTuple):
    gain: float
    node: str
    stated: Floats
    observed: Floats


@remembered
def _misfit(source: CaseSource, node: Node) -> float:
    """Half the table's deviance, less its mean under chance."""
    table, (configs, counts) = node.distribution, source.family(node.name, node.parents)
    free = np.maximum(np.count_nonzero(counts, axis=1) - 1, 0).sum()
    return float(half_deviance(counts, table.probabilities(configs), table.config_ess(configs)).sum() - free / 2)


def find(network: Network, source: CaseSource, changed: set[str]) -> tuple[CaseSource, Finding] | None:
    """The cases weighted back, if they were selected. A table that has `changed` explains the shares below it."""
    if source.design.selection or source.design.is_random:
        return None
    scaled = source.on_one_scale()
    counted = source.countable(network)
    scaled.cases.families([(node.name, node.parents) for node in counted])
    misfits = {node.name: _misfit(scaled, node) for node in counted}
    suspects = [name for name in misfits if network[name].parents and misfits[name] > _LEAST_MISFIT]
    suspects = [name for name in suspects if not changed or changed.isdisjoint(network.ancestors([name]))]
    suspects.sort(key=lambda name: -misfits[name])
    found = (_explained(network, scaled, name, misfits) for name in suspects[:_MOST_TRIED])
    if not (best := max(filter(None, found), key=lambda each: each.gain, default=None)):
        return None
    weighted = selected(source, network, best.node)
    sound = (node for node in counted if misfits[node.name] <= _LEAST_MISFIT)
    if any(_misfit(weighted.on_one_scale(), node) > 2 * _LEAST_MISFIT + node.distribution.rows.size for node in sound):
        return None  # undoing a true selection spoils no table
    upstream = [name for name in network.ancestors(network[best.node].parents) if misfits.get(name, 0) > _LEAST_MISFIT]
    return weighted, _finding(network, source.name, best, sorted(upstream))


def _explained(network: Network, source: CaseSource, name: str, misfits: dict[str, float]) -> _Selection | None:
    """Selection multiplies each case's chance by w(state), which gains n·KL of the node's margin (Manski and Lerman).

    A wrong table at the node leaves its parents as they were, and one upstream leaves the node's rows as they were.
    Only selection gains in both places.
    """
    node = network[name]
    upstream = network.ancestors(node.parents)
    higher = sorted(misfits.get(other, 0.0) for other in upstream)
    outside = sorted([0.0, *(value for other, value in misfits.items() if other != name and other not in upstream)])
    chance = 3 * math.sqrt(sum(network[other].distribution.rows.size for other in misfits) / 4)
    if higher[-1] < 1 or sum(outside[:-1]) > chance + _UNEXPLAINED * (misfits[name] + sum(higher)):
        return None  # which spares the inference
    try:
        stated = stated_shares(network, name)
    except BnlangError:
        return None
    configs, counts = source.family(name, node.parents)
    observed = normalised(counts.sum(0))
    if (observed[stated > 1e-3] == 0).any() or observed[stated == 0].any():
        return None
    ratio = observed / np.maximum(stated, 1e-300)
    gain = float(xlogy(counts.sum(0), ratio).sum())
    sizes, tilts = counts.sum(1), xlogy(1, node.distribution.probabilities(configs) @ ratio)
    above = float(sizes @ tilts)
    predicted = float(sizes @ (tilts - above / sizes.sum()) ** 2) / 2  # of the gain among the parents
    own, common = gain - above, ratio[observed > 0.01]
    # One table that is wrong by itself must not hide the selection, but many are a rough net.
    left = min(max(sum(higher) - above, 0) + sum(outside[:-1]), max(sum(higher[:-1]) - above, 0) + sum(outside))
    own_chance = 3 * math.sqrt(counts.size / 4)
    is_explained = left < chance + _UNEXPLAINED * gain and misfits[name] - own < own_chance + 4 * _UNEXPLAINED * gain
    is_as_predicted = abs(above - predicted) < 0.75 * predicted + 3 * math.sqrt(2 * predicted)
    is_sure = gain > 2 * _LEAST_MISFIT and min(own, above) > DECISIVE
    if not (is_sure and is_as_predicted and is_explained and common.max() > _LEAST_ODDS * common.min()):
        return None
    # The gain takes the rows as exact, so the shares must also lie beyond what the rows' `ess` allows.
    variances = stated_variances(network, name) + stated * (1 - stated) / sizes.sum()
    is_beyond_ess = ((observed - stated) ** 2 > 2 * _LEAST_MISFIT * variances).any()
    return _Selection(gain, name, stated, observed) if is_beyond_ess else None


def _finding(network: Network, source: str, found: _Selection, upstream: list[str]) -> Finding:
    name, state = spell(found.node), int((found.observed - found.stated).argmax())
    shown = spell(network[found.node].states[state])
    explained = listed([name, *map(spell, upstream)], 6)
    return Finding(
        NAME,
        "warning",
        Place("source", source),
        f"the cases of `{source}` look selected by {name}",
        source,
        (found.node,),
        f"{number(found.observed[state])} of them have {name} = {shown}, and {number(found.stated[state])} in the net",
        notes=(
            f"this explains the cases' figures for {explained}, and the shift in the parents of {name}",
            f"the net was judged as if the block said `selected by {name}`",
        ),
        help=f"add `selected by {name}` to the `data` block, or `random-sample` if the cases were not chosen so",
        evidence=Evidence(
            stated=found.stated.tolist(), observed=found.observed.tolist(), gain=found.gain, upstream=upstream
        ),
        gain=found.gain,
    )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    line = f"selected by {spell(found.nodes[0])}"
    yield Offer(f"Declare {line}", "declare-design", options=(line,))


RULE: Rule[Evidence] = Rule(
    NAME,
    fixes=_fixes,
    marks="nodes",
    title="The cases seem to have been chosen by {0}",
    meaning="Going by {side}, {label}. The causes of {0} are off in just the way that choosing "
    "cases by it would bring about. The rest of this report allows for that, and cannot say how common {0} is.",
    decision="Were the cases chosen so? If they were, declare it. If not, declare them a random sample, "
    "and the tables will be disputed one by one.",
)
