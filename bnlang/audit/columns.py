"""Whether a misread column explains the symptoms around it better than new links and numbers do."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations

from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding
from bnlang.audit.misclassification import FAR_OFF, MisclassificationModel, marginal
from bnlang.audit.rules import disputed_group, disputed_node
from bnlang.audit.symptoms import Symptom
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Node
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.sources.memo import remembered
from bnlang.sources.patterns import Patterns
from bnlang.stats.confusion import Confusion
from bnlang.stats.roughness import GROSS, fit_level
from bnlang.stats.thresholds import COLUMN_DOUBT
from bnlang.structure.best import Best
from bnlang.structure.scores import Scores
from bnlang.structure.search import Graph, ancestors

_SAMPLE = 20_000  # patterns that are enough to see whether a confusion matrix could win
_FEWEST = 10  # misread cases: fewer are better cited by their lines
_PLAIN_GAIN = 30.0  # in ln odds, by choice: several times what any other column must win by
_MOST_PAIRS = 4  # of columns that are tried together, by choice
_MOST_ENTRIES = 2**23
_MOST_CONFIGURATIONS = 256  # of the members of a group that are hidden together


def plainly_misread(copy: WorkingCopy, scores: Scores) -> Iterator[Dispute]:
    """The columns whose one matrix mends several tables, which no link could do; or else two that share a table.

    They are settled before the search, which would take long to patch each with links.
    """
    expert = copy.expert
    far_off, held = _far_off(scores, 0)
    if scores.roughness.level:
        far_off, held = _far_off(scores, _level_beside(scores, [name for name, _ in held.most_common(2)]))
    suspects = {name for name, count in held.items() if count > 1}.difference(*expert.groups.values())
    pairs = {pair for family in far_off for pair in combinations(sorted(suspects.intersection(family)), 2)}
    pairs = {pair for pair in pairs if math.prod(expert.shape(pair)) <= _MOST_CONFIGURATIONS}
    likeliest = sorted(pairs, key=lambda pair: (-held[pair[0]] - held[pair[1]], pair))[:_MOST_PAIRS]
    taken: set[str] = set()
    for tried in ([(name,) for name in sorted(suspects)], likeliest):
        fits = {} if taken else {names: _mended(copy, scores, names) for names in tried}
        for names, (gain, confusions) in sorted(fits.items(), key=lambda each: -each[1][0]):
            if confusions and taken.isdisjoint(_holders(scores, names)):
                yield from (_dispute(copy, *each, gain / len(names)) for each in zip(names, confusions, strict=True))
            taken.update(_holders(scores, names) if confusions else ())


def _far_off(scores: Scores, level: int) -> tuple[list[tuple[str, ...]], Counter[str]]:
    """The families whose tables are far off for this level of roughness, and how many of them hold each column."""
    families = [scores.expert[name].family for name, table in scores.tables.items() if table.excess(level) > FAR_OFF]
    return families, Counter(chain.from_iterable(families))


def misread(copy: WorkingCopy, best: Best, symptoms: Sequence[Symptom]) -> Iterator[Dispute]:
    """The columns and groups that win over the search's own explanation. `gain` is by how much."""
    shown = Counter(name for symptom in symptoms for name in symptom.family if _is_stated(best.scores, name))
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


def partly_counted(copy: WorkingCopy, child: str) -> Iterator[str]:
    """The columns of a family that counts alone cannot judge."""
    for name in copy.network[child].family:
        around = copy.inferred.intersection((name, *copy.network.children[name]))
        if name in copy.bit and not copy.searched.issuperset(around):
            yield name


def by_inference(copy: WorkingCopy, name: str, child: str, gain: float) -> Iterator[Dispute]:
    """Such a column of a disputed family, if it explains more than `gain`."""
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


def _holders(scores: Scores, names: Collection[str]) -> list[str]:
    """The nodes whose families hold one of these columns, and can be scored."""
    children = scores.expert.children
    return sorted({child for name in names for child in (name, *children[name])} & scores.free)


def _is_stated(scores: Scores, name: str) -> bool:
    """Whether the expert has numbers about a column. Tables from the cases have taken in its errors."""
    return name in scores.columns and not scores.tables.keys().isdisjoint(_holders(scores, (name,)))


def _level_beside(scores: Scores, names: Collection[str]) -> int:
    """The roughness of the other tables. In a small net, one bad column makes most of them look rough."""
    holders = _holders(scores, names)
    return fit_level([table for name, table in scores.tables.items() if name not in holders]).level


def _stands_out(best: Best, name: str) -> bool:
    """In a rough net every family has symptoms. A column is tried where there are more than roughness gives."""
    if not (level := best.scores.roughness.level and _level_beside(best.scores, (name,))):
        return True
    tables = (best.scores.tables.get(holder) for holder in _holders(best.scores, (name,)))
    return sum(each.excess(level) for each in tables if each) > COLUMN_DOUBT or _restored(best, (name,)) != best.graph


def _restored(best: Best, names: Collection[str]) -> Graph:
    """The best graph without the edits that these columns could make needless: those in their Markov blanket."""
    expert, holders = best.search.expert, _holders(best.scores, names)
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
    families = tuple(expert[name] for name in _holders(best.scores, names))
    if not any(node.parents for node in families) or any(len(member.states) < 2 for member in members):
        return None
    level, links = _level_beside(best.scores, names), max(best.search.gain(best.graph, graph), 0)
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
    return (margin + links, damaged) if margin > 0 and is_plain and sum(errors) >= _FEWEST else None


def _patterns(source: CaseSource, members: Sequence[Node], families: Sequence[Node], limit: int) -> Patterns:
    names = [member.name for member in members]
    columns = tuple(sorted({*names, *(name for node in families for name in node.family)}))
    return source.patterns(
        columns, min(limit, max(_MOST_ENTRIES // (math.prod(source.shape(names)) * len(families)), 1000))
    )


def _mended(copy: WorkingCopy, scores: Scores, names: Sequence[str]) -> tuple[float, list[Confusion]]:
    members, families = (tuple(map(copy.expert.__getitem__, each)) for each in (names, _holders(scores, names)))
    level = _level_beside(scores, names)
    return _mend(scores.source, members, families, level, copy.expert.tolerance, progress=copy.progress)


@remembered
def _mend(
    source: CaseSource,
    members: tuple[Node, ...],
    families: tuple[Node, ...],
    level: int,
    tolerance: float,
    *,
    progress: Progress,
) -> tuple[float, list[Confusion]]:
    """Decided on a sample, whose gains are then scaled to all cases."""
    progress("looking for a common cause", 0.5)
    cases = _patterns(source, members, families, _SAMPLE)
    gain, found = MisclassificationModel(members, families, level, tolerance, cases).mend()
    scaled = [each._replace(gain=each.gain / cases.share, cut_gain=each.cut_gain / cases.share) for each in found]
    return gain / cases.share, scaled if gain > _PLAIN_GAIN else []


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
    total = source.family(members[0].name, ())[1].sum()

    def explain(cases: Patterns) -> tuple[float, list[Confusion]]:
        scaled = replace(cases, weights=cases.weights * total / cases.weights.sum())
        return MisclassificationModel(members, families, level, tolerance, scaled).explain(rival / 2)

    gain, confusions = explain(sample := _patterns(source, members, families, _SAMPLE))
    # A sample's gain is too rough to decide a close call.
    is_close = sample.share < 1 and rival / 2 < gain < 2 * rival + 50 / sample.share
    if is_close and (more := _patterns(source, members, families, _MOST_ENTRIES)) is not sample:
        return explain(more)
    return gain, confusions
