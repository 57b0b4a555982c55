"""A node as the expert's numbers and the cases give it together: posterior means, in as few rows as serve."""

import math
from collections.abc import Collection
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bnlang.model import ANY, Distribution, Floats, Ints, Node, Table
from bnlang.model.tables import configurations
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import fit_rows
from bnlang.sources.provenance import THESE_CASES, inherited
from bnlang.stats.roughness import Scatter, firmness, level_prior
from bnlang.stats.rows import bic_penalty, equivalence_margin, normalised, pooled, xlogy
from bnlang.stats.thresholds import DECISIVE
from bnlang.structure.family import FamilyScores
from bnlang.structure.scores import Parents, Scores

_MOST_ROWS = 256  # a node whose rows combine stays so, rather than become a longer table
_WORTH_A_ROW = 1.5  # the log-likelihood that configurations must lose by sharing a row, before they get their own
_SLIGHT = 20  # by choice: a row that a new parent moves this many times less than the mean stays shared
_LEFT_ESS = 1.0  # the `ess` that is left of an exact row once the cases have moved it


def posterior(scores: Scores, child: str, names: Collection[str], split: Collection[int] = ()) -> Node:
    """The node with these parents. Its `ess` is not yet set. The written rows in `split` are shared no more."""
    parents = scores.parents(child, names)
    base, everyone = scores.written(child, parents.kept), (*parents.kept, *parents.added)
    table, shape = base.posterior, scores.expert.shape(everyone)
    if parents.added or table.shares_rows:
        if table.rows_combine:
            table = _with_causes(scores, child, parents, table)
        if not table.rows_combine or (math.prod(shape) <= _MOST_ROWS and _interact(scores, child, everyone, table)):
            table = _full(scores, child, parents, base.posterior, split)
    return replace(base.node, parents=everyone, distribution=table)


def _with_causes(scores: Scores, child: str, parents: Parents, table: Distribution) -> Distribution:
    """Each state of an added parent but the most harmless is a cause. These and the leak are fitted."""
    for count in range(1, len(parents.added) + 1):
        everyone = (*parents.kept, *parents.added[:count])
        (configs, counts), shape = scores.source.family(child, everyone), scores.expert.shape(everyone)
        excess = pooled(
            configs[:, -1], counts - table.probabilities(configs[:, :-1]) * counts.sum(1)[:, None], shape[-1]
        )
        harmless = int((excess[:, -1] / np.bincount(configs[:, -1], counts.sum(1), shape[-1]).clip(min=1)).argmax())
        causes = np.full((shape[-1] - 1, len(shape)), ANY)
        causes[:, -1] = np.delete(np.arange(shape[-1]), harmless)
        patterns = np.vstack([causes, np.c_[table.patterns, np.full(len(table.rows), ANY)]])
        rows = np.vstack([np.tile(table.no_effect, (len(causes), 1)), table.rows])
        wider = type(table)(
            shape, patterns, rows, np.r_[np.full(len(causes), table.ess.min(initial=np.inf)), table.ess]
        )
        if not table.is_linear:
            wider = _beside_new_causes(scores, scores.written(child, parents.kept).node, wider, configs, counts)
        table = fit_rows(wider, configs, counts, (patterns[:, : len(parents.kept)] == ANY).all(1))
    return table


def _beside_new_causes(scores: Scores, own: Node, wider: Distribution, configs: Ints, counts: Floats) -> Distribution:
    """The posterior of the expert's rows anew, since odds ratios look weaker while a cause is left out."""
    stated, first = own.distribution, len(wider.rows) - len(own.distribution.rows)
    seen = fit_rows(wider, configs, counts).equivalent_counts(configs, counts)
    scatter = Scatter(seen[first:], stated.rows, firmness(stated.ess, scores.expert.tolerance))
    return replace(
        wider, rows=np.vstack([wider.rows[:first], scatter.posterior(level_prior(scores.roughness.level))[0]])
    )


def _interact(scores: Scores, child: str, parents: tuple[str, ...], causes: Distribution) -> bool:
    """Whether a full table is decisively better than rows that combine."""
    configs, counts = scores.source.family(child, parents)
    base = scores.written(child, scores.parents(child, parents).kept)
    numbers = (len(causes.rows) - len(base.posterior.rows)) * (counts.shape[1] - 1)
    score = xlogy(counts, causes.probabilities(configs)).sum() + base.occam - bic_penalty(counts.sum(), numbers)
    return bool(scores.score(child, parents) > score + DECISIVE)


def _full(scores: Scores, child: str, parents: Parents, written: Distribution, split: Collection[int]) -> Distribution:
    """The configurations of a written row go on sharing it, unless the cases call for more rows."""
    everyone = (*parents.kept, *parents.added)
    shape = scores.expert.shape(everyone)
    configs, counts = configurations(shape), _dense(*scores.source.family(child, everyone), shape)
    rows = FamilyScores(scores.source, [scores.family(child, parents)], [(configs, counts)]).means()
    if written.rows_combine:
        return Table.from_dense(rows.reshape(*shape, -1))
    origin, cases = written.row_of(configs[:, : len(parents.kept)]), counts.sum(1, keepdims=True)
    shared = written.rows[origin]
    is_apart = (np.abs(rows - shared) > equivalence_margin(shared, scores.expert.tolerance)).any(1)
    loss = np.bincount(origin, is_apart * (cases * (xlogy(rows, rows) - xlogy(rows, shared))).sum(1), len(written.rows))
    # A new parent that moves every row a little has earned its place by their sum.
    is_split = loss > (_WORTH_A_ROW if not parents.added else min(_WORTH_A_ROW, loss.sum() / len(loss) / _SLIGHT))
    is_split[list(split)] = True
    if not (parents.added or is_split.any()):
        return written
    own, stays = is_split[origin], np.flatnonzero(np.bincount(origin[~is_split[origin]]))
    patterns = np.vstack([configs[own], np.c_[written.patterns[stays], np.full((len(stays), len(parents.added)), ANY)]])
    return Table(shape, patterns, np.vstack([rows[own], written.rows[stays]]), np.full(len(patterns), np.inf))


def _dense(configs: Ints, counts: Floats, shape: tuple[int, ...]) -> Floats:
    index = np.ravel_multi_index(tuple(configs.T), shape) if shape else np.zeros(len(configs), int)
    return pooled(index, counts, math.prod(shape))


def revised(
    scores: Scores,
    observed: CaseSource,
    child: str,
    names: Collection[str],
    worth: float,
    kept: Collection[int] = (),
    split: Collection[int] = (),
) -> Node:
    """The posterior, as it is to be written. A row that has learned is worth its cases more, and bears their mark.

    `worth` is the `ess` that the expert's rows turned out to have. If it is infinite, rows that stay within the
    tolerance are left as they are. So are the written rows in `kept`, unless the parents change. Those in `split`
    give way to a row for each of their configurations, since a test can see more than the score.
    """
    if scores.expert[child].table_from is not None:
        return posterior(scores, child, names)
    node = inherited(scores.expert, posterior(_unlearned(scores, child), child, names, split))
    table, stated = node.distribution, _stated(scores, node)
    # Imputed cells tell nothing new, so only the cases that record the whole family count towards the `ess`.
    cases = np.minimum(*(_cases(source, node) for source in (observed, scores.source)))
    is_seen = table.row_counts(*scores.source.family(child, node.parents)) >= 0.5
    rows = normalised(np.where((stated == 0) & ~is_seen, 0, table.rows))  # what is impossible stays so until it occurs
    is_near = (np.abs(rows - stated) <= equivalence_margin(stated, scores.expert.tolerance)).all(1)
    is_near &= ~_among(scores, node, split)
    is_own = node.parents == scores.expert[child].parents
    stays = is_near & math.isinf(worth) | (cases == 0) & (is_own | is_near) | is_own & _among(scores, node, kept)
    prior = np.minimum(table.ess, worth)
    prior[np.isinf(prior) | np.array([bool(marks) for marks in table.marks], bool)] = _LEFT_ESS
    marks = tuple(own if same else (THESE_CASES,) for own, same in zip(table.marks, stays, strict=True))
    ess = np.where(stays, np.minimum(table.ess, worth), (prior + cases).round(2))
    return node.with_table(rows=np.where(stays[:, None], stated, rows), ess=ess, blended=marks)


def _unlearned(scores: Scores, child: str) -> Scores:
    """A row that rests on cases counts for next to nothing, since they may be among these."""
    node = scores.expert[child]
    if not any(marks := [bool(each) for each in node.distribution.marks]):
        return scores
    weak = copy(scores)
    weak.expert = scores.expert.with_nodes(node.with_table(ess=np.where(marks, _LEFT_ESS, node.distribution.ess)))
    return weak


def _cases(source: CaseSource, node: Node) -> Floats:
    return np.asarray(node.distribution.equivalent_counts(*source.family(node.name, node.parents)).sum(1))


def _stated(scores: Scores, node: Node) -> Floats:
    """For each of the node's rows, the expert's numbers that it stands for. A new cause stands for no effect."""
    table, kept = node.distribution, scores.parents(node.name, node.parents).kept
    own = scores.written(node.name, kept).node.distribution
    if table.rows_combine:
        return np.vstack([np.tile(table.no_effect, (len(table.rows) - len(own.rows), 1)), own.rows])
    return own.probabilities(_examples(table)[:, : len(kept)])


def _examples(table: Distribution) -> Ints:
    """One configuration of each row of a table."""
    first = np.zeros(len(table.rows), int)
    first[table.assignment.ravel()] = np.arange(table.assignment.size)
    return np.array(np.unravel_index(first, table.parent_shape)).T if table.parent_shape else table.patterns


def _among(scores: Scores, node: Node, kept: Collection[int]) -> NDArray[np.bool_]:
    table, own = node.distribution, scores.expert[node.name].distribution
    if not kept or table.parent_shape != own.parent_shape:
        return np.zeros(len(table.rows), bool)
    return np.isin(np.arange(len(table.rows)) if table.rows_combine else own.row_of(_examples(table)), list(kept))
