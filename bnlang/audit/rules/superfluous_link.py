"""A link is absent from the data, or much weaker there than its table says.

A link that the data merely fail to confirm is not disputed: that is `too-little-data`. This finding needs enough
cases to show that the node follows its other parents alone, and not the table.

    node Leak {
      parents Seal, Shift     # leaks are as common by night as by day
      ...

Remove the link and merge its rows, or overrule the finding:

    accept superfluous-link Shift -> Leak because "the night shift does not log small leaks"
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bnlang.audit import wording
from bnlang.audit.claims import Claim, claim, stratify, unsupported
from bnlang.audit.finding import Finding, LinkEvidence, Remark
from bnlang.audit.relinking import without_link
from bnlang.audit.rules import Offer, Rule
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Network, Node, Place
from bnlang.model.names import spell, spell_link
from bnlang.stats.thresholds import SUPPORT
from bnlang.wording import number

NAME = "superfluous-link"


def disputes(copy: WorkingCopy) -> Iterator[Dispute]:
    source = copy.source
    for child, node in copy.claims.items():
        copy.tick()
        for parent in unsupported(source, node.name, node.parents):
            stated = claim(source, node, parent)
            # Once a link is gone, the merged rows are our own guess. Their being off says nothing of another link.
            is_merged = node.parents != copy.expert[child].parents
            if (
                stated.log_p <= copy.levels.superfluous
                and stated.implied.matters(copy.expert.tolerance)
                and not stratify(source, child, copy.network[child].parents, parent).test.is_significant(SUPPORT)
                and (gain := stated.gain(is_merged)) > (0 if is_merged else -np.inf)
            ):
                yield Dispute(NAME, (parent, child), gain, node.family, partial(_resolve, stated=stated))


def _resolve(copy: WorkingCopy, stated: Claim) -> Finding:
    source, parent, child = copy.source, stated.parent, stated.node.name
    if child in copy.tables:
        copy.excuse(child, claim(source, copy.tables[child], parent).makes_a_difference())
    copy.claims[child] = without_link(source, stated.node, parent)
    copy.repair(without_link(source, copy.network[child], parent))

    implied, strata = stated.implied, stated.strata
    residuals = (implied.table - implied.expected) / np.sqrt(np.maximum(implied.expected, 1))
    stratum, state, high = np.unravel_index(residuals.argmax(), residuals.shape)
    notes = []
    for value in (high, residuals[stratum, state].argmin()):
        for at in np.flatnonzero((strata.stratum == stratum) & (strata.value == value)):
            name = wording.probability(copy.expert, child, int(state), stated.node.parents, strata.configs[at])
            counted = wording.share(strata.counts[at, state], strata.counts[at].sum())
            notes.append(f"{name} is {number(stated.theta[at, state])} in the net, and {counted}")
    test = strata.test
    evidence = LinkEvidence(log_p=stated.log_p, g=test.statistic, df=test.df, noncentrality=implied.statistic)
    return finding(source.name, parent, without_link(source, copy.expert[child], parent), evidence, tuple(notes))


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
    return Finding(
        NAME,
        "warning",
        Place("parent", child, parent),
        message,
        source,
        (parent, child),
        label,
        notes if is_counted else (),
        wording.overrule("remove the link", NAME, subject, "" if is_counted else source),
        (Remark("the other end of the link", Place("node", parent)),) if is_counted else (),
        evidence,
        subject,
        repair=(repair,),
    )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    yield Offer(f"Remove the link {spell_link(*found.nodes)}, and merge the rows", "remove-link", found.repair)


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
