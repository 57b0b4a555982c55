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
from dataclasses import replace
from functools import partial

import numpy as np

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.claims import SUPPORT, Claim, claim, stratify, unsupported
from bnlang.audit.finding import Finding, Remark
from bnlang.audit.relinking import without_link
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Node, Place
from bnlang.model.names import spell, spell_link
from bnlang.wording import number

RULE = "superfluous-link"


def disputes(copy: WorkingCopy) -> Iterator[Dispute]:
    source = copy.source
    for child, node in copy.claims.items():
        copy.tick()
        for parent in unsupported(source, node):
            stated = claim(source, node, parent)
            # Once a link is gone, the merged rows are our own guess. Their being off says nothing of another link.
            is_merged = node.parents != copy.expert[child].parents
            if (
                stated.log_p <= copy.levels.superfluous
                and stated.implied.matters(copy.expert.tolerance)
                and not stratify(source, child, copy.network[child].parents, parent).test.is_significant(SUPPORT)
                and (gain := stated.gain(is_merged)) > (0 if is_merged else -np.inf)
            ):
                acceptance = covering(copy.expert, source.name, RULE, (parent, child))
                yield Dispute(RULE, (parent, child), gain, node.family, partial(_resolve, stated=stated), acceptance)


def _resolve(copy: WorkingCopy, stated: Claim) -> Finding:
    source, parent, child = copy.source, stated.parent, stated.node.name

    def without(node: Node) -> Node:
        return source.memo((RULE, node, parent), lambda: without_link(copy.network, source, node, parent))

    if child in copy.tables:
        copy.excuse(child, claim(source, copy.tables[child], parent).makes_a_difference())
    copy.claims[child] = without(stated.node)
    copy.repair(without(copy.network[child]))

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
    found = finding(copy, parent, without(copy.expert[child]), tuple(notes), stated.log_p)
    return replace(
        found,
        label=f"{found.label}: G = {test.statistic:,.1f} on {test.df} df, "
        f"where the table predicts about {implied.statistic + test.df:,.0f}",
        evidence={**found.evidence, "g": test.statistic, "df": test.df, "noncentrality": implied.statistic},
    )


def finding(copy: WorkingCopy, parent: str, repair: Node, notes: tuple[str, ...], log_p: float) -> Finding:
    child, source = repair.name, copy.source.name
    subject = spell_link(parent, child)
    return Finding(
        RULE,
        "warning",
        Place("parent", child, parent),
        f"in `{source}`, the link {subject} is absent, or much weaker than the table says",
        source,
        (parent, child),
        f"{spell(child)} does not vary with {spell(parent)}",
        notes,
        wording.overrule("remove the link", RULE, subject),
        (Remark("the other end of the link", Place("node", parent)),),
        {"log_p": log_p},
        subject,
        repair=(repair,),
    )
