"""A link seems to run the other way.

The direction of a link decides which other nodes are independent. Two causes of one effect are independent until the
effect is known, while the two ends of a chain are not. The cases fit the independences of the reverse link, and not
those of yours. A link whose direction makes no such difference is never reported.

    node Seal {
      parents Leak        # the data say that Seal and Pressure both lead to Leak
      ...

The data show a pattern, and an unrecorded cause or the way that cases were chosen can make the same one. Turn the
link round, rule that out with `forbid` or `tiers`, or overrule the finding:

    accept reversed-link Leak -> Seal because "seals are replaced after a leak"
"""

from collections.abc import Iterator
from typing import TypedDict

from bnlang.audit import wording
from bnlang.audit.claims import Strata
from bnlang.audit.finding import Finding, Remark
from bnlang.audit.rules import Offer, Rule
from bnlang.model import Link, Network, Node, Place
from bnlang.model.names import spell, spell_link

NAME = "reversed-link"


class Evidence(TypedDict):
    contradiction: list[str] | None  # two nodes that the link's direction makes independent, and the cases do not


def finding(
    source: str, link: Link, gain: float, contradiction: tuple[Link, Strata] | None, repair: tuple[Node, ...]
) -> Finding:
    subject, notes = spell_link(*link), []
    if contradiction:
        (other, node), test = contradiction[0], contradiction[1].test
        notes.append(
            f"as the link runs now, {spell(node)} cannot depend on {spell(other)} once its parents are known, but it "
            f"does: G = {test.statistic:,.1f} on {test.df} df, {wording.p_value(test.log_p)}"
        )
    return Finding(
        NAME,
        "warning",
        Place("parent", link.child, link.parent),
        f"in `{source}`, the link {subject} seems to run the other way",
        source,
        tuple(link),
        f"{spell_link(*link[::-1])} fits better, by {gain:,.1f} in log-likelihood",
        tuple(notes),
        wording.overrule("turn the link round", NAME, subject),
        (Remark("the other end of the link", Place("node", link.parent)),),
        Evidence(contradiction=list(contradiction[0]) if contradiction else None),
        subject,
        repair=repair,
    )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    title = f"Turn the link round to {spell_link(*found.nodes[::-1])}, with rows from {spell(found.source)}"
    yield Offer(title, "reverse-link", found.repair)


RULE: Rule[Evidence] = Rule(
    NAME,
    fixes=_fixes,
    role="dispute",
    marks="link",
    suggests_reverse=True,
    plotted=lambda found: [Place("parent", at[1], at[0])] if (at := RULE.evidence(found)["contradiction"]) else [],
    title="The link from {0} to {1} seems to run the other way",
    meaning="The direction of a link decides which other things go together.\n"
    "Going by {side}, the reverse fits better: the net, as its link runs now, cannot have the dependence that is seen.",
    decision="Which comes first? If it is {1}, turn the link round. If not, accept the finding and say why.",
)
