"""One unrecorded cause in place of several new links (Elidan, Lotner, Friedman and Koller, 2000).

The cause has two states and scales each member's odds, as a new parent does in the family score. It pays what a link
pays for each member, so it wins only where the members depend on each other in more ways than a tree of links has.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from bnlang.model import Floats, Ints, Link
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.em import Tables, maximise
from bnlang.stats.rows import distinct, normalised
from bnlang.stats.thresholds import DECISIVE
from bnlang.structure.family import Family, FamilyScores
from bnlang.structure.search import Edit, Graph, Search, ancestors

_MOST_MEMBERS = 12  # by choice, to bound the search
_HOPELESS = 3  # times the price of a link: a true cause's first three members lose less, by simulation
_CASES_PER_UNIT = 8  # by choice: in the BIC penalty, these tell as much of a hidden cause as one does of a parent


class Latent(NamedTuple):
    members: tuple[str, ...]
    edits: tuple[Edit, ...]  # the new links that it makes needless
    gain: float = 0.0  # over the graph without those links
    margin: float = 0.0  # over the graph with them
    share: float = 0.5  # of the cases in its rarer state


def latents(search: Search, graph: Graph) -> Iterator[Latent]:
    """Each starts from a node's new links, and gains or loses the member that helps most, for as long as one helps."""
    added = [edit for edit in search.edits(graph) if edit.kind == "add"]
    neighbours = _unexplained(search, graph, added)
    seeds = {name for edit in added for name in edit.link}
    taken: set[str] = set()
    judged = cache(lambda members: _judged(search, graph, added, members))
    for name in sorted(seeds & neighbours.keys(), key=lambda name: (-len(neighbours[name]), name)):
        near = neighbours[name] - taken
        triangles = [
            frozenset({name, first, second}) for first in sorted(near) for second in sorted(near & neighbours[first])
        ]
        if name in taken or not (best := max(map(judged, triangles), key=lambda each: each.margin, default=None)):
            continue
        while best.margin > -_HOPELESS * search.naming:
            members = frozenset(best.members)
            shared = Counter(other for member in members for other in neighbours[member])
            near = {other for other, count in shared.items() if count > 1} - taken
            others = (members ^ {other} for other in sorted(near | members))
            options = [judged(each) for each in others if 3 <= len(each) <= _MOST_MEMBERS]
            if (better := max(options, key=lambda each: each.margin, default=best)).margin <= best.margin:
                break
            best = better
        if best.margin > DECISIVE and taken.isdisjoint(best.members):
            taken.update(best.members)
            yield best


def _unexplained(search: Search, graph: Graph, added: list[Edit]) -> dict[str, set[str]]:
    """The pairs that depend on each other beyond the expert's links: by a new link, or too weakly for one."""
    pairs = [edit.link for edit in added]
    linked = {name for link in pairs for name in link} & search.scores.free
    near = linked.union(*(search.scores.candidates(name, graph[name]) for name in linked)) & search.scores.free
    for child in sorted(near):
        for parents in {graph[child], graph[child] & search.expert[child]}:
            others = search.scores.candidates(child, parents)
            pairs += [Link(other, child) for other in others if child not in ancestors(search.expert, other)]
    neighbours: dict[str, set[str]] = {}
    for parent, child in pairs:
        if {parent, child} <= search.scores.free and parent not in search.expert[child]:
            neighbours.setdefault(parent, set()).add(child)
            neighbours.setdefault(child, set()).add(parent)
    return neighbours


def _judged(search: Search, graph: Graph, added: list[Edit], members: frozenset[str]) -> Latent:
    """Given a member, its neighbours tell about the cause, so links from them to other members are explained too."""
    names = tuple(sorted(members))
    expert = search.scores.expert
    around = members.union(*({*expert[name].parents, *expert.children[name]} for name in names))
    edits = tuple(edit for edit in added if edit.child in members and edit.parent in around)
    base = {**graph, **{name: graph[name] - {edit.parent for edit in edits if edit.child == name} for name in names}}
    # Between linked nodes the link's own table would take up the cause, which could then stand for either of them.
    if len(edits) < max(len(names) - 3, 1) or any(search.expert[name] & members for name in names):
        return Latent(names, edits, margin=-math.inf)
    if any(expert.allows(*edit.link) != expert.allows(*edit.link[::-1]) for edit in edits if edit.parent in members):
        return Latent(names, edits, margin=-math.inf)  # the expert has said which of the two would be the cause
    rival = search.gain(graph, base)
    scores, cases = search.scores, search.scores.cases()
    likelihood, share = _fit(scores.source, tuple(scores.family(n, scores.parents(n, base[n])) for n in names))
    numbers = sum(len(search.scores.expert[name].states) - 1 for name in names)
    penalty = numbers * math.log1p(cases / _CASES_PER_UNIT) / 2
    gain = likelihood - len(names) * search.naming - penalty - math.log(cases) / 2
    return Latent(names, edits, gain, gain - rival, share)


@remembered
def _fit(source: CaseSource, families: tuple[Family, ...]) -> tuple[float, float]:
    """By EM: the log-likelihood that the cause adds, and the share of its rarer state.

    Each member keeps its rows on average over the cause, so the gain is that of their dependence alone.
    """
    cases = source.patterns(tuple(sorted({name for each in families for name in (each.base.node.name, *each.parents)})))
    weights = cases.weights * source.family(cases.nodes[0], ())[1].sum() / cases.weights.sum()
    fits = [_rows(source, family) for family in families]
    # All members' rows stand in one table, whose states are padded with zeros.
    owner = np.arange(len(fits)).repeat([len(each) for _, each in fits])
    width, starts = max(each.shape[1] for _, each in fits), np.flatnonzero(np.diff(owner, prepend=-1))
    means = np.zeros((len(owner), width))
    rows, states = np.empty((2, len(fits), len(cases)), np.intp)
    for index, (family, (configs, mean)) in enumerate(zip(families, fits, strict=True)):
        means[owner == index, : mean.shape[1]] = mean
        own = cases.codes[:, list(map(cases.nodes.index, family.parents))]
        rows[index] = starts[index] + distinct(np.vstack([configs, own]))[1][len(configs) :]
        states[index] = cases.column(family.base.node.name)
    cells = rows * width + states
    baseline = float(np.log(means.take(cells)).sum(0) @ weights)

    def step(tables: Tables) -> tuple[float, Tables]:
        prior, offsets, tilts = tables
        given = normalised(offsets * tilts.take(owner, axis=1))
        joint = prior[:, None] * given.reshape(2, -1).take(cells, axis=1).prod(1)
        total = joint.sum(0) + 1e-300
        posterior = joint * (weights / total)
        counts = np.array([np.bincount(cells.ravel(), np.tile(each, len(fits)), means.size) for each in posterior])
        counts = counts.reshape(given.shape)
        sizes = np.einsum("hrs->hr", counts)
        seen, expected = (np.add.reduceat(each, starts, axis=1) + 1 for each in (counts, given * sizes[..., None]))
        tilts = normalised(tilts * seen / expected)
        mixed = np.einsum("rh,hrs->rs", normalised(sizes.T + prior), normalised(offsets * tilts.take(owner, axis=1)))
        learned = [normalised(posterior.sum(1)), normalised(offsets * means / (mixed + 1e-300)), tilts]
        return float(weights @ np.log(total)) - baseline, learned

    tilts = _leading_tilts(np.eye(width)[states.T] - means[rows.T], weights) * (means[starts] > 0)
    gain, tables = maximise(step, [np.full(2, 0.5), means, normalised(tilts)], rounds=12, precision=0.5)
    return gain, float(tables[0].min())


@remembered
def _rows(source: CaseSource, family: Family) -> tuple[Ints, Floats]:
    """The configurations that occur, and their posterior means."""
    counted = source.family(family.base.node.name, family.parents)
    return counted[0], FamilyScores(source, [family], [counted]).means()


def _leading_tilts(residuals: Floats, weights: Floats) -> Floats:
    """Where EM starts: the first principal component of (cases, members, states), less each member's own variance."""
    flat, owner = residuals.reshape(len(weights), -1), np.arange(residuals.shape[1]).repeat(residuals.shape[2])
    leading = np.linalg.eigh((flat.T * weights) @ flat * (owner[:, None] != owner))[1][:, -1]
    tilt: Floats = np.exp(leading.reshape(residuals.shape[1:]) / (2 * np.abs(leading).max()))
    return np.stack([tilt, 1 / tilt])
