"""The net's own numbers break something that the expert asserts.

    assert P(Cancer = yes | XRay = abnormal) > 0.6

An assertion needs no data. The message gives both sides' values, and names the smallest change of one number that
would satisfy it, if there is one; the rest of that row keeps its proportions. The smallest change is not always the
right one: `bnlang sensitivity` lists the other numbers that the answer depends on. Revise the tables, or the
assertion. An assertion whose evidence is impossible fails too.
"""

from collections.abc import Iterator
from typing import TypedDict

from bnlang.audit.finding import Finding, Remark
from bnlang.audit.rules import Rule, untested
from bnlang.inference import ImpossibleEvidenceError, TooWideError
from bnlang.model import Network, Place, Query
from bnlang.model.names import spell, spell_query, spell_row
from bnlang.scoring.estimate import require
from bnlang.scoring.sensitivity import holds, smallest_change
from bnlang.wording import figures

NAME = "failed-assert"


class Evidence(TypedDict):
    left: float
    operator: str
    right: float
    change: dict[str, object] | None


def _check(network: Network, index: int) -> Finding | None:
    assertion, place = network.assertions[index], Place("assertion", "", index)
    sides = assertion.left, assertion.right
    nodes = tuple(dict.fromkeys(node for side in sides if isinstance(side, Query) for node in side.nodes))
    if not network.has_numbers(nodes):
        return untested.finding(place, "this assertion cannot be checked without the cases of `table from`", "", nodes)
    try:
        left, right = (require(network, side).probability if isinstance(side, Query) else side for side in sides)
        if holds(left, assertion.operator, right):
            return None
        change = smallest_change(network, assertion)
    except (ImpossibleEvidenceError, TooWideError) as error:
        return Finding(NAME, "error", place, f"the assertion cannot be checked: {error.message}", nodes=nodes)
    shown, bound = figures(left, right)
    if isinstance(assertion.right, Query):
        bound = f"{spell_query(network, assertion.right)}, which is {bound}"
    message = f"{spell_query(network, assertion.left)} is {shown}, and not {assertion.operator} {bound}"
    evidence = Evidence(left=left, operator=assertion.operator, right=right, change=vars(change) if change else None)
    if not change:
        return Finding(
            NAME, "error", place, message, nodes=nodes, help="no change of one number satisfies it", evidence=evidence
        )
    node = network[change.node]
    number = f"{spell(node.states[change.state])} in {spell_row(network, node, change.row)}"
    move = f"from {change.old:.6g} to {change.new:.12g}"
    return Finding(
        NAME,
        "error",
        place,
        message,
        nodes=nodes,
        help=f"the smallest change of one number that satisfies it: {number}, {move}",
        related=(Remark(f"change this number {move}", Place("number", change.node, change.row, change.state)),),
        evidence=evidence,
    )


def findings(network: Network) -> Iterator[Finding]:
    return filter(None, (_check(network, index) for index in range(len(network.assertions))))


RULE = Rule[Evidence](NAME, check_net=findings)
