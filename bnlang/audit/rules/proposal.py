"""The verdict of the data on a `propose` block.

The block's links are judged as one set. Those that it adds, and those that it removes, are each tested in the graph
that has them all; the MDL difference weighs the whole proposal against the net, and is positive if the proposal is
the shorter description. Where that graph has a cycle, as when a link is reversed, the MDL difference stands alone.

    propose "age acts on breathing, not on cancer" {
      add Age -> Dyspnoea
      remove Age -> Cancer
    }

The tests are at the block's own `alpha`, or else at the net's.

This is information only. Make the change if it convinces you, and delete the block when you are done with it.
"""

import math
from collections.abc import Iterator
from typing import TypedDict, cast

from bnlang.audit import wording
from bnlang.audit.finding import Finding
from bnlang.audit.links import Comparison, compare
from bnlang.audit.rules import Rule
from bnlang.audit.working import WorkingCopy
from bnlang.model import Link, Network, Place, Proposal
from bnlang.model.names import spell_link
from bnlang.model.network import reach
from bnlang.stats.thresholds import DECISIVE
from bnlang.wording import listed

NAME = "proposal"


class Evidence(TypedDict, total=False):
    verdict: str
    mdl: float
    alpha: float
    added: dict[str, float]
    removed: dict[str, float]


def findings(copy: WorkingCopy) -> Iterator[Finding]:
    source = copy.source.name
    for index, proposal in enumerate(copy.expert.proposals):
        verdict, notes, evidence = _judge(copy, proposal)
        yield Finding(
            NAME,
            "info",
            Place("proposal", "", index),
            f"`{source}` {verdict} this proposal",
            source,
            tuple(dict.fromkeys(name for link in (*proposal.added, *proposal.removed) for name in link)),
            _weighed(evidence["mdl"]) if evidence else "",
            notes,
            evidence=evidence | {"verdict": verdict},
        )


def _weighed(mdl: float) -> str:
    better = "the proposal" if mdl > 0 else "the net as written"
    summary = "the two fit about equally well" if abs(mdl) < DECISIVE else f"{better} fits better"
    return f"allowing for their sizes, {summary} (MDL difference {mdl:+,.1f})"


def _judge(copy: WorkingCopy, proposal: Proposal) -> tuple[str, tuple[str, ...], Evidence]:
    network, union = copy.expert, (*copy.expert.links, *proposal.added)
    sides = {"added": proposal.added, "removed": proposal.removed}
    compared = {side: compare(network, copy.source, links, union) for side, links in sides.items() if links}
    tests = {side: test for side, test in compared.items() if test}
    children = {link.child for links in sides.values() for link in links}
    columns = {name for link in union if link.child in children for name in link}
    if not tests or len(tests) < len(compared) or columns & copy.distrusted:
        return "cannot judge", ("its families are not all recorded in a fair sample of trusted cases",), {}
    # With empty cells the two sides rest on different cases, so their fits are put on the same number.
    cases = min(test.cases for test in tests.values())
    gains = {side: test.mdl - test.g / 2 * (1 - cases / test.cases) for side, test in tests.items()}
    mdl = gains.get("added", 0.0) - gains.get("removed", 0.0)
    if _has_cycle(network, proposal.added):
        verdict = "cannot decide on" if abs(mdl) < DECISIVE else "supports" if mdl > 0 else "speaks against"
        return verdict, ("the two graphs are not nested, so there is no test beside the MDL difference",), {"mdl": mdl}
    alpha = proposal.alpha or network.alpha
    votes = {_vote(side, test, alpha) for side, test in tests.items()}
    if True in votes:
        verdict = "supports" if len(votes) == 1 else "supports only part of"
    else:
        verdict = "speaks against" if False in votes else "cannot decide on"
    notes = tuple(
        f"{listed(spell_link(*link) for link in sides[side])}, to be {side}, "
        f"{'shows' if test.log_p <= math.log(alpha) else 'does not show'} in the data: {test.figures}; "
        f"non-central tail {wording.p_value(math.log(max(test.noncentral_p, 1e-300)))}"
        for side, test in tests.items()
    )
    return (
        verdict,
        notes,
        cast(Evidence, {"mdl": mdl, "alpha": alpha, **{side: test.as_json() for side, test in tests.items()}}),
    )


def _vote(side: str, test: Comparison, alpha: float) -> bool | None:
    """Whether the cases are for this half of a proposal. A link that was too weak to see is not thereby absent."""
    if test.log_p <= math.log(alpha):
        return side == "added"
    is_absent = test.mdl <= -DECISIVE if side == "added" else test.noncentral_p <= alpha
    return side == "removed" if is_absent else None


def _has_cycle(network: Network, added: tuple[Link, ...]) -> bool:
    def parents(name: str) -> tuple[str, ...]:
        return (*network[name].parents, *(parent for parent, child in added if child == name))

    return any(child in reach([parent], parents) for parent, child in added)


RULE = Rule[Evidence](
    NAME, check_cases=findings, meaning="The author has considered a change, “{declared}”: {message}."
)
