"""The numbers behind a finding, the expert's beside the source's, as panels to plot."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bnlang.audit.finding import Finding
from bnlang.audit.movement import Moves
from bnlang.audit.rules import rule
from bnlang.inference import TooWideError, engine_of
from bnlang.model import Distribution, Floats, Ints, Link, Network, Node, Place, Query, Term
from bnlang.model.tables import configurations
from bnlang.report.plots import Bar, Panel
from bnlang.report.wording import holds, row_condition
from bnlang.scoring.estimate import Estimate
from bnlang.scoring.expansion import Asked
from bnlang.sources.source import Estimates, Source
from bnlang.wording import percent, plural

FEW_CASES = 10
MOST_PANELS = 4
MOST_MEMBERS = 8  # of a group
MOST_STATES = 5
MOST_CONFIGURATIONS = 2**18


def behind(finding: Finding, network: Network, source: Source) -> list[Panel]:
    """Where the two sides are furthest apart."""
    if (plotted := rule(finding.rule).plotted(finding)) is not None:
        places = list(dict.fromkeys(plotted))[:MOST_PANELS]
        return [panel for place in places for panel in _place(network, source, place)]
    if rule(finding.rule).marks == "link":
        return _link(network, source, Link(*finding.nodes), finding.repair[0] if finding.repair else None)
    if finding.rows:
        node = network[finding.nodes[0]]
        said = source.rows(network, node.name) or _best_fit(finding.repair[0].distribution.rows)
        return _rows(network, source, node, said, finding.rows[:MOST_PANELS])
    members = [list(_node(network, source, network[name])) for name in finding.nodes[:MOST_MEMBERS]]
    return members[0] if len(members) == 1 else [panels[-1] for panels in members if panels]


def moved_questions(moved: Moves, listed: Sequence[Asked]) -> list[tuple[Query, float, float]]:
    """For each written query that visibly moves, its answer that moves most, before and after. The largest first."""
    sizes = {query: round(abs(new - old), 9) for query, (old, new) in moved.items() if percent(old) != percent(new)}
    worst = (
        max(filter(sizes.__contains__, asked.expansion.shares), key=sizes.__getitem__, default=None) for asked in listed
    )
    shown = dict.fromkeys(query for query in worst if query and sizes[query] >= min(0.005, moved[query][0] / 10))
    return [(query, *moved[query]) for query in sorted(shown, key=lambda query: -sizes[query])]


def rare_rows(network: Network, source: Source) -> dict[str, dict[int, int]]:
    """By node, the written rows that few cases speak of, with their counts. Rows that cannot apply are left out."""
    rare = {}
    for node in network.nodes.values():
        said = source.rows(network, node.name)
        if said and said.counted and said.size.min() < FEW_CASES:
            table = node.distribution
            try:
                chances = engine_of(network).posterior(node.parents, {}) if node.parents else np.ones(1)
            except TooWideError:
                chances = np.ones(table.parent_shape)
            shares = np.bincount(table.assignment.ravel(), chances.ravel(), len(table.rows))
            rows = [row for row in _largest(shares, len(shares)) if shares[row] and said.size[row] < FEW_CASES]
            if rows:
                rare[node.name] = {row: int(said.size[row]) for row in rows}
    return dict(sorted(rare.items(), key=lambda entry: -len(entry[1])))


def _place(network: Network, source: Source, place: Place) -> list[Panel]:
    node = network[place.name]
    if place.kind == "parent":
        link = Link(str(place.item), node.name)
        return [] if link.parent in network.descendants([node.name]) else _link(network, source, link, None)
    if place.kind in ("row", "number") and (said := source.rows(network, node.name)):
        return _rows(network, source, node, said, [int(place.item or 0)])
    return list(_node(network, source, node))[:1]


def _node(network: Network, source: Source, node: Node) -> Iterable[Panel]:
    """Its overall shares, which a swap of labels may leave alone, and its row that is most amiss."""
    if said := source.marginal(network, node.name):
        stated = engine_of(network).posterior([node.name], {})
        yield Panel("In all cases", _outcomes(source, node, stated, math.inf, said, 0))
    if node.parents and (said := source.rows(network, node.name)):
        yield from _rows(network, source, node, said, _largest(_gaps(node.distribution.rows, said).sum(axis=1), 1))


def _rows(network: Network, source: Source, node: Node, said: Estimates, rows: Iterable[int]) -> list[Panel]:
    table, panels = node.distribution, []
    for row in rows:
        stated, ess, shown = table.rows[row], float(table.ess[row]), said
        if table.odds_ratio(row, stated) is not None:
            stated, ess, shown = table.alone(row, stated), math.inf, _at_base_rate(table, row, said)
        panels.append(Panel(row_condition(network, node, row), _outcomes(source, node, stated, ess, shown, row)))
    return panels


def _at_base_rate(table: Distribution, row: int, said: Estimates) -> Estimates:
    """A source's odds ratio and its interval, as the chances that they give with the net's own base."""
    shares = [part[row, 0] for part in (said.probability, said.low, said.high)]
    chances = np.array([table.alone(row, np.array([share, 1 - share])) for share in shares])
    probability, low, high = (
        np.broadcast_to(each, said.low.shape) for each in (chances[0], chances.min(0), chances.max(0))
    )
    return replace(said, probability=probability, low=low, high=high)


def _outcomes(
    source: Source, node: Node, stated: Floats, ess: float, said: Estimates, row: int
) -> list[tuple[str, list[Bar]]]:
    states = [0] if len(stated) == 2 else sorted(_largest(np.abs(stated - said.probability[row]), MOST_STATES))
    return [
        (f"{node.name} is {node.states[state]}", [_stated(stated[state], ess), *_said(source, said, row, state)])
        for state in states
    ]


def _link(network: Network, source: Source, link: Link, repair: Node | None) -> list[Panel]:
    """One state of the child as the parent varies, with the other parents held fixed."""
    parent, child = network[link.parent], network[link.child]
    others = [name for name in child.parents if name != parent.name]
    parents = [*others, parent.name]
    if math.prod(network.shape(parents)) > MOST_CONFIGURATIONS:
        return []
    configs = configurations(network.shape(parents))

    def table(node: Node) -> Floats:
        return node.distribution.probabilities(configs[:, [parents.index(name) for name in node.parents]])

    fitted = source.fitted(network, child.name, parents)
    said = (fitted and source.rows(network.with_nodes(fitted), child.name)) or (repair and _best_fit(table(repair)))
    if not said:
        return []
    stated = table(child)
    gaps = _gaps(stated, said).reshape(-1, len(parent.states), len(child.states))
    state = int(gaps.sum(axis=(0, 1)).round(6).argmax())
    panels = []
    for stratum in _largest(gaps[..., state].sum(axis=1), MOST_PANELS if len(parent.states) == 2 else MOST_PANELS // 2):
        first = stratum * len(parent.states)
        outcomes = [
            (f"if {parent.name} is {parent.states[value]}", [_stated(stated[first + value, state]), *bars])
            for value in sorted(_largest(gaps[stratum, :, state], MOST_STATES))
            if (bars := _said(source, said, first + value, state))
        ]
        condition = holds(network, map(Term, others, configs[first].tolist()))
        if outcomes:
            heading = f"How often {child.name} is {child.states[state]}{condition and f', when {condition}'}"
            panels.append(Panel(heading, outcomes))
    return panels


def _stated(value: float, ess: float = math.inf) -> Bar:
    return Bar("the net", "expert", value, *Estimate(value, value * (1 - value) / (ess + 1)).interval())


def _said(source: Source, said: Estimates, row: int, state: int) -> list[Bar]:
    """No bar if the source says nothing here."""
    value, low, high = (float(part[row, state]) for part in (said.probability, said.low, said.high))
    remark = plural(round(said.size[row]), "case") if said.counted else ""
    if math.isnan(said.size[row]):
        remark = "inferred, with an unknown margin"
    return [] if math.isnan(value) else [Bar(source.name, "source", value, low, high, remark)]


def _best_fit(rows: Floats) -> Estimates:
    """The audit's repair, for a family that the source does not record whole and so gives no interval for."""
    return Estimates(rows, rows, rows, np.full(len(rows), math.nan), counted=False)


def _gaps(stated: Floats, said: Estimates) -> Floats:
    """Each difference, measured by the width of the source's interval."""
    gaps: Floats = np.nan_to_num((stated - said.probability) / (said.high - said.low + 0.01)) ** 2
    return gaps


def _largest(scores: Floats | Ints, count: int) -> Sequence[int]:
    order: Ints = np.argsort(-scores, kind="stable")
    return [int(index) for index in order[:count]]
