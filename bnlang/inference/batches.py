"""Many cases through one plan, along a last axis."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from bnlang.inference.contraction import contract, contract_logs, log
from bnlang.inference.errors import TooWideError
from bnlang.inference.factors import Factors
from bnlang.inference.planner import Plan
from bnlang.inference.program import Program
from bnlang.model import Floats, Ints
from bnlang.model.ranks import rank

# No factor exceeds 1, so a total above this lost nothing that matters to underflow. Below it, logarithms take over.
TRUSTED = 1e-250
CHUNK_ENTRIES = 2**18
HELD_ENTRIES = 2**24
LONG_AXIS = 64
MOSTLY = 0.4  # of the nodes that lead to a column
COST_ALONE = 10_000  # for each table, the entries that a batch gets through while one case is planned and run
COST_OF_GROUP = 250_000  # the same, while another group of cases is planned and started

Planning = Callable[["EvidenceBatch"], list[Plan]]


class EvidenceBatch:
    """Columns of codes. A complete column is sliced out of the tables; one with gaps is a likelihood of 0s and 1s."""

    def __init__(self, factors: Factors, columns: Mapping[str, Ints], unsliced: str = "") -> None:
        self.factors = factors
        self.cases = len(next(iter(columns.values()))) if columns else 1
        self.codes: dict[str, Ints] = {}
        hard: list[str] = []
        soft: list[str] = []
        for name, codes in columns.items():
            variable = factors.graph.variable[name]
            missing = np.count_nonzero(codes == factors.graph.size[variable])
            if missing < self.cases:
                self.codes[variable] = codes
                (soft if missing or variable in unsliced else hard).append(variable)
        self.hard, self.soft = "".join(sorted(hard)), "".join(sorted(soft))
        self._sliced, self._unsliced = set(hard), unsliced

    def observations(self, case: int) -> dict[str, int]:
        graph = self.factors.graph
        cells = {variable: int(codes[case]) for variable, codes in self.codes.items()}
        return {graph.owner[variable]: code for variable, code in cells.items() if code < graph.size[variable]}

    def part(self, cases: Ints) -> "EvidenceBatch":
        """`cases` are in order."""
        if len(cases) == self.cases:
            return self
        owner = self.factors.graph.owner
        columns = {owner[variable]: codes[cases] for variable, codes in self.codes.items()}
        return EvidenceBatch(self.factors, columns, self._unsliced)

    def is_mostly_observed(self) -> bool:
        """Whether there are gaps, yet so few that in each case they seldom touch."""
        if not self.soft:
            return False
        nodes = {self.factors.graph.owner[variable] for variable in self.factors.graph.ancestors("".join(self.codes))}
        gaps = sum(int(np.count_nonzero(self.gaps(variable))) for variable in self.soft)
        return len(self.codes) - gaps / self.cases > MOSTLY * len(nodes)

    def is_worthwhile(self, planning: Planning) -> bool:
        """Not if gaps have made the plans so wide that slicing each case by itself is quicker."""
        if not self.soft:
            return True
        try:
            plans = planning(self)
        except TooWideError:
            return False
        return sum(plan.program.cost for plan in plans) <= COST_ALONE * sum(len(plan.tables) for plan in plans)

    def groups(self, planning: Planning) -> Iterator[tuple[Ints, "EvidenceBatch", list[Plan]]]:
        """The cases, their batch and its plans. Setting apart the gaps of a costly column lets the rest slice it."""
        pending = [(np.arange(self.cases), self)]
        while pending:
            cases, batch = pending.pop()
            if (pivot := batch._pivot(plans := planning(batch))) is None:
                yield cases, batch, plans
                continue
            gaps = batch.gaps(pivot)
            pending += [(half, self.part(half)) for half in (cases[gaps], cases[~gaps])]

    def gaps(self, variable: str) -> NDArray[np.bool_]:
        return np.equal(self.codes[variable], self.factors.graph.size[variable])

    def _pivot(self, plans: list[Plan]) -> str | None:
        """The column with gaps whose slicing would save most, if that pays for another plan."""
        overhead = COST_OF_GROUP * sum(len(plan.tables) for plan in plans)
        if not self.soft or sum(plan.program.cost for plan in plans) * self.cases <= overhead:
            return None
        spanned = Counter[str]()
        for plan in plans:
            distinct = len(self._distinct(plan.tables)[0])
            for slots, _, entries in plan.program.steps:
                spanned.update(dict.fromkeys("".join(map(plan.program.scopes.__getitem__, slots)), entries * distinct))
        size = self.factors.graph.size
        savings = {
            variable: spanned[variable] * (1 - 1 / size[variable]) * (1 - self.gaps(variable).mean())
            for variable in self.soft
            if variable not in self._unsliced and spanned[variable] > overhead
        }
        return max(
            (variable for variable in savings if savings[variable] > overhead), key=savings.__getitem__, default=None
        )

    def one_by_one(self, answer: Callable[[int], Floats | float]) -> Floats:
        """In the order of the cases, so that an error names the first one that has it."""
        distinct, inverse = self._distinct("".join(self.codes))
        np.minimum.at(distinct, inverse, np.arange(self.cases))
        answers = {case: answer(case) for case in sorted(distinct.tolist())}
        return np.array([answers[case] for case in distinct.tolist()]).take(inverse, axis=0)

    def totals(self, plan: Plan) -> tuple[Floats, Floats]:
        """The plan's result for each case, scaled to sum to 1 unless it is all 0, and the logarithm of its sum."""
        distinct, inverse = self._distinct(plan.tables)
        shares, logs = [], []
        for chunk in map(distinct.__getitem__, _chunks(len(distinct), plan.program, keep=False)):
            result = _with_cases(plan.program.forward(self._leaves(plan, chunk))[-1], chunk)
            total = result.sum(axis=0)
            scale = np.zeros(len(chunk))
            if (tiny := total < TRUSTED).any():
                leaves = [log(leaf) for leaf in self._leaves(plan, chunk[tiny])]
                exact = _with_cases(plan.program.forward(leaves, contract_logs)[-1], chunk[tiny])
                scale[tiny] = np.nan_to_num(exact.max(axis=0), neginf=0.0)
                result[:, tiny] = np.exp(exact - scale[tiny])
                total = result.sum(axis=0)
            shares.append((result / np.where(total > 0, total, 1.0)).T)
            logs.append(log(total) + scale)
        return np.concatenate(shares).take(inverse, axis=0), np.concatenate(logs).take(inverse)

    def beliefs(self, plan: Plan, slots: Sequence[int]) -> list[Floats]:
        """The posterior over each of these leaves, cases last. Those of an impossible case are all 0."""
        distinct, inverse = self._distinct(plan.tables)
        size = self.factors.graph.size
        found = [np.empty((*map(size.__getitem__, plan.scopes[slot]), len(distinct))) for slot in slots]

        def fill(cases: Ints, outputs: list[Floats], in_logs: bool) -> Floats:
            """Returns the logarithms of the totals."""
            leaves = self._leaves(plan, cases)
            multiply = contract_logs if in_logs else contract
            values = plan.program.forward([log(leaf) for leaf in leaves] if in_logs else leaves, multiply, keep=True)
            total = np.broadcast_to(values[-1], len(cases))
            seed = np.where(total > -np.inf, -total, -np.inf) if in_logs else 1 / np.maximum(total, TRUSTED)
            slopes = plan.program.backward(values, seed, multiply)
            for slot, output in zip(slots, outputs, strict=True):
                leaf = values[slot] if values[slot].ndim == output.ndim else values[slot][..., None]
                if in_logs:
                    np.exp(leaf + slopes[slot], out=output)
                else:
                    np.multiply(leaf, slopes[slot], out=output)
            return total if in_logs else log(total)

        for chunk in _chunks(len(distinct), plan.program, keep=True):
            outputs = [beliefs[..., chunk] for beliefs in found]
            logs = fill(distinct[chunk], outputs, in_logs=False)
            if len(tiny := np.flatnonzero(logs < math.log(TRUSTED))):
                exact = [output[..., tiny] for output in outputs]
                fill(distinct[chunk][tiny], exact, in_logs=True)
                for output, beliefs in zip(outputs, exact, strict=True):
                    output[..., tiny] = beliefs
        if len(distinct) < self.cases:
            found = [beliefs.take(inverse, axis=-1) for beliefs in found]
        return found

    def spread(self, scope: str, beliefs: Floats) -> Floats:
        """Beliefs over the unobserved variables of a scope, with the sliced ones put back and the cases first."""
        sliced = [variable for variable in scope if variable in self._sliced]
        beliefs = np.moveaxis(beliefs, -1, 0)
        if not sliced:
            return beliefs
        full = np.zeros((self.cases, *map(self.factors.graph.size.__getitem__, scope)))
        moved = np.moveaxis(full, [1 + scope.index(variable) for variable in sliced], range(1, len(sliced) + 1))
        moved[(np.arange(self.cases), *map(self.codes.__getitem__, sliced))] = beliefs
        return full

    def _distinct(self, tables: Iterable[str]) -> tuple[Ints, Ints]:
        """One case of each kind that these tables can tell apart, and each case's kind."""
        members = dict.fromkeys("".join(map(self.factors.graph.family.__getitem__, tables)))
        inverse, distinct = rank((self.codes[member] for member in members if member in self.codes), self.cases)
        if len(distinct) > max(1, self.cases * 3 // 4):  # too few repeats to pay for copying the results
            return np.arange(self.cases), np.arange(self.cases)
        return distinct, inverse

    def _leaves(self, plan: Plan, cases: Ints) -> list[Floats]:
        graph = self.factors.graph
        leaves = []
        for variable, scope in zip(plan.tables, plan.scopes, strict=False):
            table, family = self.factors[variable], graph.family[variable]
            if scope != family:
                sliced = [member for member in family if member not in scope]
                table = table.transpose([family.index(member) for member in (*scope, *sliced)])
                cells = np.ravel_multi_index(
                    [self.codes[member][cases] for member in sliced], table.shape[len(scope) :]
                )
                table = table.reshape(*table.shape[: len(scope)], -1).take(cells, axis=-1)
            leaves.append(table)
        for variable in plan.soft:
            codes, states = self.codes[variable][cases], graph.size[variable]
            leaves.append(((codes == np.arange(states)[:, None]) | (codes == states)).astype(np.float64))
        return leaves + [np.ones([graph.size[member] for member in scope]) for scope in plan.scopes[len(leaves) :]]


def _chunks(cases: int, program: Program, *, keep: bool) -> Iterator[slice]:
    """Few enough cases for a step to work in the cache, and enough for its calls to cost little."""
    held = program.cost if keep else 4 * program.widest
    step = max(1, min(max(CHUNK_ENTRIES // program.widest, LONG_AXIS), HELD_ENTRIES // held))
    return (slice(start, start + step) for start in range(0, cases, step))


def _with_cases(result: Floats, chunk: Ints) -> Floats:
    """As a fresh array of (states, cases). A plan that meets no column has one case, and no axis for it."""
    return np.array(result).reshape(-1, len(chunk))
