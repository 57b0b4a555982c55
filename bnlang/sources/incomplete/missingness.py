"""Which recorded values decide whether a cell is left empty.

Given its parents, a node is independent of all but its descendants. So the cases that are complete for a test of
that node are a fair sample, unless the node itself or a descendant decides which cells are empty.
"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from bnlang.data import Cases, Crossed
from bnlang.model import Floats, Network
from bnlang.progress import silent
from bnlang.stats.independence import GTest, screen
from bnlang.stats.rows import distinct, pooled
from bnlang.stats.thresholds import AUXILIARY_LEVEL

_MOST_CONDITIONED = 3  # predictors; with more, the strata are too thin to test


def find_predictors(cases: Cases, divisor: Callable[[str], float] = lambda node: 1.0) -> dict[str, list[str]]:
    """For each column with empty cells, the columns that these depend on, chosen one at a time.

    `divisor` makes the counts of a column's gaps effective ones.
    """
    gappy = [node for node in cases.nodes if cases.missing.get(node)]
    predictors: dict[str, list[str]] = {node: [] for node in gappy}
    suspects = {node: [other for other in cases.nodes if other != node] for node in gappy}
    # A false predictor only costs time, and one too weak to see biases too little to see.
    log_level = math.log(AUXILIARY_LEVEL / max(1, len(gappy) * len(cases.nodes)))
    while suspects := {node: others for node, others in suspects.items() if others}:
        requests = [(node, tuple(predictors[node]), tuple(others)) for node, others in suspects.items()]
        for (node, given, others), recorded in cases.crossed(requests, silent):
            table = _recorded_or_not(cases, given, others, recorded) / divisor(node)
            offsets = recorded.offsets
            rough = screen(table.reshape(-1, table.shape[2]), np.full(len(table), 2), offsets)
            tests = {
                others[i]: GTest(table[:, :, offsets[i] : offsets[i + 1]])
                for i in np.flatnonzero(rough <= log_level).tolist()
            }
            ranked = sorted(
                (test.df - test.statistic, o) for o, test in tests.items() if test.is_significant(log_level)
            )
            chosen = 1 if len(given) < _MOST_CONDITIONED else len(ranked)
            predictors[node] += [other for _, other in ranked[:chosen]]
            # A column may matter only together with the one just chosen, so all of them are tried again.
            is_open = bool(ranked) and len(given) < _MOST_CONDITIONED
            suspects[node] = [other for other in others if is_open and other not in predictors[node]]
    return {node: found for node, found in predictors.items() if found}


def _recorded_or_not(cases: Cases, given: Sequence[str], others: Sequence[str], recorded: Crossed) -> Floats:
    """Counts with the axes (states of `given`, recorded or empty, states of `others`)."""
    seen = recorded.dense().sum(1)
    if not given:
        totals = np.concatenate([cases.family(other, ()).counts.sum(0) for other in others])[None]
        seen = seen.sum(0, keepdims=True)
    else:
        ((_, everyone),) = cases.crossed([(given[-1], given[:-1], others)], silent)
        strata, states, width = (counts := everyone.dense()).shape
        configs = np.c_[everyone.family.configs.repeat(states, axis=0), np.tile(np.arange(states), strata)]
        _, index = distinct(np.vstack([configs, recorded.family.configs]))
        totals = pooled(index[: len(configs)], counts.reshape(-1, width), len(configs))
        seen = pooled(index[len(configs) :], seen, len(configs))
    return np.stack([seen, totals - seen], axis=1).astype(float)


def biased_columns(network: Network, predictors: Mapping[str, list[str]]) -> dict[str, set[str]]:
    """For each node, the columns whose empty cells would bias a count of the complete cases."""
    biased: dict[str, set[str]] = {}
    for column, causes in predictors.items():
        for node in network.ancestors(cause for cause in causes if cause in network.nodes):
            biased.setdefault(node, set()).add(column)
    return biased
