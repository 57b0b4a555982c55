"""The data show a dependence that the net does not have.

Given its parents, a node should be independent of everything that it does not lead to. Here one more node still
tells something about it.

    node Leak {
      parents Seal        # the data say that Temperature matters too
      ...

The link may be direct, or stand for a common cause that the net lacks, or come from how the cases were chosen.
Where the data cannot tell two links apart, or a link from its reverse, the finding names the alternatives.
`bnlang check --by COLUMN` shows whether it comes from one site or machine.

Where they do not show the direction, there is a fix for each, and the first keeps your roots as roots. `tiers` and
`forbid` rule out directions that you know to be wrong.

Add the link, or overrule the finding:

    accept missing-link Temperature -> Leak because "hot units are inspected more often"
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bnlang.audit import wording
from bnlang.audit.claims import Strata
from bnlang.audit.finding import Finding, LinkEvidence, Remark
from bnlang.audit.rules import Offer, Rule
from bnlang.model import Network, Node, Place
from bnlang.model.names import spell, spell_link
from bnlang.stats.tails import log_chi2_tail
from bnlang.stats.thresholds import SUPPORT
from bnlang.wording import number

NAME = "missing-link"
_FAINT = -12.0  # in ln p: above this, the rows may each be too sparse for G to show what they share


def counted(
    network: Network, source: str, parents: tuple[str, ...], parent: str, strata: Strata, repair: Node
) -> Finding:
    """`strata` holds the cases by all the `parents` that the data suggest, and `repair` adds this one alone."""
    own, test = network[repair.name], strata.test
    notes, state, config = wording.contrast(network, own.name, parents, parent, strata)
    if set(parents) != set(repair.parents):
        notes += (f"this holds even with the other changes to the parents of {spell(own.name)} that the data suggest",)
    elif config is not None:
        stated = own.distribution.probabilities(np.array([[config[name] for name in own.parents]], np.intp))
        notes += (f"the net says {number(stated[0, state])} for both",)
    evidence = LinkEvidence(g=test.statistic, df=test.df, log_p=test.log_p, cases=round(test.table.sum()))
    found = finding(source, parent, repair, evidence, notes)
    if test.log_p > _FAINT:
        statistic, df = test.pooled()
        if (log_p := float(log_chi2_tail(statistic, df))) < test.log_p + SUPPORT:
            figures = f"χ² = {statistic:,.1f} on {df} df over all its rows together, {wording.p_value(log_p)}"
            return replace(found, label=f"{spell(own.name)} also depends on {spell(parent)}: {figures}")
    return found


def finding(source: str, parent: str, repair: Node, evidence: LinkEvidence, notes: tuple[str, ...]) -> Finding:
    """`notes` contrast two states of the parent. Without a G-test, the first of them is the label."""
    child, subject = repair.name, spell_link(parent, repair.name)
    depends = f"{spell(child)} also depends on {spell(parent)}"
    message, label = f"in `{source}`, {depends}", f"there {notes[0]}"
    if is_counted := "g" in evidence:
        message = f"`{source}` suggests a link that the net lacks: {subject}"
        label = f"{depends}: G = {evidence['g']:,.1f} on {evidence['df']} df, {wording.p_value(evidence['log_p'] or 0)}"
    found = Finding(NAME, "warning", Place("parents", child), message, source, (parent, child), label, notes)
    return about_link(replace(found, evidence=evidence, repair=(repair,)), "add", is_counted)


def about_link(found: Finding, verb: str, is_counted: bool) -> Finding:
    """With its subject and advice. Against a second opinion, the label says all."""
    subject = spell_link(*found.nodes)
    help = wording.overrule(f"{verb} the link", found.rule, subject, "" if is_counted else found.source)
    related = (Remark("the other end of the link", Place("node", found.nodes[0])),)
    return replace(found, notes=found.notes * is_counted, help=help, related=related * is_counted, subject=subject)


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    for link, repair in ((found.nodes, found.repair), (found.nodes[::-1], found.turned)):
        yield Offer(f"Add the link {spell_link(*link)}, with rows from {spell(found.source)}", "add-link", repair)


RULE = Rule[LinkEvidence](
    NAME,
    fixes=_fixes,
    role="dispute",
    marks="link",
    is_undirected=True,
    title="{1} seems to depend on {0}, but the net has no such link",
    meaning="The net says that, other things being equal, {0} makes no difference to {1}.\n"
    "Going by {side}, it does. That shows a connection, and not what causes what.",
    decision="Is there a real connection? If so, add the link. "
    "If it comes of how the cases were gathered, accept the finding and say why.",
)
