"""From a net and its cases to the best graph, and the edits to it that are sure enough to be named."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from bnlang.model import Network, Node
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.stats.rows import posterior_mean
from bnlang.structure.scores import Scores
from bnlang.structure.search import Edit, Graph, Search, Support, Tests, ancestors, edited, undone
from bnlang.structure.tables import posterior

_PLAIN = 4  # times the least margin: an edit that gains this much is named even if another would do as well
_UNTESTED = 5.0  # more margin for an edit that no test shows, where numbers are good and so, mostly, are links
_FAINT_CLAIM, _PLAIN_CLAIM = 10, 60  # as χ²: the cases would show such an effect more often than not; and always
_FIRST_ESS = 20.0  # the most that the expert's rows count for in the first imputation


class Leads(NamedTuple):
    """What the tests and the expert's `accept` lines tell the search."""

    near: Collection[str]  # where it starts, unless the numbers are rough
    accepted: Collection[Edit] = ()  # made first, if they gain
    settled: Collection[frozenset[str]] = ()  # pairs that stay as the expert has them
    tests: Tests | None = None


@dataclass(frozen=True)
class Best:
    search: Search
    graph: Graph
    edits: Mapping[Edit, Support]
    further: tuple[Edit, ...]  # likelier than not, but too unsure to be named, and so not in the graph
    observed: CaseSource

    @property
    def scores(self) -> Scores:
        return self.search.scores


def first_scores(expert: Network, source: CaseSource, columns: Collection[str], progress: Progress) -> Scores:
    """Of the families among the `columns`, on cases whose empty cells are drawn along the expert's links."""
    source = source.on_one_scale()
    if source.complete.issuperset(columns) and source.cases.in_memory:
        return Scores(expert, source, columns)
    scores = _completed(expert, source, columns, _first_guess(expert, source), progress)
    # Cells that are empty selectively were drawn from the expert's numbers alone, which may be off.
    for _ in range(2 if source.missingness_predictors else 0):
        scores = _completed(expert, source, columns, _fitted(scores, {}), progress)
    return scores


def best_net(scores: Scores, source: CaseSource, leads: Leads, alpha: float, progress: Progress) -> Best:
    """`scores` are the `first_scores` of the `source`."""
    source, (near, accepted, settled, tests) = source.on_one_scale(), leads

    def started(scores: Scores, start: Graph | None = None) -> tuple[Search, Graph, Collection[str]]:
        search = Search(scores, tests, -math.log(alpha), lambda: progress("searching", 0.5))
        search.fixed.update(settled)
        graph = start or search.expert
        for edit in accepted:
            graph = _with_accepted(search, graph, edit)
        changed = (name for name in graph if graph[name] != search.expert[name])
        return search, graph, scores.free if scores.roughness.level else {*near, *changed}

    search, graph, active = started(scores)
    # The first imputation knows nothing of the new links, and so weakens them.
    if scores.source is not source and (graph := search.climb(graph, active)) != search.expert:
        fitted = _fitted(scores, _trusted(search, source, graph))
        if (again := _completed(scores.expert, source, scores.columns, fitted, progress)).columns == scores.columns:
            search, graph, active = started(again, graph)
    graph, supports = search.run(graph, active)

    supports = {edit: _after(search, graph, edit, each) for edit, each in supports.items()}
    further = []
    # The weakest edit goes first, since those that leaned on it may then be weak too.
    while weak := [
        (support.gain, edit)
        for edit, support in supports.items()
        if edit not in accepted and not _is_sure(search, source, graph, edit, support) and _can_undo(graph, edit)
    ]:
        graph = undone(graph, weakest := min(weak)[1])
        if not (
            weakest.kind == "remove"
            and tests
            and tests.supports(*weakest.link, graph[weakest.child] - {weakest.parent})
        ):
            further.append(weakest)
        supports = {edit: _after(search, graph, edit, each) for edit, each in supports.items() if edit != weakest}
    return Best(search, graph, supports, tuple(further), source)


def _trusted(search: Search, source: CaseSource, graph: Graph) -> Graph:
    """Where cells are empty selectively, drawing them without one link makes weaker ones appear.

    Drawing them again with those would confirm them, so a link beside one that is three times as strong is left out.
    """
    gains = {edit: search.gain(graph, undone(graph, edit)) for edit in search.edits(graph) if edit.kind == "add"}
    weak = (
        edit
        for edit, gain in gains.items()
        if not source.missingness_predictors.keys().isdisjoint(edit.link)
        and any(more > 3 * gain and not set(other.link).isdisjoint(edit.link) for other, more in gains.items())
    )
    return edited(graph, weak)


def _with_accepted(search: Search, graph: Graph, edit: Edit) -> Graph:
    kind, parent, child = edit
    if not search.scores.columns.issuperset(edit.link) or child not in search.scores.free:
        return graph
    if edit in search.edits(graph):
        edited: Graph | None = graph
    elif kind == "remove":
        edited = {**graph, child: graph[child] - {parent}}
    else:
        edited = search.with_link(graph, *(edit.link if kind == "add" else edit.link[::-1]))
    if edited is None or search.gain(edited, undone(edited, edit)) <= 0 or search.gain(edited, graph) < 0:
        return graph
    search.fixed.add(frozenset(edit.link))
    return edited


def _after(search: Search, graph: Graph, edit: Edit, support: Support) -> Support:
    gain = search.gain(graph, undone(graph, edit)) if _can_undo(graph, edit) else support.margin
    return replace(support, gain=gain, margin=min(support.margin, gain))


def _can_undo(graph: Graph, edit: Edit) -> bool:
    """A link that is gone may have made room for another, with which it would close a cycle."""
    return edit.kind == "add" or edit.child not in ancestors(undone(graph, edit), edit.child)


def _is_sure(search: Search, source: CaseSource, graph: Graph, edit: Edit, support: Support) -> bool:
    """Odds of 1 to `alpha`. Imputed cells agree with the graph that they came from, so their share is taken off."""
    (kind, parent, child), tests, is_rough = edit, search.tests, bool(search.scores.roughness.level)
    if kind == "add" and tests and not tests.withstands(parent, child, graph[child]):
        return False
    least = search.least + _UNTESTED * (not is_rough) - (kind == "remove")  # its prior has had its say already
    family = sorted({parent, *graph[child]})
    recorded = 1.0
    if not source.complete.issuperset((child, *family)):
        recorded = source.family(child, family)[1].sum() / source.family(child, ())[1].sum()
    doubt = (1 / max(recorded, 0.2) - 1) * (least + search.naming * (kind == "add"))
    is_sure = support.margin >= least + doubt or (
        support.gain >= _PLAIN * search.least + doubt and bool(support.rivals)
    )
    if tests and kind == "reverse" and search.scores.expert[child].table_from is not None:
        # Without numbers only an independence can tell the direction, and the score alone also heeds sparse tables.
        before = undone(graph, edit)
        implied = ((other, far) for near, far in (edit.link, edit.link[::-1]) for other in before[near] - before[far])
        return is_sure and any(tests.shows(other, far, before[far] | {other}) for other, far in implied if other != far)
    if not tests or kind == "reverse":
        return is_sure
    if kind == "add":
        return is_sure or any(
            tests.shows(one, other, graph[other] | {one}) for one, other in (edit.link, edit.link[::-1])
        )
    if not is_rough:
        return is_sure or tests.refutes(parent, child)
    # Rough rows claim effects by their errors alone, so only what they claim in common is taken for the link's.
    claimed = tests.claimed(parent, child)
    return not tests.supports(parent, child, graph[child]) and claimed > (_FAINT_CLAIM if is_sure else _PLAIN_CLAIM)


def _first_guess(expert: Network, source: CaseSource) -> Network:
    nodes: list[Node] = []
    for name, node in expert.nodes.items():
        if source.can_count(expert, name, node.parents):
            table = node.distribution
            counts = table.row_counts(*source.family(name, node.parents))
            rows = posterior_mean(counts, table.rows, table.ess.clip(max=_FIRST_ESS))
            nodes.append(replace(node, distribution=replace(table, rows=rows)))
    return expert.with_nodes(*nodes)


def _fitted(scores: Scores, graph: Graph) -> Network:
    expert = scores.expert
    return expert.with_nodes(*(posterior(scores, name, graph.get(name, expert[name].parents)) for name in scores.free))


def _completed(
    expert: Network, source: CaseSource, columns: Collection[str], net: Network, progress: Progress
) -> Scores:
    from bnlang.sources.incomplete.imputation import imputed

    cases = imputed(source, net, frozenset(columns), progress=progress)
    return Scores(expert, cases, cases.complete.intersection(columns))
