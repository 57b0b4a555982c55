"""How well a net fits cases, whatever is asked of it: the log-likelihood, the KL divergence, each node's share."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from bnlang.data import Batch, Cases
from bnlang.inference import TooWideError, engine_of
from bnlang.model import Floats, Ints, Network, Node
from bnlang.model.tables import fits_table
from bnlang.progress import Progress, silent
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import fit_rows
from bnlang.sources.incomplete.expectation import Expectation
from bnlang.stats.rows import xlogy


@dataclass(frozen=True)
class NodeScore:
    node: str
    log_likelihood: float  # of its table; an empty cell counts by its posterior
    expected: float
    kl: float  # per case: what the data's own table would gain


@dataclass(frozen=True)
class Surprise:
    line: int
    log_probability: float  # -inf if the net rules the case out
    node: str | None  # the recorded value that is least likely given its recorded parents
    state: int | None
    chance: float | None


@dataclass(frozen=True)
class Fit:
    """In nats. Cases that the net rules out are counted apart, since one of them would make every sum infinite."""

    cases: int
    impossible: int
    log_likelihood: float
    expected: float
    deviation: float  # the standard deviation of their difference
    kl: float
    nodes: tuple[NodeScore, ...]  # the largest share of the divergence first
    surprises: tuple[Surprise, ...]


def fit_of(network: Network, source: CaseSource, top: int = 5, progress: Progress = silent) -> Fit:
    """With the cases' weights, and a deviation that allows for their design."""
    survey, tally = source.survey, _Tally(network)
    cases, unit = (survey.whole, survey.unit) if survey else (source.cases, 1)
    effect = survey.typical if survey else source.design.divisor
    surprises: list[Surprise] = []
    done = impossible = 0

    def tick(size: int, share: float) -> None:
        progress("scoring", (done + impossible + share * size) / cases.total)

    for batch in cases.batches():
        tick(0, 0.0)
        found = Expectation(network, batch.columns, batch.multiplicities(), tally.tables, partial(tick, batch.count()))
        least = np.argsort(found.logs, kind="stable")[:top].tolist()
        surprises += [_surprise(network, batch, case, found.logs) for case in least]
        impossible += batch.count(~np.isfinite(found.logs))
        done += tally.add(batch, found)
    nodes = list(map(tally.score, tally.counts)) if done else []
    squares = tally.squares - sum(score.log_likelihood for score in nodes) ** 2 / max(done, 1)
    for node in network.nodes.values():
        if done and node not in tally.counts and all(cases.missing.get(name) == 0 for name in node.family):
            score, spread = _score_wide(node, cases)
            nodes, squares = [*nodes, score], squares + spread
    nodes.sort(key=lambda score: -score.kl)
    surprises.sort(key=lambda surprise: (surprise.log_probability, surprise.line))
    # The entropy of the empty cells is the same in both sums, which holds whenever cells are missing at random.
    expected = tally.log_likelihood + sum(score.expected - score.log_likelihood for score in nodes)
    return Fit(
        cases=round(done / unit),
        impossible=math.ceil(impossible / unit),
        log_likelihood=tally.log_likelihood / unit,
        expected=expected / unit,
        deviation=math.sqrt(max(squares, 0.0)) * math.sqrt(effect / unit),
        kl=(tally.own_log_likelihood() - tally.log_likelihood) / max(done, 1),
        nodes=tuple(NodeScore(each.node, each.log_likelihood / unit, each.expected / unit, each.kl) for each in nodes),
        surprises=tuple(surprises[:top]),
    )


class _Tally:
    """Sums over batches, with counts for every node that is not too wide for a table."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.counts = {
            node: np.zeros(network.shape(node.family))
            for node in network.nodes.values()
            if fits_table(node.distribution.parent_shape, len(node.states))
        }
        self.log_likelihood = self.squares = 0.0
        self.tables = {node.name: np.log(node.distribution.dense.clip(min=1e-300)).ravel() for node in self.counts}
        keys = np.random.default_rng(0).integers(2**63, size=(len(network.nodes), 1), dtype=np.uint64) * np.uint64(2)
        self._keys = dict(zip(network.nodes, keys + np.uint64(1), strict=True))
        self._cases: list[tuple[Ints, Floats]] = []
        self._patterns: list[tuple[Ints, Floats]] = []

    def add(self, batch: Batch, found: Expectation) -> int:
        """Returns the number of possible cases."""
        possible = np.flatnonzero(np.isfinite(found.logs))
        if not len(possible):
            return 0
        batch, weights = batch.take(possible), found.weights[possible]
        for node, counts in self.counts.items():
            counts += found.counts[node.name].reshape(counts.shape)
        self.log_likelihood += float(weights @ found.logs[possible])
        self.squares += float(weights @ found.sums[possible] ** 2)
        case, pattern = np.zeros((2, len(batch)), np.uint64)  # 64-bit hashes of the cells, and of which are empty
        for name, codes in batch.columns.items():
            case += self._keys[name] * codes.astype(np.uint64)
            pattern += self._keys[name] * (codes == len(self.network[name].states))
        self._cases.append(_merged([(case, weights)]))
        self._patterns.append(_merged([(pattern, weights)]))
        return batch.count()

    def own_log_likelihood(self) -> float:
        """Under the cases' own frequencies, each among the cases that have the same cells empty."""
        if not self._cases:
            return 0.0
        cases, patterns = _merged(self._cases)[1], _merged(self._patterns)[1]
        return float(xlogy(cases, cases).sum() - xlogy(patterns, patterns).sum())

    def score(self, node: Node) -> NodeScore:
        counts, table = self.counts[node], node.distribution.dense
        logs = self.tables[node.name].reshape(table.shape)
        sizes, total = counts.sum(axis=-1, keepdims=True), counts.sum()
        try:
            drawn = total * engine_of(self.network).posterior(node.family, {})
        except TooWideError:  # then take the parents as the data have them
            drawn = sizes * table
        observed = float((counts * logs).sum())
        best = float(xlogy(counts, counts).sum() - xlogy(sizes, sizes).sum())
        return NodeScore(node.name, observed, float((drawn * logs).sum()), max(best - observed, 0.0) / total)


def _score_wide(node: Node, cases: Cases) -> tuple[NodeScore, float]:
    """A noisy-max node's share with the parents as the data have them, and the variance of that."""
    causes, (configs, seen) = node.distribution, cases.family(node.name, node.parents)
    stated = causes.probabilities(configs)
    counts, logs = np.where(stated > 0, seen, 0.0), np.log(stated.clip(min=1e-300))
    sizes, means = counts.sum(axis=1), (stated * logs).sum(axis=1)
    fitted = fit_rows(causes, configs, counts).probabilities(configs)
    observed = float((counts * logs).sum())
    kl = max(float(xlogy(counts, fitted).sum()) - observed, 0.0) / sizes.sum()
    spread = float(sizes @ ((stated * logs**2).sum(axis=1) - means**2))
    return NodeScore(node.name, observed, float(sizes @ means), kl), spread


def _merged(parts: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    keys, places = np.unique(np.concatenate([keys for keys, _ in parts]), return_inverse=True)
    return keys, np.bincount(places, np.concatenate([weights for _, weights in parts])).astype(float)


def _surprise(network: Network, batch: Batch, case: int, logs: Floats) -> Surprise:
    states = {
        name: int(codes[case]) for name, codes in batch.columns.items() if codes[case] < len(network[name].states)
    }
    chances = {}
    for name, state in states.items():
        if all(parent in states for parent in network[name].parents):
            config = np.array([[states[parent] for parent in network[name].parents]], np.intp)
            chances[name] = float(network[name].distribution.probabilities(config)[0, state])
    line, log_probability = int(batch.lines[case]), float(logs[case])
    if not chances:
        return Surprise(line, log_probability, None, None, None)
    node = min(chances, key=chances.__getitem__)
    return Surprise(line, log_probability, node, states[node], chances[node])
