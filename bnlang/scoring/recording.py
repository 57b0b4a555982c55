"""What a net expects of a plain count, when other columns decide which cases record the query's nodes.

"The case records them all" becomes an observed child of those columns, with the rates that the cases show. So a
question that is not asked of everyone biases the net's figure just as it does the count.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bnlang.inference import TooWideError
from bnlang.model import Network, Node, Query, Table, Term
from bnlang.scoring.estimate import Estimate, estimate
from bnlang.sources.memo import remembered

if TYPE_CHECKING:
    from bnlang.sources.cases import CaseSource

_RECORDED = "\0recorded"
_MOST_CONFIGURATIONS = 2**10


class ExpectedCount(NamedTuple):
    share: Estimate | None  # None if the rates cannot be counted
    predictors: tuple[str, ...] = ()  # of the empty cells


def expected_count(network: Network, source: "CaseSource", query: Query, stated: Estimate) -> ExpectedCount:
    predictors = tuple(sorted({each for name in query.nodes for each in source.missingness_predictors.get(name, ())}))
    if not predictors:
        return ExpectedCount(stated)
    if not source.complete.issuperset(predictors) or math.prod(source.shape(predictors)) > _MOST_CONFIGURATIONS:
        return ExpectedCount(None, predictors)
    gappy = tuple(sorted(set(query.nodes) - source.complete))
    selected = Query(query.targets, (*query.evidence, Term(_RECORDED, 0)))
    try:
        return ExpectedCount(estimate(_with_recording(source, network, gappy, predictors), selected), predictors)
    except TooWideError:
        return ExpectedCount(None, predictors)


@remembered
def _with_recording(
    source: "CaseSource", network: Network, gappy: tuple[str, ...], predictors: tuple[str, ...]
) -> Network:
    cases, shape = source.on_one_scale().cases, source.shape(predictors)
    everyone, recorded = np.zeros(shape), np.zeros(shape)
    for totals, nodes in ((everyone, predictors), (recorded, (*predictors, *gappy))):
        found = cases.family(nodes[-1], nodes[:-1])
        row, state = np.nonzero(found.counts)
        cells = np.c_[found.configs[row], state][:, : len(predictors)]
        np.add.at(totals, tuple(cells.T), found.counts[row, state])
    rates = np.where(everyone > 0, recorded / np.maximum(everyone, 1), recorded.sum() / everyone.sum())
    table = Table.from_dense(np.stack([rates, 1 - rates], axis=-1))
    return network.with_nodes(Node(_RECORDED, ("yes", "no"), predictors, table))
