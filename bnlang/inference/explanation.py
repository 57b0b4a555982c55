"""The most probable explanation: max-product elimination, and a walk back through it."""

import numpy as np

from bnlang.inference.contraction import add_logs, contract_logs, log
from bnlang.inference.factors import Evidence, Factors
from bnlang.inference.planner import Plan
from bnlang.inference.scheduling import Scheduler, greedy_order


def maximise(factors: Factors, plan: Plan, evidence: Evidence) -> tuple[dict[str, int], float]:
    """The best states of the unobserved nodes in one component, and ln P(those states, its evidence)."""
    graph = factors.graph
    free = set("".join(plan.scopes))
    # A noisy-max chain is no part of an explanation: it is summed out first, which joins the node's whole family.
    helpers = [variable for variable in sorted(free) if graph.variable[graph.owner[variable]] != variable]
    families = [graph.variables(factors.network[graph.owner[variable]].family) for variable in plan.tables]
    order = greedy_order(["".join(free.intersection(family)) for family in families], graph.size, by_fill=True)
    program = Scheduler(helpers + order, graph.size).schedule(plan.scopes, "", fuse=False)

    values = [log(leaf) for leaf in factors.leaves(plan, evidence)]
    choices = []
    for slots, subscripts, entries in program.steps:
        given = program.scopes[len(values)]
        eliminated = set(program.scopes[slots[0]]).difference(given)  # one variable at most
        operands = [values[slot] for slot in slots]
        if eliminated and eliminated.isdisjoint(helpers):
            terms, _ = add_logs(subscripts, operands)
            values.append(terms.max(axis=0))
            choices.append((eliminated.pop(), given, terms.argmax(axis=0).astype(np.int16)))
        else:
            values.append(contract_logs(subscripts, operands, entries))
    best: dict[str, int] = {}
    for variable, given, choice in reversed(choices):
        best[variable] = int(choice[tuple(best[other] for other in given)])
    return best, float(values[-1])
