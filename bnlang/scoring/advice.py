"""Which cases to collect, and which rows to ask the expert about, to narrow the declared answers' error bars most.

The query-weighted variance is a sum over rows of `pull / (size + 1)`, so each step goes where it lowers that most.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bnlang.errors import BnlangError
from bnlang.inference import engine_of
from bnlang.model import ANY, Floats, Ints, Network, Query, Term
from bnlang.model.tables import configurations
from bnlang.scoring.estimate import derivatives, estimate, probability
from bnlang.scoring.expansion import declared, weights_of
from bnlang.scoring.fitted import fit_source
from bnlang.sources.source import Source
from bnlang.stats.thresholds import Z_95

RAREST = 1e-3  # nobody can be asked to find cases that are rarer
_CANDIDATES = 40  # kinds of case that are weighed
_PAIRED = 12
_MANY = 1e4  # cases, beside which no prior counts
_STEPS = 50  # in which a budget is spent
_WIDTH = 2 * Z_95  # of a 95% interval, in standard deviations


@dataclass(frozen=True)
class Collect:
    """Cases that have these states; any cases, if there are none."""

    given: tuple[Term, ...]
    cases: int
    chance: float  # that a case drawn at random has them


@dataclass(frozen=True)
class Ask:
    node: str
    row: int
    ess: float
    more: int  # the further cases' worth of certainty to look for
    share: float  # of the expert's variance that comes from this row


@dataclass(frozen=True)
class Advice:
    """A width is that of the 95% intervals, as a root mean square over the queries by their weights."""

    collect: tuple[Collect, ...]
    width: float
    width_after: float
    width_after_random: float  # after as many cases drawn at random
    unrecorded: tuple[str, ...]  # nodes that the advice counts on, and that the data have no column for
    ask: tuple[Ask, ...]
    expert_width: float
    expert_width_after: float


def advise(
    network: Network, source: Source | None = None, cases: int = 1000, queries: Mapping[Query, float] | None = None
) -> Advice:
    """Spend a budget of `cases` both ways. Without data, new cases are taken to add to the expert's `ess`."""
    weights = weights_of(declared(network)) if queries is None else queries
    if not weights:
        raise BnlangError("advice needs queries to narrow: declare a `queries` block, or give some")
    heard = fit_source(network, source) if source else None
    expert = _Rows(network, weights)
    data = _Rows(heard.network, weights) if heard and heard.has_cases else expert
    chances = {given: min(_chance(network, given), _chance(data.network, given)) for given in data.kinds()}
    kinds = [given for given, chance in chances.items() if chance >= RAREST]
    rates = data.rates(kinds)
    plan = data.spend(rates, cases)
    collect = [
        Collect(given, int(count), _chance(data.network, given))
        for given, count in zip(kinds, plan, strict=True)
        if count
    ]
    touched = {name for node in data.nodes for name in network[node].family}
    unrecorded = [name for name in network.nodes if name in touched and heard and name not in heard.recorded]
    more = expert.spend(None, cases)
    shares = expert.pulls / (expert.sizes + 1)
    ask = [
        Ask(node, row, float(expert.sizes[index]), int(more[index]), float(shares[index] / shares.sum()))
        for index, (node, row) in enumerate(expert.rows)
        if more[index]
    ]
    return Advice(
        tuple(sorted(collect, key=lambda kind: -kind.cases)),
        width=data.width(0.0),
        width_after=data.width(plan @ rates),
        width_after_random=data.width(cases * rates[0]),
        unrecorded=tuple(unrecorded),
        ask=tuple(sorted(ask, key=lambda each: -each.share)),
        expert_width=expert.width(0.0),
        expert_width_after=expert.width(more),
    )


def _chance(network: Network, given: tuple[Term, ...]) -> float:
    return probability(network, Query(given)) if given else 1.0


class _Rows:
    """The uncertain rows that the queries depend on."""

    def __init__(self, network: Network, weights: Mapping[Query, float]) -> None:
        self.network = network
        answered = {query: weight for query, weight in weights.items() if estimate(network, query)}
        total = sum(answered.values()) or 1.0
        pulls: dict[str, Floats] = {}
        for query, weight in answered.items():
            for node, slopes in derivatives(network, query):
                values = node.distribution.rows
                slopes = np.where(values > 0, slopes, 0.0)
                spread = (values * (slopes - (values * slopes).sum(axis=1, keepdims=True)) ** 2).sum(axis=1)
                spread[np.isinf(node.distribution.ess)] = 0.0
                pulls[node.name] = pulls.get(node.name, 0.0) + weight / total * spread
        self.nodes = {name: np.flatnonzero(pull) for name, pull in pulls.items() if pull.any()}
        self.rows = [(name, row) for name, rows in self.nodes.items() for row in rows.tolist()]
        self.pulls = np.array([pulls[name][row] for name, row in self.rows])
        self.sizes = np.array([network[name].distribution.ess[row] for name, row in self.rows])

    def width(self, added: Floats | float) -> float:
        return min(_WIDTH * math.sqrt((self.pulls / (self.sizes + 1 + added)).sum()), 1.0)

    def kinds(self) -> list[tuple[Term, ...]]:
        """Any case; the parents' states of the rows that add most to the variance; parts and pairs of those."""
        found: dict[tuple[Term, ...], None] = {(): None}
        for index in np.argsort(-self.pulls / (self.sizes + 1), kind="stable"):
            node = self.network[self.rows[index][0]]
            pattern = node.distribution.patterns[self.rows[index][1]].tolist()
            given = tuple(sorted(term for term in map(Term, node.parents, pattern) if term.state != ANY))
            found |= dict.fromkeys([given, *((term,) for term in given)])
            if len(found) > _CANDIDATES:
                break
        for first, second in combinations(list(found)[1:_PAIRED], 2):  # one case can serve two rows
            both = tuple(sorted({*first, *second}))
            if len(dict(both)) == len(both):
                found[both] = None
        return list(found)

    def rates(self, kinds: list[tuple[Term, ...]]) -> Floats:
        """(kinds, rows): the chance that a case of each kind counts towards each row."""
        network = self.network
        chosen = [dict(given) for given in kinds]
        names = {name for given in chosen for name in given} or {next(iter(network.nodes))}
        columns = {name: np.array([given.get(name, len(network[name].states)) for given in chosen]) for name in names}
        tables = {name: table for name in self.nodes if not (table := network[name].distribution).is_factored}
        posteriors = engine_of(network).family_posteriors(columns, tables)
        biased = [network.ancestors(given) for given in chosen]  # choosing cases by a node tilts all that leads to it
        parts = [np.zeros((len(kinds), 0))]
        for name, rows in self.nodes.items():
            rates = np.zeros((len(kinds), len(network[name].distribution.rows)))
            if name in tables and tables[name].rows_combine:
                every = configurations(tables[name].parent_shape)
                for rate, joint in zip(rates, posteriors[name].reshape(len(kinds), len(every), -1), strict=True):
                    rate[:] = tables[name].equivalent_counts(every, joint * _MANY).sum(axis=1) / _MANY
            elif name in tables:
                configs = posteriors[name].sum(axis=-1).reshape(len(kinds), -1)
                np.add.at(rates.T, tables[name].assignment.ravel(), configs.T)
            else:
                rates[:] = self._cause_rates(name, columns)
            rates[[name in tilted for tilted in biased]] = 0.0
            parts.append(rates[:, rows])
        return np.concatenate(parts, axis=1)

    def _cause_rates(self, name: str, columns: Mapping[str, Ints]) -> Floats:
        """A noisy-max cause shows its effect in the cases where it is present and no other cause has one."""
        node, engine = self.network[name], engine_of(self.network)
        causes, calm = node.distribution, engine.posteriors(name, columns)[:, -1]
        beliefs = engine.family_posteriors({**columns, name: np.full(len(calm), len(node.states) - 1)}, node.parents)
        rates: Floats = calm[:, None] / causes.rows[:, -1].clip(min=1e-6)
        for row, parent in zip(*np.nonzero(causes.patterns != ANY), strict=True):
            family = beliefs[node.parents[parent]][..., causes.patterns[row, parent]]
            rates[:, row] *= family.reshape(len(rates), -1).sum(axis=1)
        return rates

    def spend(self, rates: Floats | None, budget: int) -> Floats:
        """How much of each kind to take. Without `rates`, each row is a kind of its own."""
        plan, sizes = np.zeros(len(self.rows) if rates is None else len(rates)), self.sizes + 1
        if not self.rows:
            return plan
        for step in np.diff(np.linspace(0, budget, min(_STEPS, budget) + 1).round()):
            if rates is None:
                best = (self.pulls / sizes - self.pulls / (sizes + step)).argmax()
                sizes[best] += step
            else:
                best = (self.pulls / (sizes + step * rates)).sum(axis=1).argmin()
                sizes += step * rates[best]
            plan[best] += step
        return plan
