"""Wrong rows and superfluous links."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bnlang.audit.finding import Finding, Remark
from bnlang.audit.incomplete.common import MOST_TRIED, NOTE, Cluster, dispute_of, log_p_of
from bnlang.audit.rules import disputed_table, superfluous_link
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Distribution, Floats, Node
from bnlang.model.names import spell
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import with_parents
from bnlang.sources.impossible import incomplete_case
from bnlang.sources.incomplete.row_likelihood import RowLikelihood
from bnlang.stats.rows import bic_penalty, distinct, equivalence_margin, normalised, xlogy
from bnlang.wording import number


@dataclass(frozen=True)
class _FreedRows:
    distribution: Distribution
    rows: list[int]
    gain: float
    log_p: float


def _revise(cluster: Cluster, node: Node, likelihood: RowLikelihood, counts: Floats) -> _FreedRows | None:
    """Free the disputed rows one at a time: behind a hidden parent, one wrong row makes the others look wrong."""
    stated, current = node.distribution, likelihood.distribution
    numbers = len(node.states) - 1
    score, variance = likelihood.scores()
    surprise = np.maximum(
        (score**2 / (variance + 1e-9)).max(1) / 2,
        (xlogy(counts, normalised(counts)) - xlogy(counts, current.rows)).sum(1),
    )
    suspects = [row for row in np.argsort(-surprise).tolist() if surprise[row] > 2]
    freed: list[int] = []
    gain = log_p = 0.0
    while suspects:
        tests = []
        for row in suspects[: MOST_TRIED * 2]:
            best, fitted = likelihood.fit_row(current, row)
            theta, slack = stated.rows[row], equivalence_margin(stated.rows[row], cluster.tolerance)
            nearest = np.clip(fitted, theta - slack, theta + slack)
            ratio = best - likelihood.fit_row(current, row, nearest, stated.ess[row])[0]
            if log_p_of(ratio, numbers) <= cluster.levels.table:
                tests.append((best - likelihood.fit_row(current, row, theta, stated.ess[row])[0], ratio, row, fitted))
        if not tests:
            break
        row_gain, ratio, row, fitted = max(tests, key=lambda test: test[0])
        gain += row_gain - float(bic_penalty(counts[row].sum(), numbers)) - math.log(len(counts))
        log_p = min(log_p, log_p_of(ratio, numbers))
        current = _with_rows(current, [row], fitted)
        freed.append(row)
        suspects.remove(row)
    return _FreedRows(_with_rows(stated, freed, current.rows[freed]), freed, gain, log_p) if freed else None


def _with_rows(distribution: Distribution, which: list[int], numbers: Floats) -> Distribution:
    rows = distribution.rows.copy()
    rows[which] = numbers
    return replace(distribution, rows=rows)


def disputes(
    source: CaseSource, cluster: Cluster, name: str, likelihood: RowLikelihood, counts: Floats
) -> Iterator[Dispute]:
    """`counts` are the expected counts of the written rows."""
    node = cluster.network[name]
    if not (revision := _revise(cluster, node, likelihood, counts)):
        return
    stated, fitted = node.distribution.rows, revision.distribution.rows
    states = np.zeros(len(stated), int) if len(node.states) == 2 else np.abs(fitted - stated).argmax(1)
    forbidden = (stated == 0) & (counts > 0.5)
    states = np.where(forbidden.any(1), forbidden.argmax(1), states)
    labels = {
        row: f"about {number(fitted[row, states[row]], 2)} are {spell(node.states[states[row]])} {NOTE}, "
        f"against {number(stated[row, states[row]])}"
        for row in revision.rows
    }
    for row in revision.rows:
        if ratio := node.distribution.odds_ratio(row, fitted[row]):
            labels[row] = f"the odds ratio is about {ratio:.3g} {NOTE}, against {node.distribution.written(row)[0]:.3g}"
    expected = fitted * likelihood.effective_sizes()[:, None]

    def finding_on(rows: list[int]) -> Finding:
        repair = replace(node, distribution=_with_rows(cluster.expert[node.name].distribution, rows, fitted[rows]))
        shown = {row: labels[row] for row in rows}
        return disputed_table.counted(
            source, cluster.expert, repair, shown, int(states[rows[0]]), expected, revision.log_p
        )

    def free_row(row: int, copy: WorkingCopy) -> Finding:
        """An accepted row follows the cases from here on, and the other rows are still tested."""
        own = copy.network[name]
        table = _with_rows(own.distribution, [row], fitted[row])
        ess = np.where(np.arange(len(fitted)) == row, 1.0, table.ess)
        copy.network = copy.network.with_nodes(replace(own, distribution=replace(table, ess=ess)))
        return finding_on([row])

    finding = finding_on(revision.rows)
    if forbidden.any() and (case := incomplete_case(source, node)):
        remark = Remark("a case that this table forbids", line=source.cases.where(case))
        finding = replace(finding, related=(remark, *finding.related))
    yield (whole := dispute_of(cluster, revision.gain, finding))
    for row in revision.rows:
        yield replace(whole, resolve=partial(free_row, row), pattern=tuple(node.distribution.patterns[row].tolist()))
    if node.parents and not node.distribution.rows_combine:
        gain, parent, repair = _without_a_link(cluster, node, likelihood)
        if gain > revision.gain:
            notes = (f"{NOTE}, the cases fit better without the link than with its table",)
            finding = superfluous_link.finding(source.name, parent, repair, {"log_p": revision.log_p}, notes)
            yield dispute_of(cluster, gain, finding)


def _without_a_link(cluster: Cluster, node: Node, likelihood: RowLikelihood) -> tuple[float, str, Node]:
    """The gain of removing the parent whose stated influence does most harm, that parent, and the new node."""
    weights = likelihood.config_sizes().reshape(node.distribution.parent_shape)
    options = []
    for axis, parent in enumerate(node.parents):
        merged = with_parents(
            cluster.network, node, [other for other in node.parents if other != parent], weights + 1e-3
        )
        ratios = likelihood.ratios(with_parents(cluster.network, merged, node.parents).distribution)
        options.append((float(xlogy(likelihood.weights, ratios).sum()), axis, merged))
    _, axis, merged = max(options, key=lambda option: option[0])
    group = distinct(np.delete(likelihood.configs, axis, axis=1))[1]
    gain, rows = likelihood.fit_table(likelihood.weights, group)
    # Unless the cases also beat the stated influence with its odds shifted, they show wrong numbers and no more.
    if gain - likelihood.fit_tilt(likelihood.weights)[0] < -cluster.levels.superfluous:
        gain = -math.inf
    gain -= float(bic_penalty(weights.sum(axis), len(node.states) - 1).sum()) + math.log(len(node.parents))
    return gain, node.parents[axis], merged.with_table(rows=rows)
