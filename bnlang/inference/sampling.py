"""Seeded sampling: forward, but for the nodes that lead to evidence, which are drawn from their exact posteriors."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from bnlang.errors import BnlangError
from bnlang.inference.engine import Engine
from bnlang.model import ANY, Floats, Ints, Network, Node
from bnlang.model.names import spell
from bnlang.model.network import mutilated

BATCH_CASES = 2**15  # changing it changes the cases that a seed gives
FEW_STATES = 16  # up to which a pass for each state beats a binary search

States = Mapping[str, int] | None
Draw = Callable[[list[Ints], int, "np.random.Generator"], Ints]


def sample(
    network: Network, cases: int, seed: int | None, evidence: States = None, do: States = None
) -> dict[str, Ints]:
    """A column of state indices for each node."""
    batches = sample_batches(network, cases, seed, evidence, do)
    columns: dict[str, Ints] = {
        name: np.empty(cases, _code_type(len(node.states))) for name, node in network.nodes.items()
    }
    for start, batch in zip(range(0, cases, BATCH_CASES), batches, strict=True):
        for name, codes in batch.items():
            columns[name][start : start + BATCH_CASES] = codes
    return columns


def sample_batches(
    network: Network, cases: int, seed: int | None, evidence: States = None, do: States = None
) -> Iterator[dict[str, Ints]]:
    """The same cases as `sample`, a batch at a time."""
    if cases < 0 or (seed is not None and seed < 0):
        raise BnlangError("neither the number of cases nor the seed can be negative")
    evidence, do = evidence or {}, do or {}
    if both := evidence.keys() & do.keys():
        raise BnlangError(f"{spell(min(both))} is both observed and set")
    network, known = mutilated(network, do), {**evidence, **do}
    engine, behind = Engine(network) if evidence else None, network.ancestors(evidence)
    if engine:
        engine.posterior([next(iter(evidence))], known)  # refuses impossible evidence by name
    draws = {name: _sampler(network[name]) for name in network.order if name not in known}
    rng = np.random.default_rng(seed)

    def batch(size: int) -> dict[str, Ints]:
        types = {name: _code_type(len(network[name].states)) for name in (*known, *behind)}
        columns: dict[str, Ints] = {name: np.full(size, state, types[name]) for name, state in known.items()}
        for name, draw in draws.items():
            if engine and name in behind:
                chances = engine.posteriors(name, {each: columns[each] for each in columns if each in behind})
                columns[name] = _invert(_bounds(chances), np.arange(size), rng.random(size)).astype(types[name])
            else:
                columns[name] = draw([columns[parent] for parent in network[name].parents], size, rng)
        return {name: columns[name] for name in network.nodes}

    return (batch(min(BATCH_CASES, cases - start)) for start in range(0, cases, BATCH_CASES))


def _code_type(states: int) -> type[np.uint8] | type[np.uint16]:
    """Leaves room for the code of a missing cell."""
    return np.uint8 if states < 2**8 else np.uint16


def _sampler(node: Node) -> Draw:
    written = node.distribution
    if not written.is_factored:
        bounds = _bounds(written.dense.reshape(-1, len(node.states)))

        def from_table(parents: list[Ints], size: int, rng: np.random.Generator) -> Ints:
            rows = np.zeros(size if parents else 1, np.min_scalar_type(bounds.shape[1]))
            for codes, states in zip(parents, written.parent_shape, strict=True):
                rows *= states
                np.add(rows, codes, out=rows, casting="unsafe")
            return _invert(bounds, rows.astype(np.intp), rng.random(size))

        return from_table

    effects = _bounds(written.rows)

    def from_causes(parents: list[Ints], size: int, rng: np.random.Generator) -> Ints:
        strongest = np.full(size, len(node.states) - 1, _code_type(len(node.states)))
        for row, pattern in enumerate(written.patterns):
            present = np.ones(size, bool)
            for parent in np.flatnonzero(pattern != ANY):
                present &= parents[parent] == pattern[parent]
            cases = np.flatnonzero(present)
            strongest[cases] = np.minimum(strongest[cases], _invert(effects, np.array([row]), rng.random(len(cases))))
        return strongest

    return from_causes


def _bounds(rows: Floats) -> Floats:
    """(states, rows): cumulative sums that end at exactly 1, so that rounding never draws an impossible state."""
    sums = np.cumsum(rows, axis=1)
    return np.ascontiguousarray((sums / sums[:, -1:]).T)


def _invert(bounds: Floats, rows: Ints, uniform: Floats) -> Ints:
    """How many of its row's bounds each uniform number reaches."""
    states = len(bounds)
    if states <= FEW_STATES:
        codes = np.zeros(len(uniform), np.uint8)
        for bound in bounds[:-1]:
            codes += (uniform >= bound.take(rows, mode="clip")).view(np.uint8)
        return codes
    low = np.zeros(len(uniform), np.intp)
    while states > 1:
        half = states // 2
        low += half * (uniform >= bounds.take((low + half - 1) * bounds.shape[1] + rows, mode="clip"))
        states -= half
    return low.astype(_code_type(len(bounds)))
