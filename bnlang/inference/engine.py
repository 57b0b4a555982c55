"""Exact inference on one net, by variable elimination."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from bnlang.errors import BnlangError
from bnlang.inference import gaps
from bnlang.inference.batches import TRUSTED, EvidenceBatch
from bnlang.inference.contraction import contract_logs, log
from bnlang.inference.errors import ImpossibleEvidenceError, TooWideError
from bnlang.inference.explanation import maximise
from bnlang.inference.factors import Evidence, Factors
from bnlang.inference.graph import FEW_ROOTS, outline
from bnlang.inference.intervals import Gradient
from bnlang.inference.messages import Messages
from bnlang.inference.planner import SWITCH, Plan, Planner, planner_for
from bnlang.inference.possibility import PossibleCases
from bnlang.limits import MAX_INFERENCE_ENTRIES
from bnlang.model import Floats, Ints, Network, Query, Term
from bnlang.model.names import spell
from bnlang.model.network import mutilated

Observations = Mapping[str, int | Floats]  # a state's index, or a likelihood for each state
Columns = Mapping[str, Ints]  # the code len(states) means missing

KEPT_INTERVENTIONS = 16
TYPICAL_BATCH = 1000  # distinct cases
ONE_PASS_ENTRIES = 2**24  # past this, pruned queries one node at a time beat a pass over the whole net


class Engine:
    """Cheap to make: nets that differ only in their numbers share their plans."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self._planner = planner_for(outline(network), 1)
        self._graph = self._planner.graph
        self._factors = Factors(network, self._graph)
        self._messages = Messages(self._factors)
        self._intervened: dict[frozenset[str], Engine] = {}

    def intervening(self, nodes: Iterable[str]) -> "Engine":
        """The engine in which evidence on these nodes sets them, as `do` does."""
        if not (key := frozenset(nodes)):
            return self
        if (engine := self._intervened.get(key)) is None:
            if len(self._intervened) >= KEPT_INTERVENTIONS:
                self._intervened.clear()
            engine = self._intervened[key] = Engine(mutilated(self.network, key))
        return engine

    def posterior(self, targets: Sequence[str], evidence: Observations) -> Floats:
        """P(targets | evidence), with an axis for each target."""
        keep = self._graph.variables(targets)
        if len(set(keep)) < len(keep):
            raise BnlangError("a node is listed twice among the targets")
        known = self._evidence(evidence, unsliced=keep)
        plan = self._planner.joint(keep, keep, *known.pattern)
        joint, log_total = self._run(plan, known)
        if log_total == -math.inf or not self._is_possible(known, settled=plan.tables):
            raise self._impossible(evidence)
        return joint

    def gradient(self, query: Query) -> Gradient:
        """The answer to a query whose terms all have states, and every derivative of it from one backward pass."""
        if query.intervened:
            probability, rows = self.intervening(query.intervened).gradient(replace(query, intervened=()))
            return Gradient(probability, {name: rows[name] for name in rows if name not in query.intervened})
        evidence = self._observations(query.evidence)
        known = self._evidence(evidence)
        # SWITCH turns the targets on and off, so one elimination gives both P(targets, evidence) and P(evidence).
        targets, switches, is_excluded = "", [], False
        for node, state in query.targets:
            variable = self._graph.variable[node]
            if variable in known.hard:
                is_excluded |= known.hard[variable] != state
            else:
                targets += variable
                switches.append(np.ones((self._graph.size[variable], 2)))
                switches[-1][:, 0] = np.arange(self._graph.size[variable]) == state
        if is_excluded or not targets:
            if not self._is_possible(known):
                raise self._impossible(evidence)
            return Gradient(float(not is_excluded), {})
        plan = self._planner.joint(targets, SWITCH, *known.pattern, tuple(target + SWITCH for target in targets))
        program, values = plan.program, self._messages.forward(plan, known, switches, keep=True)
        if in_logs := values[-1][1] < TRUSTED:
            values = program.forward([*map(log, values[: len(plan.scopes)])], contract_logs, keep=True)
        both, given = values[-1].tolist()
        if given == -math.inf or not self._is_possible(known, settled=plan.tables):
            raise self._impossible(evidence)
        if in_logs:
            probability = math.exp(both - given)
            rising = program.backward(values, np.array([-given, -math.inf]), contract_logs)
            falling = program.backward(values, np.array([-math.inf, both - 2 * given]), contract_logs)
            # The slope at a stated 0 can be beyond any float.
            slopes = [
                np.exp(up.clip(max=700)) - np.exp(down.clip(max=700)) for up, down in zip(rising, falling, strict=True)
            ]
        else:
            probability = both / given
            slopes = program.backward(values, np.array([1 / given, -probability / given]))
        return Gradient(min(probability, 1.0), self._factors.row_slopes(plan, slopes, known.hard))

    def most_probable(self, evidence: Observations) -> tuple[dict[str, int], float]:
        """The likeliest states of all the nodes without hard evidence, and ln P(those states | evidence)."""
        known = self._evidence(evidence)
        log_evidence = self._log_total(known, "".join(known.pattern))
        if log_evidence == -math.inf:
            raise self._impossible(evidence)
        best, log_joint = {}, 0.0
        for plan in self._planner.parts("".join(self._graph.family), "", *known.pattern):
            states, log_part = maximise(self._factors, plan, known)
            best.update(states)
            log_joint += log_part
        explanation = {name: best[variable] for name, variable in self._graph.variable.items() if variable in best}
        return explanation, min(log_joint - log_evidence, 0.0)

    def marginals(self) -> dict[str, Floats]:
        """Every node's distribution without evidence."""
        try:
            plans = self._planner.parts("".join(self._graph.family), "", "", "")
        except TooWideError:
            plans = []
        found = {}
        for plan in plans:
            if plan.program.cost <= ONE_PASS_ENTRIES:
                beliefs = EvidenceBatch(self._factors, {}).beliefs(plan, range(len(plan.tables)))
                for variable, belief in zip(plan.tables, beliefs, strict=True):
                    found[variable] = belief.reshape(-1, self._graph.size[variable]).sum(axis=0)
        return {
            name: found[variable] if variable in found else self.posterior([name], {})
            for name, variable in self._graph.variable.items()
        }

    def posteriors(self, target: str, columns: Columns) -> Floats:
        """(cases, states): P(target | each case's observed cells). An impossible case raises."""
        shares = self.predictions(target, columns)
        if len(impossible := np.flatnonzero(np.isnan(shares[:, 0]))):
            case = int(impossible[0])
            raise self._impossible(EvidenceBatch(self._factors, columns).observations(case), case)
        return shares

    def predictions(self, target: str, columns: Columns, *, are_possible: bool = False) -> Floats:
        """Like `posteriors`, with a row of NaN for each impossible case. Knowing that there is none saves time."""
        keep = self._graph.variable[target]
        batch = EvidenceBatch(self._factors, columns, unsliced=keep)
        shares = np.empty((batch.cases, self._graph.size[keep]))
        for cases, elimination in gaps.for_target(batch, self._planner, keep, are_possible) if batch.cases else ():
            if elimination:
                is_possible = elimination.forward() > -math.inf
                shares[cases] = np.where(is_possible[:, None], elimination.posterior(keep), np.nan)
            elif len(cases) == batch.cases:
                return self._planned_predictions(keep, batch)
            else:
                shares[cases] = self._planned_predictions(keep, batch.part(cases))
        return shares

    def _planned_predictions(self, keep: str, batch: EvidenceBatch) -> Floats:
        def planning(group: EvidenceBatch) -> list[Plan]:
            main = self._batch_planner.joint(keep, keep, group.hard, group.soft)
            outside = sorted(group.codes.keys() - main.tables)
            doubtful = [variable for variable in outside if not all(self._factors.safe_states(variable))]
            return [main, *self._batch_planner.parts("".join(doubtful), "", group.hard, group.soft)]

        def alone(case: int) -> Floats:
            known = self._evidence(batch.observations(case), unsliced=keep)
            plan = self._planner.joint(keep, keep, *known.pattern)
            shares, log_total = self._run(plan, known)
            is_possible = log_total > -math.inf and self._is_possible(known, settled=plan.tables)
            return shares if is_possible else np.full_like(shares, np.nan)

        if not batch.is_worthwhile(planning):
            return batch.one_by_one(alone)
        shares, logs = np.empty((batch.cases, self._graph.size[keep])), np.empty(batch.cases)
        for cases, group, (main, *others) in batch.groups(planning):
            shares[cases], total = group.totals(main)
            logs[cases] = sum((group.totals(plan)[1] for plan in others), total)
        shares[logs == -math.inf] = np.nan
        return shares

    def log_likelihoods(self, columns: Columns) -> Floats:
        """(cases,): ln P(each case's observed cells), which is -inf for an impossible case."""
        batch = EvidenceBatch(self._factors, columns)
        logs = np.empty(batch.cases)
        for cases, elimination in gaps.for_likelihood(batch, self._planner):
            logs[cases] = elimination.forward() if elimination else self._planned_logs(batch.part(cases))
        return logs

    def _planned_logs(self, batch: EvidenceBatch) -> Floats:
        def alone(case: int) -> float:
            known = self._evidence(batch.observations(case))
            return self._log_total(known, "".join(known.hard))

        def planning(group: EvidenceBatch) -> list[Plan]:
            return self._batch_planner.parts(group.hard + group.soft, "", group.hard, group.soft)

        if not batch.is_worthwhile(planning):
            return batch.one_by_one(alone)
        logs = np.empty(batch.cases)
        for cases, group, plans in batch.groups(planning):
            logs[cases] = sum(group.totals(plan)[1] for plan in plans)
        return logs

    def family_posteriors(self, columns: Columns, nodes: Iterable[str]) -> dict[str, Floats]:
        """(cases, *parent_shape, states) for each node: P(its family | each case's observed cells).

        They are all 0 in a case whose cells that bear on the family are impossible.
        """
        batch = EvidenceBatch(self._factors, columns)
        families = self._families(nodes)
        shapes = {
            variable: (batch.cases, *map(self._graph.size.__getitem__, family)) for variable, family in families.items()
        }
        if (entries := sum(map(math.prod, shapes.values()))) > MAX_INFERENCE_ENTRIES:
            raise TooWideError(entries)
        found = {variable: np.empty(shape) for variable, shape in shapes.items()}
        groups = batch.groups(lambda group: self._family_plans(group, families)) if batch.cases else ()
        for cases, group, plans in groups:
            for plan in plans:
                slots = {variable: slot for slot, variable in enumerate(plan.tables) if variable in families}
                slots |= {scope[-1]: slot for slot, scope in enumerate(plan.extras, len(plan.tables) + len(plan.soft))}
                beliefs = group.beliefs(plan, list(slots.values()))
                for variable, belief in zip(slots, beliefs, strict=True):
                    found[variable][cases] = group.spread(families[variable], belief)
        return {self._graph.owner[variable]: found[variable] for variable in families}

    def eliminations(self, columns: Columns, nodes: Iterable[str]) -> Iterator[gaps.Share]:
        """The cases in parts, each with a way to these nodes' families if one is quicker than `family_posteriors`."""
        return gaps.for_families(EvidenceBatch(self._factors, columns), self._planner, self._families(nodes))

    def cost(self, columns: Columns, nodes: Iterable[str]) -> int:
        """The entries that `family_posteriors` spans for each case of one group, or the size at which it is refused."""
        try:
            plans = self._family_plans(EvidenceBatch(self._factors, columns), self._families(nodes))
        except TooWideError as refusal:
            return refusal.entries
        return sum(plan.program.cost for plan in plans)

    @cached_property
    def _batch_planner(self) -> Planner:
        return planner_for(outline(self.network), TYPICAL_BATCH)

    def _families(self, nodes: Iterable[str]) -> dict[str, str]:
        return {self._graph.variable[name]: self._graph.variables(self.network[name].family) for name in nodes}

    def _family_plans(self, batch: EvidenceBatch, families: Mapping[str, str]) -> list[Plan]:
        # No table spans a noisy-max node's family, so a factor of ones stands in for it.
        extras = tuple(family for variable, family in families.items() if variable in self._graph.chain)
        return self._batch_planner.parts("".join(families), batch.hard + batch.soft, batch.hard, batch.soft, extras)

    def _observations(self, terms: Iterable[Term]) -> dict[str, int]:
        states: dict[str, int] = {}
        for node, state in terms:
            assert state is not None
            if states.setdefault(node, state) != state:
                raise ImpossibleEvidenceError(self.network, (Term(node, states[node]), Term(node, state)))
        return states

    def _evidence(self, observations: Observations, unsliced: str = "") -> Evidence:
        hard, soft = {}, {}
        for name, value in observations.items():
            variable = self._graph.variable[name]
            states = self._graph.size[variable]
            if isinstance(value, np.ndarray):
                if value.shape != (states,) or not (value.min() >= 0 and 0 < value.max() < math.inf):
                    raise BnlangError(
                        f"soft evidence on {spell(name)} needs {states} finite likelihoods, none negative and not all 0"
                    )
                soft[variable] = value / value.max()
            elif variable in unsliced:
                soft[variable] = (np.arange(states) == value).astype(np.float64)
            else:
                hard[variable] = value
                if value == states - 1 and variable in self._graph.chain:
                    # No cause had any effect: the whole chain is known, and the causes stay independent.
                    hard.update(dict.fromkeys(self._graph.chain[variable], value))
        return Evidence(hard, soft)

    def _run(self, plan: Plan, known: Evidence) -> tuple[Floats, float]:
        """The plan's result scaled to sum to 1, if it can be, and the logarithm of its sum."""
        result, scale = self._messages.forward(plan, known)[-1], 0.0
        if (total := result.sum()) < TRUSTED:
            leaves = self._factors.leaves(plan, known)
            result = plan.program.forward([log(leaf) for leaf in leaves], contract_logs)[-1]
            if (scale := float(result.max())) == -math.inf:
                return result, scale
            result = np.exp(result - scale)
            total = result.sum()
        return result / total, math.log(total) + scale

    def _log_total(self, known: Evidence, starts: str, roots: str = "") -> float:
        """ln P(the evidence on `starts`, and on the `roots` joined to them), with the rest set by intervention."""
        return sum(self._run(plan, known)[1] for plan in self._planner.parts(starts, roots, *known.pattern))

    def _is_possible(self, known: Evidence, settled: Collection[str] = ()) -> bool:
        """Evidence that cannot move an answer can still be impossible, but only where its table holds a 0."""
        safe = self._factors.safe_states
        hard, soft = known
        unsafe = {variable for variable, state in hard.items() if not safe(variable)[state]}
        unsafe.update([variable for variable, weights in soft.items() if not weights[safe(variable)].any()])
        if not unsafe or not (doubtful := unsafe.difference(settled)):
            return True
        roots = "".join(sorted(doubtful))
        starts = self._possible_cases.doubtful(roots, known) if len(roots) <= FEW_ROOTS else roots
        return not starts or self._log_total(known, starts, roots) > -math.inf

    @cached_property
    def _possible_cases(self) -> PossibleCases:
        return PossibleCases(self._factors)

    def _impossible(self, observations: Observations, case: int | None = None) -> ImpossibleEvidenceError:
        """Drop ever smaller runs of the evidence while it stays impossible; what is left is the conflict."""

        def is_conflict(names: list[str]) -> bool:
            try:
                return not self._is_possible(self._evidence({name: observations[name] for name in names}))
            except TooWideError:
                return False

        conflict = list(observations)
        run = len(conflict)
        while run > 1:
            run = (run + 1) // 2
            for start in reversed(range(0, len(conflict), run)):
                if is_conflict(rest := conflict[:start] + conflict[start + run :]):
                    conflict = rest
        values = [observations[name] for name in conflict]
        states = [None if isinstance(value, np.ndarray) else int(value) for value in values]
        return ImpossibleEvidenceError(self.network, tuple(map(Term, conflict, states)), case)


@lru_cache(16)
def engine_of(network: Network) -> Engine:
    return Engine(network)
