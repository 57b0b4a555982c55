"""A link is absent from the data, or much weaker there than its table says.

A link that the data merely fail to confirm is not disputed: that is `too-little-data`. This finding needs enough
cases to show that the node follows its other parents alone, and not the table. A node with `table from` states no
strength, so there the cases must rule out an odds ratio of 1.5.

    node Leak {
      parents Seal, Shift     # leaks are as common by night as by day
      ...

Remove the link and merge its rows, or overrule the finding:

    accept superfluous-link Shift -> Leak because "the night shift does not log small leaks"
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bnlang.audit import wording
from bnlang.audit.claims import Claim
from bnlang.audit.finding import Finding, LinkEvidence
from bnlang.audit.rules import Offer, Rule
from bnlang.audit.rules.missing_link import about_link
from bnlang.model import Network, Node, Place
from bnlang.model.names import spell, spell_link
from bnlang.stats.thresholds import LEAST_ODDS_RATIO
from bnlang.wording import number

NAME = "superfluous-link"


def counted(network: Network, source: str, stated: Claim, repair: Node) -> Finding:
    """It quotes a row in which the table claims a difference that the cases would show."""
    implied, strata, test = stated.implied, stated.strata, stated.strata.test
    evidence = LinkEvidence(log_p=stated.log_p, g=test.statistic, df=test.df, noncentrality=implied.statistic)
    if stated.node.table_from is not None:
        return replace(
            finding(source, stated.parent, repair, evidence, ()),
            message=f"in `{source}`, the link {spell_link(stated.parent, repair.name)} is absent, or very weak",
            label=f"{spell(repair.name)} does not vary with {spell(stated.parent)}: G = {test.statistic:,.1f} on "
            f"{test.df} df, and the cases rule out an odds ratio of {LEAST_ODDS_RATIO}",
        )
    stratum, state, *values = implied.typical()
    notes = []
    for value in values:
        for at in np.flatnonzero((strata.stratum == stratum) & (strata.value == value)):
            name = wording.probability(network, repair.name, state, stated.node.parents, strata.configs[at])
            share = wording.share(strata.counts[at, state], strata.counts[at].sum())
            notes.append(f"{name} is {number(stated.theta[at, state])} in the net, and {share}")
    return finding(source, stated.parent, repair, evidence, tuple(notes))


def finding(source: str, parent: str, repair: Node, evidence: LinkEvidence, notes: tuple[str, ...]) -> Finding:
    """`notes` contrast two states of the parent. For a second opinion, the first of them is the label."""
    child, subject = repair.name, spell_link(parent, repair.name)
    message, label = (
        f"in `{source}`, {spell(child)} does not depend on {spell(parent)}",
        f"here {notes[0]}" if notes else "",
    )
    if is_counted := "effect" not in evidence:
        message = f"in `{source}`, the link {subject} is absent, or much weaker than the table says"
        label = f"{spell(child)} does not vary with {spell(parent)}"
    if "g" in evidence:
        predicted = evidence["noncentrality"] + evidence["df"]
        label += f": G = {evidence['g']:,.1f} on {evidence['df']} df, where the table predicts about {predicted:,.0f}"
    found = Finding(NAME, "warning", Place("parent", child, parent), message, source, (parent, child), label, notes)
    return about_link(replace(found, evidence=evidence, repair=(repair,)), "remove", is_counted)


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    merge = ", and merge the rows" if network[found.nodes[1]].table_from is None else ""
    yield Offer(f"Remove the link {spell_link(*found.nodes)}{merge}", "remove-link", found.repair)


RULE = Rule[LinkEvidence](
    NAME,
    fixes=_fixes,
    role="dispute",
    marks="link",
    is_faded=True,
    title="{1} does not seem to depend on {0} as the net says",
    meaning="The net says that {0} changes the chances of {1}. Going by\n"
    "{side}, it makes no difference, or a much smaller one.",
    decision="Does the influence exist? If not, remove the link or weaken it. "
    "If it does, accept the finding and say why.",
)
