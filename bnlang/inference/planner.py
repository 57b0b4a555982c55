"""Which tables a question needs, and in what order to combine them. Plans depend on no number, so they are kept."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from bnlang.inference.errors import TooWideError
from bnlang.inference.graph import FEW_ROOTS, Graph, Outline
from bnlang.inference.program import Program
from bnlang.inference.scheduling import Scheduler, greedy_order

SWITCH = "?"  # a variable of two states that no node owns, for callers' extra factors
PLANS_KEPT = 256
# For each factor, the entries that numpy gets through while Python orders by size, then by fill-in, then tries again.
COST_OF_ORDERING = 60_000, *range(200_000, 1_400_000, 100_000)


class Plan(NamedTuple):
    """The leaves of `program` are the tables, then the soft evidence, then the extra factors."""

    tables: list[str]
    soft: list[str]
    extras: Sequence[str]
    scopes: list[str]  # of the leaves, without the observed variables
    program: Program


class Planner:
    """In every method, `hard` are the variables sliced out of the tables and `soft` those with a likelihood."""

    def __init__(self, nodes: tuple[Outline, ...], runs: int) -> None:
        """`runs` is about how many cases will go through each plan, and so how much care it deserves."""
        self._runs = runs
        self.graph = Graph(nodes)
        self.size = {**self.graph.size, SWITCH: 2}
        self.joint = lru_cache(PLANS_KEPT)(self._joint)
        self.parts = lru_cache(PLANS_KEPT)(self._parts)

    def _joint(self, targets: str, keep: str, hard: str, soft: str, extras: tuple[str, ...] = ()) -> Plan:
        """The one component that holds the targets, summed down to `keep`."""
        observed = set(hard)
        roots = targets + hard + soft
        is_few = len(roots) <= FEW_ROOTS
        relevant = set().union(*map(self.graph.lineage, roots)) if is_few else self.graph.ancestors(roots)
        tables = self.graph.component(targets, relevant, observed)
        return self._plan(tables, keep, dict.fromkeys(map(ord, hard)), set(soft), extras)

    def _parts(self, starts: str, roots: str, hard: str, soft: str, extras: tuple[str, ...] = ()) -> list[Plan]:
        """The independent components that hold the tables of `starts`, among the ancestors of those and `roots`.

        Each is summed down to a number. An extra factor goes with the table of its last variable.
        """
        observed, weighted, sliced = set(hard), set(soft), dict.fromkeys(map(ord, hard))
        unclaimed = self.graph.ancestors(starts + roots, observed)
        extra = {scope[-1]: scope for scope in extras}
        plans = []
        for start in starts:
            if start in unclaimed:
                tables = self.graph.component(start, unclaimed, observed)
                plans.append(self._plan(tables, "", sliced, weighted, [extra[t] for t in tables if t in extra]))
        return plans

    def _plan(
        self, tables: list[str], keep: str, sliced: dict[int, None], soft: set[str], extras: Sequence[str]
    ) -> Plan:
        families = [*map(self.graph.family.__getitem__, tables)]
        weighted = sorted(soft.intersection("".join(families))) if soft else []
        whole = ",".join([*families, *weighted, *extras])
        scopes = whole.translate(sliced).split(",")
        return Plan(tables, weighted, extras, scopes, self._cheapest(scopes, keep))

    def _cheapest(self, scopes: list[str], keep: str) -> Program:
        """Most questions are so cheap in the net's standing order that looking for a better one would be a loss."""
        best = _attempt(self._standing, scopes, keep)
        for seed, effort in enumerate(COST_OF_ORDERING, -1):
            if isinstance(best, Program) and best.cost * self._runs <= effort * len(scopes):
                break
            if isinstance(best, TooWideError) and seed > 0:  # a refusal must be prompt
                break
            order = greedy_order(scopes, self.size, keep, by_fill=seed >= 0, seed=max(seed, 0))
            best = min(best, _attempt(self._scheduler([*order, *keep]), scopes, keep), key=_badness)
        if isinstance(best, TooWideError):
            raise best
        return best

    @cached_property
    def order(self) -> list[str]:
        """The net's standing order."""
        return greedy_order(self.graph.family.values(), self.size, by_fill=True)

    @cached_property
    def _standing(self) -> Scheduler:
        return self._scheduler([SWITCH, *self.order])

    def _scheduler(self, order: list[str]) -> Scheduler:
        return Scheduler(order, self.size, is_batched=self._runs > 1)


def _attempt(scheduler: Scheduler, scopes: list[str], keep: str) -> Program | TooWideError:
    try:
        return scheduler.schedule(scopes, keep)
    except TooWideError as refusal:
        return refusal


def _badness(attempt: Program | TooWideError) -> tuple[bool, int]:
    return (False, attempt.cost) if isinstance(attempt, Program) else (True, attempt.entries)


planner_for = lru_cache(8)(Planner)
