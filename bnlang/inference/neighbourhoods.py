"""Where most nodes are observed, few tables bear on a target: those that a case's own gaps join to it.

A set of cases is an integer with a bit for each.
"""

from collections.abc import Callable, Iterator
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from bnlang.inference.batches import COST_ALONE, EvidenceBatch
from bnlang.inference.planner import Plan, Planner
from bnlang.model import Floats, Ints

GROWTH = 1.5  # of the tables, from one ring to the next
FEWEST_RUNS = 5  # of the average table of a ring; with fewer, its cases are answered one by one
PLANNING_SHARE = 0.25  # of what the cases would cost one by one


class Ring(NamedTuple):
    """Cases, and tables that include all those that bear on the target in any of them."""

    cases: Ints
    tables: str
    needed: float  # tables, in the average case


def posteriors(
    batch: EvidenceBatch, target: str, planner: Planner, alone: Callable[[dict[str, int]], Floats]
) -> Floats:
    """(cases, states), for cases that are known to be possible. `alone` answers one case."""
    shares = np.empty((batch.cases, planner.size[target]))
    for ring in _rings(batch, target):
        members = set("".join(map(planner.graph.family.__getitem__, ring.tables)))
        shares[ring.cases] = _answer(ring, batch.part(ring.cases, members), target, planner, alone)
    return shares


def _answer(
    ring: Ring, batch: EvidenceBatch, target: str, planner: Planner, alone: Callable[[dict[str, int]], Floats]
) -> Floats:
    @cache
    def planning(group: EvidenceBatch) -> list[Plan]:
        stake = PLANNING_SHARE * group.cases * ring.needed * COST_ALONE
        return [planner.region(ring.tables, target, group.hard, group.soft, stake=stake)]

    if batch.cases * ring.needed < FEWEST_RUNS * len(ring.tables) or not batch.is_worthwhile(planning, ring.needed):
        return batch.one_by_one(lambda case: alone(batch.observations(case)))
    shares = np.empty((batch.cases, planner.size[target]))
    for cases, group, (plan,) in batch.groups(planning):
        shares[cases] = group.totals(plan)[0]
    return shares


def _rings(batch: EvidenceBatch, target: str) -> Iterator[Ring]:
    """Each case in the first ring that serves it. The tables that most cases need come first."""
    bearing = _bearing(batch, target)
    tables = sorted(bearing, key=lambda table: (-bearing[table].bit_count(), table))
    left, count = bearing[target], sum(cases == bearing[target] for cases in bearing.values())
    while left:
        served = left & ~reduce(or_, map(bearing.__getitem__, tables[count:]), 0)
        if served:
            needs = {table: (bearing[table] & served).bit_count() for table in tables[:count]}
            bits = np.frombuffer(served.to_bytes(-(-batch.cases // 8), "little"), np.uint8)
            cases = np.flatnonzero(np.unpackbits(bits, bitorder="little"))
            yield Ring(cases, "".join(sorted(filter(needs.get, needs))), sum(needs.values()) / len(cases))
        left, count = left & ~served, int(GROWTH * count) + 1


def _bearing(batch: EvidenceBatch, target: str) -> dict[str, int]:
    """For each table, the cases in which it bears on the target."""
    graph, everyone = batch.factors.graph, 2**batch.cases - 1
    observed = dict.fromkeys(graph.order, 0)
    for variable, codes in batch.codes.items():
        seen = np.packbits(codes < graph.size[variable], bitorder="little")
        observed[variable] = int.from_bytes(seen.tobytes(), "little")
    # A table that leads to nothing observed sums out to 1.
    relevant = observed | {target: everyone}
    for variable in reversed(graph.order):
        relevant[variable] = reduce(or_, map(relevant.__getitem__, graph.children[variable]), relevant[variable])
    bearing: dict[str, int] = {}
    joined, pending = {target: everyone}, {target: None}
    while pending:
        del pending[variable := next(iter(pending))]
        for table in (variable, *graph.children[variable]):
            if new := joined[variable] & relevant[table] & ~bearing.get(table, 0):
                bearing[table] = bearing.get(table, 0) | new
                for member in graph.family[table]:
                    if more := new & ~observed[member] & ~joined.get(member, 0):
                        joined[member] = joined.get(member, 0) | more
                        pending[member] = None
    return bearing
