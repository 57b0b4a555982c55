"""Where most cells are observed, a case's gaps seldom touch. Which cases to sum over their own gaps, and which tables.

A set of cases is an integer with a bit for each.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, reduce
from itertools import pairwise
from operator import or_

import numpy as np

from bnlang.inference.batches import EvidenceBatch
from bnlang.inference.domains import Domain, Marks, narrowed
from bnlang.inference.errors import TooWideError
from bnlang.inference.graph import Graph
from bnlang.inference.planner import Planner
from bnlang.inference.ragged import Elimination, Leaf, leaf
from bnlang.model import Floats, Ints

CELLS_AT_ONCE, CASES_AT_ONCE = 2**24, 2**14
WORK_AT_ONCE = 2**23  # each unit holds some 12 bytes
COST_OF_WORK = 6  # of one unit, in entries of a plan that all cases share
# For each table, the work below which a shared plan is not worth a look, and above which a case's own plan is quicker.
LEAST_WORK, MOST_WORK = 50, 4000

Share = tuple[Ints, Elimination | None]  # some cases; without an elimination, they are to go through one plan
Choice = Callable[[Mapping[str, Domain]], list[Leaf]]


def for_likelihood(batch: EvidenceBatch, planner: Planner) -> Iterator[Share]:
    def leaves(domains: Mapping[str, Domain]) -> list[Leaf]:
        return _leaves(batch, domains, _relevant(planner.graph, _observed(domains)))

    return _shares(batch, planner, leaves)


def for_target(batch: EvidenceBatch, planner: Planner, target: str, are_possible: bool) -> Iterator[Share]:
    """The target goes last. The tables with a 0 join those that bear on it, so that an impossible case has total 0."""

    def leaves(domains: Mapping[str, Domain]) -> list[Leaf]:
        observed, everyone = _observed(domains), 2 ** len(domains[target].codes) - 1
        relevant = _relevant(planner.graph, observed | {target: everyone})
        used = _bearing(planner.graph, target, everyone & ~observed[target], observed, relevant)
        used |= {table: relevant[table] for table in _with_zeros(batch, () if are_possible else relevant)}
        return _leaves(batch, domains, used)

    return _shares(batch, planner, leaves, target, last=target, may_narrow=not are_possible)


def for_families(batch: EvidenceBatch, planner: Planner, families: Mapping[str, str]) -> Iterator[Share]:
    """`families` are those whose posteriors are wanted, by their node's variable."""
    graph = planner.graph

    def leaves(domains: Mapping[str, Domain]) -> list[Leaf]:
        named = {own: graph.owner[own] for own in families if own not in graph.chain}
        found = [leaf(batch.factors[table], graph.family[table], node=named.get(table)) for table in domains]
        # No table spans a noisy-max node's family, so a factor of ones stands in for it.
        for own, family in families.items():
            if own in graph.chain:
                found.append(leaf(np.ones([graph.size[member] for member in family]), family, node=graph.owner[own]))
        return found

    return _shares(batch, planner, leaves, "".join(families))


def _shares(
    batch: EvidenceBatch, planner: Planner, choose: Choice, roots: str = "", last: str = "", may_narrow: bool = True
) -> Iterator[Share]:
    if not batch.is_mostly_observed():
        yield np.arange(batch.cases), None
        return
    tables = planner.graph.ancestors(roots + "".join(batch.codes))
    order = [*(variable for variable in planner.order if variable in tables and variable != last), *last]

    @cache
    def shared_work() -> float:
        try:
            plans = planner.parts("".join(sorted(tables)), "", batch.hard, batch.soft)
        except TooWideError:
            return math.inf
        return max(sum(plan.program.cost for plan in plans) / COST_OF_WORK, LEAST_WORK * len(tables))

    left, most = [], min(MOST_WORK * len(tables), WORK_AT_ONCE)
    pieces = math.ceil(batch.cases / max(min(CELLS_AT_ONCE // len(tables), CASES_AT_ONCE), 1))
    for cases in np.array_split(np.arange(batch.cases), pieces):
        columns = {variable: codes[cases[0] : cases[-1] + 1] for variable, codes in batch.codes.items()}
        domains = narrowed(batch.factors, columns, len(cases), tables, _with_zeros(batch, tables if may_narrow else ()))
        whole = Elimination(choose(domains), domains, order, len(cases))
        work = whole.work
        is_light = work <= (min(shared_work(), most) if work.mean() > LEAST_WORK * len(tables) else most)
        if is_light.all() and whole.held <= WORK_AT_ONCE:
            yield cases, whole
            continue
        held = work * (whole.held / work.sum() if is_light.all() else 1)
        del whole
        left += cases[~is_light].tolist()
        light = np.flatnonzero(is_light)
        for start, end in pairwise(_bounds(held[light])):
            part = {variable: domain.of(light[start:end]) for variable, domain in domains.items()}
            yield cases[light[start:end]], Elimination(choose(part), part, order, end - start)
    if left:
        yield from ((cases, None) for cases in np.reshape(left, (1, -1) if shared_work() < most else (-1, 1)))


def _with_zeros(batch: EvidenceBatch, tables: Iterable[str]) -> list[str]:
    return [table for table in tables if not all(batch.factors.safe_states(table))]


def _bounds(work: Floats) -> list[int]:
    """Of runs of cases with about as much work as may be held at once."""
    return [*np.unique(work.cumsum() // WORK_AT_ONCE, return_index=True)[1].tolist(), len(work)]


def _leaves(batch: EvidenceBatch, domains: Mapping[str, Domain], used: Mapping[str, int]) -> list[Leaf]:
    family = batch.factors.graph.family
    return [
        leaf(batch.factors[table], family[table], _marks(cases, len(domains[table].codes)))
        for table, cases in used.items()
        if cases
    ]


def _marks(cases: int, count: int) -> Marks:
    bits = np.frombuffer(cases.to_bytes(-(-count // 8), "little"), np.uint8)
    return np.unpackbits(bits, count=count, bitorder="little").view(bool)


def _observed(domains: Mapping[str, Domain]) -> dict[str, int]:
    return {
        variable: int.from_bytes(np.packbits(domain.codes < domain.size, bitorder="little").tobytes(), "little")
        for variable, domain in domains.items()
    }


def _relevant(graph: Graph, observed: Mapping[str, int]) -> dict[str, int]:
    """For each table, the cases in which it leads to something observed. In the others it sums out to 1."""
    relevant = dict(observed)
    for variable in filter(relevant.__contains__, reversed(graph.order)):
        relevant[variable] = reduce(
            or_, [relevant.get(each, 0) for each in graph.children[variable]], relevant[variable]
        )
    return relevant


def _bearing(
    graph: Graph, target: str, cases: int, observed: Mapping[str, int], relevant: Mapping[str, int]
) -> dict[str, int]:
    """For each table, those of the cases in which gaps join it to the target."""
    bearing: dict[str, int] = {}
    joined, pending = {target: cases}, {target: None}
    while pending:
        del pending[variable := next(iter(pending))]
        for table in (variable, *graph.children[variable]):
            if new := joined[variable] & relevant.get(table, 0) & ~bearing.get(table, 0):
                bearing[table] = bearing.get(table, 0) | new
                for member in graph.family[table]:
                    if more := new & ~observed[member] & ~joined.get(member, 0):
                        joined[member] = joined.get(member, 0) | more
                        pending[member] = None
    return bearing
