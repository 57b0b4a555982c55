"""Whether a misread column explains the symptoms around it better than new links and numbers do."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding
from bnlang.audit.misclassification import MisclassificationModel, marginal, relabelling
from bnlang.audit.rules import disputed_group, disputed_node
from bnlang.audit.symptoms import Symptom
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Node
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.stats.confusion import Confusion
from bnlang.stats.roughness import GROSS, fit_level
from bnlang.stats.thresholds import COLUMN_DOUBT
from bnlang.structure.best import Best
from bnlang.structure.search import Graph, ancestors

_SAMPLE = 20_000  # patterns that are enough to see whether a confusion matrix could win
_FEWEST = 10  # misread cases: fewer are better cited by their lines
_SURE_SWAP = 30.0  # in ln odds, by choice: several times what any other column must win by
_MOST_ENTRIES = 2**23
_MOST_CONFIGURATIONS = 256  # of the members of a group that are hidden together


def misread(copy: WorkingCopy, best: Best, symptoms: Sequence[Symptom]) -> Iterator[Dispute]:
    """The columns and groups that win over the search's own explanation. `gain` is by how much."""
    shown = Counter(name for symptom in symptoms for name in symptom.family if _is_stated(best, name))
    suspects = [name for name in sorted(shown, key=lambda name: (-shown[name], name)) if _stands_out(best, name)]
    for name in suspects:
        is_accepted = covering(copy.expert, copy.source.name, disputed_node.NAME, (name,)) is not None
        if explained := _explained(copy, best, (name,), is_accepted):
            yield _dispute(copy, name, explained[1][name], explained[0])
    for group, members in copy.expert.groups.items():
        names = [name for name in suspects if name in members]
        while math.prod(copy.expert.shape(names)) > _MOST_CONFIGURATIONS:
            names.pop()
        is_one = partial(disputed_group.is_one_cause, copy.expert, group)
        if is_one(len(names)) and (explained := _explained(copy, best, tuple(names))) and is_one(len(explained[1])):
            found = disputed_group.misread_together(copy.expert, copy.source.name, group, explained[1])
            yield Dispute(found.rule, members, explained[0], (), partial(_resolve, found), group=group)


def beside_hidden(copy: WorkingCopy, gain: float, child: str) -> Iterator[Dispute]:
    """The columns of a disputed family that counts alone cannot judge, if they explain more than `gain`."""
    for name in copy.network[child].family:
        around = copy.inferred.intersection((name, *copy.network.children[name]))
        if name in copy.bit and not copy.searched.issuperset(around):
            from bnlang.audit.incomplete import columns

            if (found := columns.explain(copy, name, child)) and found.gain - found.penalty > gain:
                yield _dispute(copy, name, found, found.gain - found.penalty)


def _dispute(copy: WorkingCopy, name: str, confusion: Confusion, gain: float) -> Dispute:
    found = disputed_node.finding(copy.source.name, copy.expert[name], confusion)
    return Dispute(found.rule, (name,), gain, (), partial(_resolve, found))


def _resolve(found: Finding, copy: WorkingCopy) -> Finding:
    for name in found.misread:
        copy.distrust(name)
    return found


def _holders(best: Best, names: Collection[str]) -> list[str]:
    """The nodes whose families hold one of these columns, and can be scored."""
    children = best.scores.expert.children
    return sorted({child for name in names for child in (name, *children[name])} & best.scores.free)


def _is_stated(best: Best, name: str) -> bool:
    """Whether the expert has numbers about a column. Tables from the cases have taken in its errors."""
    return name in best.scores.columns and not best.scores.tables.keys().isdisjoint(_holders(best, (name,)))


def _level_beside(best: Best, names: Collection[str]) -> int:
    """The roughness of the other tables. In a small net, one bad column makes most of them look rough."""
    holders = _holders(best, names)
    return fit_level([table for name, table in best.scores.tables.items() if name not in holders]).level


def _stands_out(best: Best, name: str) -> bool:
    """In a rough net every family has symptoms. A column is tried where there are more than roughness gives."""
    if not (level := best.scores.roughness.level and _level_beside(best, (name,))):
        return True
    tables = [best.scores.tables[holder] for holder in _holders(best, (name,)) if holder in best.scores.tables]
    excess = sum(max(each.log_marginals.max() - each.log_marginals[level], each.surprise(level)) for each in tables)
    return excess > COLUMN_DOUBT or _restored(best, (name,)) != best.graph


def _restored(best: Best, names: Collection[str]) -> Graph:
    """The best graph without the edits that these columns could make needless: those in their Markov blanket."""
    expert, holders = best.search.expert, _holders(best, names)
    blanket = {*names, *holders}.union(*(expert[holder] for holder in holders))
    restored = {
        child: expert[child] if child in holders else best.graph[child] - blanket | expert[child] & blanket
        for child in blanket & best.scores.free
    }
    graph = {**best.graph, **restored}
    # A link that comes back may close a cycle with one that the search could add only because it was gone.
    while looped := [name for name in graph if graph[name] != expert[name] and name in ancestors(graph, name)]:
        graph |= {name: expert[name] for name in looped}
    return graph


def _explained(
    copy: WorkingCopy, best: Best, names: tuple[str, ...], is_accepted: bool = False
) -> tuple[float, Mapping[str, Confusion]] | None:
    """By how much these columns win as imperfect records, and the matrices of those that are. None if they lose."""
    scores, expert = best.scores, copy.expert
    graph, members = _restored(best, names), tuple(map(expert.__getitem__, names))
    families = tuple(expert[name] for name in _holders(best, names))
    if not any(node.parents for node in families) or any(len(member.states) < 2 for member in members):
        return None
    level, links = _level_beside(best, names), max(best.search.gain(best.graph, graph), 0)
    # What the expert has accepted need not win, but must not cover a link that it does little to explain.
    rival = links / 2 if is_accepted else links
    for node in () if is_accepted else families:  # the score knows of shared rows and of roughness here too
        plain = marginal(node, *scores.source.family(node.name, node.parents), level, expert.tolerance)
        rival += max(scores.score(node.name, node.parents) - plain, 0)
    gain, confusions = _fit(
        scores.source, members, families, level, expert.tolerance, round(rival), progress=copy.progress
    )
    margin = gain - rival - (COLUMN_DOUBT - math.log(GROSS)) * (not is_accepted)
    damaged = {name: each for name, each in zip(names, confusions, strict=True) if each.kind != "faithful"}
    # In one table alone, errors that leave most readings right are only other numbers. Where the expert invents links,
    # so is a column that follows none of its parents.
    kinds = ("relabelled",) if scores.roughness.level else ("relabelled", "unrelated")
    is_plain = len(families) > 1 or all(each.kind in kinds for each in confusions)
    errors = (scores.source.family(name, ())[1][0] @ (1 - each.matrix.diagonal()) for name, each in damaged.items())
    if margin > 0 and is_plain and sum(errors) >= _FEWEST:
        return margin + links, damaged
    if damaged and len(names) == 1 and len(families) > 1:
        # Swapped labels leave every link as it is, so a link that is really missing nearby is no rival of theirs.
        gain, labels = relabelling(scores.source, members[0], families, level, expert.tolerance)
        if gain > _SURE_SWAP:
            swap = replace(
                confusions[0], kind="relabelled", matrix=np.eye(len(labels))[labels], labels=labels, noise=0.0
            )
            return gain, {names[0]: swap}
    return None


@remembered
def _fit(
    source: CaseSource,
    members: tuple[Node, ...],
    families: tuple[Node, ...],
    level: int,
    tolerance: float,
    rival: int,
    *,
    progress: Progress,
) -> tuple[float, list[Confusion]]:
    progress("looking for a common cause", 0.5)
    names = [member.name for member in members]
    columns = tuple(sorted({*names, *(name for node in families for name in node.family)}))
    most = max(_MOST_ENTRIES // (math.prod(source.shape(names)) * len(families)), 1000)
    total = source.family(names[0], ())[1].sum()

    def explain(limit: int, worth: float) -> tuple[float, list[Confusion], float]:
        cases = source.patterns(columns, limit)
        scaled = replace(cases, weights=cases.weights * total / cases.weights.sum())
        return *MisclassificationModel(members, families, level, tolerance, scaled).explain(worth), cases.share

    gain, confusions, share = explain(min(_SAMPLE, most), rival / 2)
    # A sample's gain is too rough to decide a close call.
    if share < 1 and most > _SAMPLE and rival / 2 < gain < 2 * rival + 50 / share:
        gain, confusions, _ = explain(most, rival / 2)
    return gain, confusions
