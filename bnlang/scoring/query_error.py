"""Err_Q (Greiner, Cheng and Darken, Eq. 1): the weighted mean squared gap between the net's answers and a source's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from bnlang.model import Network, Query, QuerySet
from bnlang.scoring.answers import SourceAnswer, compare
from bnlang.scoring.expansion import BLOCK_LIMIT, Asked, expand_block, weights_of
from bnlang.scoring.fitted import fit_source
from bnlang.sources.source import Source
from bnlang.stats.thresholds import Z_95


@dataclass(frozen=True)
class Error:
    """Means over the queries that can be answered, whose share of the block's weight is `weight`."""

    value: float
    error_bar: float  # the mean squared half-width of the gaps' 95% intervals: a smaller value may be chance
    sampling_error: float  # the standard error that comes of sampling the queries; 0 if all were asked
    weight: float


@dataclass(frozen=True)
class QueryError:
    block: str
    answers: Mapping[Query, SourceAnswer]
    weights: Mapping[Query, float]
    model: Error | None  # against the source's net: for data, the expert's structure refitted
    frequency: Error | None  # against raw frequencies
    unanswered: tuple[Query, ...]  # the evidence never occurs, or the source lacks one of the nodes
    is_sampled: bool


def query_error(
    network: Network, block: QuerySet, source: Source, limit: int = BLOCK_LIMIT, seed: int = 0
) -> QueryError:
    listed, heard = expand_block(network, block, limit, seed), fit_source(network, source)
    weights = weights_of(listed)
    heard.prepare(weights)
    answers = {
        query: said for query in weights if (said := compare(network, query, heard, network.alpha / len(weights)))
    }
    by_model, by_count = {}, {}
    for query, said in answers.items():
        by_model[query] = said.difference, said.estimate.variance + said.stated.variance
        if said.counted:
            size = said.counted.size
            smoothed = (said.counted.share * size + 0.5) / (size + 1)  # 0 of 3 cases is no certainty
            spread = smoothed * (1 - smoothed) / size
            by_count[query] = said.counted.share - said.stated.probability, spread + said.stated.variance
    unanswered = [query for query in weights if query not in (by_count if heard.has_cases else by_model)]
    unanswered += [asked.query for asked in listed if not asked.expansion.shares]
    is_sampled = any(asked.expansion.draws for asked in listed)
    return QueryError(
        block.name, answers, weights, _error(listed, by_model), _error(listed, by_count), tuple(unanswered), is_sampled
    )


def _error(listed: list[Asked], gaps: Mapping[Query, tuple[float, float]]) -> Error | None:
    """`gaps` holds each gap with its variance."""
    weights = {query: weight for query, weight in weights_of(listed).items() if query in gaps}
    if not (total := sum(weights.values())):
        return None
    value = sum(weight * gaps[query][0] ** 2 for query, weight in weights.items()) / total
    spread = sum(weight * gaps[query][1] for query, weight in weights.items()) / total
    sampling = 0.0
    for asked in listed:
        if asked.expansion.draws > 1:  # each written query is a stratum of a ratio estimate
            parts = [
                (share, gaps[query][0] ** 2 - value) for query, share in asked.expansion.shares.items() if query in gaps
            ]
            mean, square = (sum(share * residual**power for share, residual in parts) for power in (1, 2))
            sampling += (asked.weight / total) ** 2 * max(square - mean**2, 0.0) / (asked.expansion.draws - 1)
    return Error(value, Z_95**2 * spread, math.sqrt(sampling), total)
