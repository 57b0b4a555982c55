"""Bare terms stand for many queries: list them with their weights, or sample them when they are too many."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bnlang.inference import Engine, ImpossibleEvidenceError, TooWideError, engine_of
from bnlang.model import Ints, Network, Query, QuerySet, Term
from bnlang.model.tables import configurations

BLOCK_LIMIT = 1000  # queries that one block may expand to before it is sampled
FEWEST_DRAWS = 16


@dataclass(frozen=True)
class Expansion:
    """The concrete queries behind a written one. Their shares sum to 1, unless the evidence is impossible."""

    shares: dict[Query, float]
    draws: int = 0  # 0 if the list is complete


def count(network: Network, query: Query) -> int:
    return math.prod(network.shape(_bare((*query.targets, *query.evidence))))


def expand(network: Network, query: Query, limit: int, seed: int = 0) -> Expansion:
    """The states of a bare target share its weight evenly; bare evidence is weighted by its probability."""
    engine = engine_of(network).intervening(query.intervened)
    targets, observed = _bare(query.targets), _bare(query.evidence)
    given = {node: state for node, state in query.evidence if state is not None}
    is_sampled = count(network, query) > limit
    if is_sampled:
        rng = np.random.default_rng(seed)
        columns = {node: np.full(limit, state) for node, state in given.items()}
        engine.posterior([query.targets[0].node], given)  # refuses impossible evidence by name
        for node in observed:
            columns[node] = _draw(engine, node, columns, limit, rng)
        columns |= {node: rng.integers(len(network[node].states), size=limit) for node in targets}
        configs, repeats = np.unique([columns[node] for node in observed + targets], axis=1, return_counts=True)
        configs, shares = configs.T, repeats / limit
    else:
        chances = engine.posterior(observed, given).ravel() if observed else np.ones(1)
        outcomes = math.prod(network.shape(targets))
        configs, shares = configurations(network.shape(observed + targets)), np.repeat(chances / outcomes, outcomes)
    filled = (dict(zip(observed + targets, config, strict=True)) for config in configs.tolist())
    return Expansion(
        {
            replace(query, targets=_fill(query.targets, states), evidence=_fill(query.evidence, states)): share
            for states, share in zip(filled, shares.tolist(), strict=True)
            if share > 0
        },
        limit if is_sampled else 0,
    )


@dataclass(frozen=True)
class Asked:
    """A query as it is written in a block."""

    block: str
    index: int
    query: Query
    weight: float  # its share of the block
    expansion: Expansion


def expand_block(network: Network, block: QuerySet, limit: int = BLOCK_LIMIT, seed: int = 0) -> list[Asked]:
    """A query whose bare evidence cannot be weighed expands to nothing."""
    if sum(count(network, query) for query in block.queries) > limit:
        limit = max(limit // len(block.queries), FEWEST_DRAWS)
    total = sum(block.weights) or 1.0
    asked = []
    for index, (query, weight) in enumerate(zip(block.queries, block.weights, strict=True)):
        try:
            expansion = expand(network, query, limit, seed + index)
        except (ImpossibleEvidenceError, TooWideError):
            expansion = Expansion({})
        asked.append(Asked(block.name, index, query, weight / total, expansion))
    return asked


def declared(network: Network) -> list[Asked]:
    return [asked for block in network.query_sets for asked in expand_block(network, block)]


def weights_of(listed: list[Asked]) -> dict[Query, float]:
    """The weight of each concrete query, with every block counting equally."""
    blocks = len({asked.block for asked in listed})
    weights: dict[Query, float] = {}
    for asked in listed:
        for query, share in asked.expansion.shares.items():
            weights[query] = weights.get(query, 0.0) + asked.weight * share / blocks
    return weights


def _bare(terms: tuple[Term, ...]) -> list[str]:
    return [node for node, state in terms if state is None]


def _fill(terms: tuple[Term, ...], states: dict[str, int]) -> tuple[Term, ...]:
    return tuple(Term(node, states.get(node, state)) for node, state in terms)


def _draw(engine: Engine, node: str, columns: dict[str, Ints], draws: int, rng: "np.random.Generator") -> Ints:
    chances = engine.posteriors(node, columns) if columns else engine.posterior([node], {})[None]
    drawn: Ints = (rng.random((draws, 1)) >= chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return drawn
