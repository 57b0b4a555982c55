"""Which rows of a table the counts dispute, and the least that must change to settle that."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnlang.model import Distribution, Floats, Ints, Table
from bnlang.model.tables import fits_table
from bnlang.sources.fitting import fit_rows
from bnlang.stats.rows import bic_penalty, cell_tests, half_deviance, normalised, pooled
from bnlang.stats.thresholds import DECISIVE

_MOST_TRIED = 4  # noisy-max causes refitted in each step


class Cells(NamedTuple):
    """The tests of one table: of each configuration, then of each written row that covers several, on their sum."""

    configs: Ints
    counts: Floats  # (tests, states)
    theta: Floats
    log_p: Floats
    row: Ints  # the written row of each test; -1 for a configuration of a noisy-max node

    def failing(self, log_level: float) -> NDArray[np.bool_]:
        return np.asarray(self.log_p.min(1, initial=0.0) <= log_level)


def examine(distribution: Distribution, configs: Ints, counts: Floats, tolerance: float) -> Cells:
    theta, ess = distribution.probabilities(configs), distribution.config_ess(configs)
    row = distribution.row_of(configs)
    if not distribution.rows_combine:
        shared = np.flatnonzero(np.bincount(row, minlength=1) > 1)
        sums = distribution.row_counts(configs, counts)[shared] if len(shared) else counts[:0]
        means, sum_ess = distribution.rows[shared], distribution.ess[shared]
    else:
        # A sum of unlike chances varies less than a binomial with their mean, so the same test is safe.
        active = distribution.active(configs)
        shared = np.flatnonzero(active.sum(0) > 1)
        sums = active.T[shared] @ counts
        means = normalised(active.T[shared] @ (theta * counts.sum(1, keepdims=True)))
        sum_ess = np.full(len(shared), ess.min(initial=np.inf))
    counts, theta = np.vstack([counts, sums]), np.vstack([theta, means])
    return Cells(configs, counts, theta, cell_tests(counts, theta, np.r_[ess, sum_ess], tolerance), np.r_[row, shared])


@dataclass(frozen=True)
class RevisedTable:
    distribution: Distribution
    rows: tuple[int, ...]  # the expert's rows that are disputed, worst first
    new_rows: int  # specific rows in front of the expert's
    gain: float


def revise(distribution: Distribution, cells: Cells, log_level: float, tolerance: float) -> RevisedTable:
    configs, counts = cells.configs, cells.counts[: len(cells.configs)]
    ess = distribution.config_ess(configs)
    before = half_deviance(counts, cells.theta[: len(configs)], ess)
    if distribution.rows_combine:
        revised, rows = _revise_causes(distribution, cells, log_level, tolerance)
        sizes = counts.sum(1) @ distribution.active(configs)[:, rows]
        new_rows = 0
    else:
        revised = _revise_table(distribution.as_table(), cells, log_level, tolerance)
        by_row = pooled(cells.row[: len(configs)], np.c_[before, counts.sum(1)], len(distribution.rows))
        rows = sorted(set(cells.row[cells.failing(log_level)].tolist()), key=lambda row: -by_row[row, 0])
        sizes, new_rows = by_row[rows, 1], len(revised.rows) - len(distribution.rows)
    # One slip in a table is the commonest fault, so only further rows cost anything to name.
    naming = (len(rows) + new_rows - 1) * math.log(min(len(distribution.rows), len(configs)))
    cost = bic_penalty(sizes, counts.shape[1] - 1).sum() * (1 + new_rows / len(rows)) + naming
    gain = (before - half_deviance(counts, revised.probabilities(configs), ess)).sum() - cost
    return RevisedTable(revised, tuple(rows), new_rows, float(gain))


def _revise_table(table: Table, cells: Cells, log_level: float, tolerance: float) -> Table:
    configs, counts = cells.configs, cells.counts[: len(cells.configs)]
    failing, row = cells.failing(log_level), cells.row[: len(configs)]
    free = np.isin(np.arange(len(table.rows)), cells.row[failing])
    revised = fit_rows(table, configs, counts, free).as_table()
    # If one row still cannot serve all of its configurations, those that dispute it get rows of their own.
    uneven = examine(revised, configs, counts, tolerance)
    split = failing[: len(configs)] & np.isin(row, uneven.row[uneven.failing(log_level)])
    covered = np.bincount(table.assignment.ravel(), minlength=len(table.rows))
    for emptied in np.flatnonzero(np.bincount(row[split], minlength=len(covered)) == covered):
        split[np.flatnonzero(row == emptied)[-1:]] = False
    if not split.any():
        return revised
    own = row[split]
    patterns = np.vstack([configs[split], table.patterns])
    finer = Table(
        table.parent_shape, patterns, np.vstack([table.rows[own], table.rows]), np.r_[table.ess[own], table.ess]
    )
    return _revise_table(finer, examine(finer, configs, counts, tolerance), log_level, tolerance)


def _revise_causes(
    causes: Distribution, cells: Cells, log_level: float, tolerance: float
) -> tuple[Distribution, list[int]]:
    """Causes act together, so one wrong cause makes others look wrong. They are freed one at a time."""
    configs, counts = cells.configs, cells.counts[: len(cells.configs)]
    ess, active = causes.config_ess(configs), causes.active(configs)
    revised = causes
    freed: list[int] = []

    def loss(distribution: Distribution) -> float:
        return float(half_deviance(counts, distribution.probabilities(configs), ess).sum())

    while examine(revised, configs, counts, tolerance).failing(log_level).any():
        expected = revised.probabilities(configs) * counts.sum(1, keepdims=True)
        surprise = half_deviance(active.T @ counts, normalised(active.T @ expected), np.full(active.shape[1], np.inf))
        suspects = [row for row in np.argsort(-surprise).tolist() if row not in freed][:_MOST_TRIED]
        fits = {
            row: fit_rows(causes, configs, counts, np.isin(range(len(surprise)), [*freed, row])) for row in suspects
        }
        best = min(fits, key=lambda row: loss(fits[row]), default=None)
        if best is None or (freed and loss(revised) - loss(fits[best]) < DECISIVE):
            if fits_table(causes.parent_shape, counts.shape[1]):  # the causes are not independent after all
                table = Table.from_dense(causes.dense, float(causes.ess.min()))
                revised = _revise_table(table, examine(table, configs, counts, tolerance), log_level, tolerance)
            break
        freed.append(best)
        revised = fits[best]
    return revised, freed
