"""Posterior means of all tables. Where cells are empty or rows combine, they are found together by EM."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from bnlang.learning.counts import Counts, Expected
from bnlang.model import Floats, Network, Node
from bnlang.progress import Progress
from bnlang.sources.incomplete.information import hidden_sizes
from bnlang.sources.incomplete.likelihood import FLOOR
from bnlang.sources.provenance import blended
from bnlang.stats.em import Tables, maximise
from bnlang.stats.roughness import Scatter, equivalent_sample_sizes, firmness, fit_level, level_prior
from bnlang.stats.rows import normalised, xlogy
from bnlang.stats.thresholds import START_SMOOTHING

# EM stops when a round gains less log-likelihood than this for each case, within these bounds for all of them. A gain
# below 1 is lost in the sampling error, but maximum likelihood is held to other tools' digits.
_PRECISION, _FINEST, _FINEST_ALONE, _COARSEST = 1e-5, 0.2, 0.01, 1.0
_MOST_ROUNDS, _TYPICAL_STEPS = 100, 20
_PRIOR_ROUNDS = 3  # of judging the rows' firmness and fitting, where counting alone would misjudge it
_LEAST_CASES, _LEAST_MOVE = 0.01, 1e-3  # a row with less of both stays as it is

ByNode = dict[str, Floats]

_LEAST_ESS = 0.5
_NO_ESS = 1e-9  # keeps a row that no case bears on


class _Meter:
    """Takes E-steps and shows their progress. Their number is not known beforehand, so the share only nears 1."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._steps, self._done = progress, 0, 0.0

    def expected(self, parts: Sequence[Counts], network: Network, *, with_information: bool = False) -> list[Expected]:
        self._tick(0.0)
        found = [part.expected(network, self._tick, with_information=with_information) for part in parts]
        self._steps += 1
        return found

    def _tick(self, share: float) -> None:
        self._done = max(self._done, self._steps + share)
        self._progress(f"fitting, step {self._steps + 1}", self._done / (self._done + _TYPICAL_STEPS))


def fit(network: Network, parts: Sequence[Counts], has_prior: bool, progress: Progress) -> Network:
    """Each row that has learned is worth its cases more, and bears their mark."""
    zeros = {name: np.zeros(network[name].distribution.rows.shape) for part in parts for name in part.rows}
    by_part = [part.complete for part in parts]
    complete = _total(zeros, by_part)

    def judged(counts: ByNode) -> tuple[ByNode, float]:
        if has_prior:
            return priors(network, counts)
        return {name: _NO_ESS * network[name].distribution.rows for name in counts}, math.inf

    pseudo_counts, worth = judged(complete)
    inferred = {name for part in parts for name in part.inferred}
    iterated = [name for name in zeros if name in inferred or network[name].distribution.rows_combine]
    possible = {name: _possible(network[name], complete[name]) | (not has_prior) for name in zeros}
    rows = {name: normalised((pseudo_counts[name] + complete[name]) * possible[name]) for name in zeros}
    if allowed := {name: possible[name] for name in iterated}:
        if not has_prior:
            rows |= {name: normalised(complete[name] + rows[name] + START_SMOOTHING) for name in iterated}
        is_unsure = any(part.hidden or (part.inferred and part.source.missingness_predictors) for part in parts)
        size = sum(part.source.effective_size for part in parts)
        precision = min(max(_PRECISION * size, _FINEST if has_prior else _FINEST_ALONE), _COARSEST)
        meter = _Meter(progress)
        for left in reversed(range(_PRIOR_ROUNDS if is_unsure and has_prior else 1)):
            current = _with_rows(network, rows)
            by_part = [each.informative for each in meter.expected(parts, current, with_information=True)]
            pseudo_counts, worth = judged(counts := _total(zeros, by_part))
            rows |= {
                name: normalised((pseudo_counts[name] + counts[name]) * possible[name])
                for name in zeros.keys() - allowed
            }
            rows |= _maximised(
                network, parts, rows, pseudo_counts, allowed, 1 if left else _MOST_ROUNDS, precision, meter
            )
    for part, found in zip(parts, by_part, strict=True):
        if part.hidden:
            sizes = {name: each.sum(1) for name, each in pseudo_counts.items()}
            for name, most in hidden_sizes(_with_rows(network, rows), part.source, sizes).items():
                if name in found:
                    found[name] = normalised(found[name]) * np.minimum(found[name].sum(1), most)[:, None]
    nodes = []
    for name in zeros:
        batches: dict[str, dict[int, Floats]] = {}
        for part, found in zip(parts, by_part, strict=True):
            if name in found:
                batch = batches.setdefault(part.source.cases.fingerprint, {})
                for row in np.flatnonzero(part.rows[name]).tolist():
                    batch[row] = batch.get(row, 0) + found[name][row]
        cases = sum((found[name] for found in by_part if name in found), zeros[name]).sum(1)
        nodes.append(_posterior(network[name], rows[name], pseudo_counts[name], batches, cases, worth))
    return network.with_nodes(*nodes)


def _possible(node: Node, complete: Floats) -> np.ndarray:
    """What the expert rules out stays so, until a case shows it outright. A cause's counts are only expected ones."""
    return (node.distribution.rows > 0) | (complete > (0.5 if node.distribution.rows_combine else 0))


def _total(zeros: ByNode, parts: Iterable[Mapping[str, Floats]]) -> ByNode:
    total = dict(zeros)
    for part in parts:
        total |= {name: total[name] + counts for name, counts in part.items()}
    return total


def _with_rows(network: Network, rows: Mapping[str, Floats]) -> Network:
    """No case is impossible here, so that one stray cell does not silence the rest of its case."""
    tables = ((node, rows.get(name, node.distribution.rows)) for name, node in network.nodes.items())
    return network.with_nodes(*(node.with_table(rows=normalised(own + FLOOR)) for node, own in tables))


def _maximised(
    network: Network,
    parts: Sequence[Counts],
    rows: ByNode,
    pseudo_counts: ByNode,
    allowed: Mapping[str, np.ndarray],
    rounds: int,
    precision: float,
    meter: _Meter,
) -> ByNode:
    # The likelihood is on the scale that all families share, so the priors are brought onto it.
    weights = {name: pseudo_counts[name] for name in allowed}
    for part in parts:
        weights |= {name: pseudo_counts[name] / np.where(each > 0, each, 1) for name, each in part.scales.items()}

    def step(tables: Tables) -> tuple[float, Tables]:
        own = dict(zip(allowed, tables, strict=True))
        current = _with_rows(network, rows | own)
        found = meter.expected(parts, current)
        totals = _total(pseudo_counts, (each.counts for each in found))
        value = sum(each.log_likelihood for each in found)
        value += sum(float(xlogy(weights[name] * allowed[name], own[name] + FLOOR).sum()) for name in own)
        return value, [normalised(totals[name] * allowed[name]) for name in own]

    best = maximise(step, [normalised(rows[name] * allowed[name]) for name in allowed], rounds, precision)[1]
    return dict(zip(allowed, best, strict=True))


def _posterior(
    node: Node, rows: Floats, pseudo_counts: Floats, batches: dict[str, dict[int, Floats]], cases: Floats, worth: float
) -> Node:
    """A row that no case bears on keeps its numbers, and an `ess` only if it had one or the net is rough."""
    old = node.distribution
    is_certain = np.isinf(old.ess) & ((old.rows == 1) & (rows == 1)).any(1)  # a definition, which the cases bear out
    learns = ((cases >= _LEAST_CASES) | (np.abs(rows - old.rows).max(1) > _LEAST_MOVE)) & ~is_certain
    ess = np.where(learns, pseudo_counts.sum(1), np.where(np.isinf(old.ess) & ~is_certain, worth, old.ess))
    new = blended(node.with_table(ess=ess), batches).distribution
    table = replace(
        new, rows=np.where(learns[:, None], rows, old.rows), ess=np.where(learns, new.ess.clip(_LEAST_CASES), ess)
    )
    return replace(node, distribution=table, table_from=None)


def priors(network: Network, counts: Mapping[str, Floats]) -> tuple[dict[str, Floats], float]:
    """ess·θ for a row with an `ess`. One without is as firm as the `counts` show it to be, by empirical Bayes.

    Also the `ess` that such rows have on the whole, which is inf unless the net's numbers are rough.
    """
    tables = {name: network[name].distribution for name in counts}
    unsized = {name: rows for name, table in tables.items() if (rows := np.isinf(table.ess)).any()}
    firmest = firmness(np.array([math.inf]), network.tolerance)
    scatters = {
        name: Scatter(counts[name][rows], tables[name].rows[rows], firmest.repeat(rows.sum()))
        for name, rows in unsized.items()
    }
    level = fit_level([each for each in scatters.values() if each.counts.any()]).level
    worth = equivalent_sample_sizes(list(scatters.values()))[0] if level else math.inf
    found = {name: table.rows * np.nan_to_num(table.ess, posinf=0)[:, None] for name, table in tables.items()}
    for name, rows in unsized.items():
        mean = scatters[name].posterior(level_prior(level))[0]
        found[name][rows] = _matched(mean, counts[name][rows], tables[name].rows[rows], min(worth, firmest[0]))
    return found, worth


def _matched(mean: Floats, counts: Floats, stated: Floats, most: float) -> Floats:
    """Pseudo-counts that give this posterior mean. Their number follows from how near it stays to the stated row."""
    cases = counts.sum(1)
    gap = stated - normalised(counts)
    moved = ((stated - mean) * gap).sum(1) / ((gap**2).sum(1) + 1e-300)  # n / (n + ess), under a Dirichlet
    ess = np.where(cases > 0, cases / moved.clip(1e-12, 1) - cases, most).clip(_LEAST_ESS, most)
    ess = np.maximum(ess, 1.01 * ((counts / np.maximum(mean, 1e-300)).max(1) - cases))  # so that none is negative
    matched = np.maximum(mean * (cases + ess)[:, None] - counts, 0)
    return np.asarray(np.where(cases[:, None] > 0, matched, stated * ess[:, None]))
