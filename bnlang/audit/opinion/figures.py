"""The figures that findings quote from another net."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnlang.audit import wording
from bnlang.audit.finding import Finding, LinkEvidence, Remark
from bnlang.audit.rules import disputed_table, untested
from bnlang.model import Floats, Network, Node, Place
from bnlang.model.names import spell
from bnlang.sources.conditional import Conditional, View
from bnlang.wording import figures, listed, plural

_SHOWN = 8


class Gap(NamedTuple):
    """One probability that differs."""

    log_p: float
    config: int
    state: int
    stated: float
    said: float


def table(
    network: Network,
    source: str,
    repair: Node,
    rows: Mapping[int, Gap],
    numbers: Floats,
    sizes: Floats,
    theirs: Conditional | None = None,
) -> Finding:
    """`rows` holds each disputed row's worst gap, the worst first. `numbers` and `sizes` are the opinion's, by row.

    The gaps are in the configurations of `theirs`, or without it in the rows themselves.
    """
    node = network[repair.name]

    def label(gap: Gap) -> str:
        stated, said = figures(gap.stated, gap.said)
        size = theirs.size(gap.config, gap.state) if theirs else sizes[gap.config]
        cell = _spell_cell(network, theirs, gap.config, gap.state) if theirs else spell(node.states[gap.state])
        worth = f" (worth {plural(size, 'case')})" if math.isfinite(size) else ""
        return f"{cell} is {stated} here and {said} in `{source}`{worth}"

    lacking = _listed([parent for parent in node.parents if theirs and parent not in theirs.given])
    remarks = [Remark(label(gap), Place("number", node.name, row, gap.state)) for row, gap in rows.items()]
    counts = numbers * np.where(np.isfinite(sizes), sizes, 1)[:, None]
    said = [disputed_table.Row(row=row, counts=counts[row].tolist(), size=_finite(float(sizes[row]))) for row in rows]
    evidence = disputed_table.Evidence(log_p=_finite(next(iter(rows.values())).log_p), rows=said)
    notes = (f"`{source}` lacks {lacking}, so the difference may lie there too",) if lacking else ()
    return replace(disputed_table.finding(network, source, repair, remarks, evidence), notes=notes)


def cascade(finding: Finding, common: str, first: Finding) -> Finding:
    note = f"this may have one cause with the dispute of {first.subject}, as both rest on {spell(common)}"
    related = (Remark("settle this first", first.place), *finding.related)
    return replace(finding, severity="info", notes=(note, *finding.notes), related=related)


def contrast(network: Network, parent: str, effect: Conditional, gap: Gap) -> tuple[LinkEvidence, tuple[str]]:
    """`effect` is the distribution in which the parent makes a difference: the opinion's, or else the net's."""
    axis = effect.given.index(parent)
    is_peer = (np.delete(effect.configs, axis, 1) == np.delete(effect.configs[gap.config], axis)).all(axis=1)
    peers = np.flatnonzero(is_peer & (effect.mass > 0))
    other = int(peers[np.abs(effect.probability[peers, gap.state] - gap.said).argmax()])
    first, second = figures(gap.said, float(effect.probability[other, gap.state]))
    note = (
        f"{_spell_cell(network, effect, gap.config, gap.state)} is {first}, "
        f"and {second} with {spell(parent)} = {spell(network[parent].states[effect.configs[other, axis]])}"
    )
    difference = abs(gap.said - float(effect.probability[other, gap.state]))
    return LinkEvidence(log_p=_finite(gap.log_p), effect=difference), (note,)


def left_out(network: Network, source: str, view: View, too_wide: Sequence[str]) -> list[Finding]:
    """That an opinion covers only some of the nodes is normal. That it has none, or has them otherwise, is not."""
    place = Place("source", source)
    if not (view.shared or view.mismatched):
        message = f"`{source}` has none of this net's nodes, so nothing was held against it"
        return [
            replace(
                untested.finding(place, message, source), severity="warning", help="nodes are matched by their names"
            )
        ]
    notes = [
        f"{spell(name)} has "
        + (
            f"other cuts there: {', '.join(f'{cut:g}' for cut in theirs.cuts)}"
            if theirs.cuts and network[name].cuts and theirs.cuts != network[name].cuts
            else f"other states there: {_listed(theirs.states)}"
        )
        for name, theirs in view.mismatched.items()
    ]
    notes += [f"{spell(name)} has too many combinations of parents to compare" for name in too_wide]
    nodes = (*view.mismatched, *too_wide)
    message = f"{_listed(nodes)} could not be held against `{source}`"
    return [untested.finding(place, message, source, nodes, notes[:_SHOWN])] if nodes else []


def _spell_cell(network: Network, conditional: Conditional, config: int, state: int) -> str:
    return wording.probability(network, conditional.node.name, state, conditional.given, conditional.configs[config])


def _listed(names: Sequence[str]) -> str:
    return listed(map(spell, names))


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None
