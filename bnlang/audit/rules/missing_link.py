"""The data show a dependence that the net does not have.

Given its parents, a node should be independent of everything that it does not lead to. Here one more node still
tells something about it.

    node Leak {
      parents Seal        # the data say that Temperature matters too
      ...

The link may be direct, or stand for a common cause that the net lacks, or come from how the cases were chosen.
Where the data cannot tell two links apart, or a link from its reverse, the finding names the alternatives.
`bnlang check --by COLUMN` shows whether it comes from one site or machine.

Add the link, or overrule the finding:

    accept missing-link Temperature -> Leak because "hot units are inspected more often"
"""

import math
from bisect import insort
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from bnlang.audit import wording
from bnlang.audit.acceptance import applicable
from bnlang.audit.claims import stratify
from bnlang.audit.finding import Finding, LinkEvidence, Remark
from bnlang.audit.relinking import can_add, with_link
from bnlang.audit.rules import Offer, Rule
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Ints, Link, Network, Node, Place
from bnlang.model.names import spell, spell_link
from bnlang.model.tables import fits_table
from bnlang.sources.cases import CaseSource
from bnlang.sources.fitting import with_parents
from bnlang.sources.memo import remembered
from bnlang.stats.independence import GTest, screen
from bnlang.stats.rows import bic_penalty, distinct, half_deviance
from bnlang.stats.tails import log_chi2_tail
from bnlang.stats.thresholds import DECISIVE, SUPPORT
from bnlang.wording import number

NAME = "missing-link"
_RUNNERS_UP = 5
_MOST_CELLS = 2**22  # counted at once


@dataclass
class _Screened:
    """What is known of one family against the other columns."""

    tested: int = 0  # a set of bits
    suspects: list[tuple[str, float, GTest]] = field(default_factory=list)
    runners_up: list[tuple[float, str]] = field(default_factory=list)  # the best few that did not pass


@remembered
def _screened(source: CaseSource, child: str, parents: tuple[str, ...]) -> _Screened:
    return _Screened()


def suspects(copy: WorkingCopy) -> dict[str, list[tuple[str, float, GTest]]]:
    """For each node, the parents that passed the screen, best first, with the screen's ln p and their tests."""
    screened = {
        name: _screened(copy.source, name, node.parents)
        for name, node in copy.network.nodes.items()
        if name in copy.bit and copy.can_count(name)
    }
    _screen(copy, screened)
    return {
        child: [entry for entry in found.suspects if copy.candidates[child] & copy.bit.get(entry[0], 0)]
        for child, found in screened.items()
        if found.suspects
    }


def ranking(copy: WorkingCopy) -> list[Link]:
    """The likeliest links that the net lacks, significant or not, best first."""
    ranked = [(test.log_p, parent, child) for child, found in suspects(copy).items() for parent, _, test in found]
    for child, node in copy.network.nodes.items():
        runners_up = _screened(copy.source, child, node.parents).runners_up
        ranked += [(rough, parent, child) for rough, parent in runners_up if copy.candidates[child] & copy.bit[parent]]
    return [Link(parent, child) for _, parent, child in sorted(ranked)]


def disputes(copy: WorkingCopy) -> Iterator[Dispute]:
    """For each node: its best link, that link's alternatives, and those that the expert has accepted."""
    accepted = {acceptance.nodes for _, acceptance in applicable(copy.expert, copy.source.name, NAME)}
    for child, found in suspects(copy).items():
        best = 0.0
        for parent, rough, test in found:
            copy.tick()
            is_wanted = rough <= best + DECISIVE or (parent, child) in accepted
            if is_wanted and (dispute := _dispute(copy, parent, child, test)):
                best = min(best, test.log_p)
                yield dispute


def _dispute(copy: WorkingCopy, parent: str, child: str, test: GTest) -> Dispute | None:
    network, node = copy.network, copy.network[child]
    if not (
        test.is_significant(copy.levels.missing) and test.matters(network.tolerance) and can_add(network, node, parent)
    ):
        return None
    resolve = partial(_resolve, parent=parent, child=child, test=test)
    return Dispute(NAME, (parent, child), _table_gain(copy, child, test) - test.log_p, node.family, resolve)


def behind(copy: WorkingCopy, best: Dispute) -> Dispute:
    """The link for which this one only stands in: a proxy with fewer states or empty cells can have the smaller p."""
    proxy, child = best.nodes
    found = suspects(copy).get(child, [])
    by_strength = sorted(found, key=lambda entry: (entry[2].df - entry[2].statistic) / entry[2].table.sum())
    dispute = next(filter(None, (_dispute(copy, parent, child, test) for parent, _, test in by_strength)), best)
    if (parent := dispute.nodes[0]) == proxy:
        return best
    first, second = (
        stratify(copy.source, child, (*best.family[:-1], proxy, parent), name).test for name in (proxy, parent)
    )
    is_behind = second.is_significant(copy.levels.missing) and not first.is_significant(SUPPORT)
    return replace(dispute, gain=best.gain) if is_behind else best


def _screen(copy: WorkingCopy, screened: dict[str, _Screened]) -> None:
    """Count the pairs that have not been counted, and keep the tables of those that could be significant."""
    cases, requests = copy.source.cases, []
    new = {child: bits for child, found in screened.items() if (bits := copy.candidates[child] & ~found.tested)}
    families = cases.families([(child, copy.network[child].parents) for child in new], copy.progress)
    for (child, bits), family in zip(new.items(), families, strict=True):
        if not family.counts.size:
            continue
        names = copy.named(bits)
        step = max(1, _MOST_CELLS * len(names) // (family.counts.size * sum(map(cases.sizes.__getitem__, names))))
        requests += [(child, copy.network[child].parents, names[i : i + step]) for i in range(0, len(names), step)]
    sieve = math.log(10 / len(cases.nodes) ** 2)  # about five pairs pass by chance
    for (child, parents, others), crossed in cases.crossed(requests, copy.progress) if requests else ():
        rough = screen(crossed.counts, crossed.offsets)
        for i in np.flatnonzero(rough <= sieve).tolist():
            table = crossed.counts[:, :, crossed.offsets[i] : crossed.offsets[i + 1]].astype(float)
            table /= copy.source.design.effect((*parents, others[i], child))
            insort(screened[child].suspects, (others[i], float(rough[i]), GTest(table)), key=itemgetter(1))
        ranked = [(float(rough[i]), others[i]) for i in np.argsort(rough, kind="stable")[:_RUNNERS_UP].tolist()]
        screened[child].runners_up += [entry for entry in ranked if sieve < entry[0] < 0]
        screened[child].tested |= sum(map(copy.bit.__getitem__, others))


def _differs(test: GTest) -> NDArray[np.bool_]:
    """The strata in which the link makes a difference."""
    return log_chi2_tail(*test.by_stratum) <= SUPPORT


def _table_gain(copy: WorkingCopy, child: str, test: GTest) -> float:
    """A link also explains the expert's rows being off where it matters."""
    if child not in copy.tables or child in copy.repaired:
        return 0.0
    node, differs = copy.network[child], _differs(test)
    configs, counts = copy.source.family(child, node.parents)
    configs, counts = configs[differs], counts[differs]
    gains = half_deviance(counts, node.distribution.probabilities(configs), node.distribution.config_ess(configs))
    return float(np.maximum(gains - bic_penalty(counts.sum(1), len(node.states) - 1), 0).sum())


def _resolve(copy: WorkingCopy, parent: str, child: str, test: GTest) -> Finding:
    source, node = copy.source, copy.network[child]
    configs = source.family(child, node.parents)[0]
    if child in copy.tables:
        copy.excuse(child, _projected(copy, node, configs[_differs(test)]))
    copy.repair(with_link(source, node, parent))
    own = copy.expert[child]
    repair = for_expert(copy, child, parent, with_link)

    residuals = (test.table - test.expected) / np.sqrt(np.maximum(test.expected, 1))
    stratum, state, high = map(int, np.unravel_index(residuals.argmax(), residuals.shape))
    low = int(residuals[stratum, state].argmin())
    sides = [
        wording.probability(copy.network, child, state, (*node.parents, parent), (*configs[stratum], value))
        + f" is {wording.share(test.table[stratum, state, value], test.table[stratum, :, value].sum())}"
        for value in (high, low)
    ]
    if node.parents == own.parents:
        stated = own.distribution.probabilities(configs[[stratum]])[0, state]
        sides.append(f"the net says {number(stated)} for both")
    else:
        sides.append(f"this holds even with the other changes to the parents of {spell(child)} that the data suggest")
    evidence = LinkEvidence(g=test.statistic, df=test.df, log_p=test.log_p, cases=int(test.table.sum()))
    return finding(source.name, parent, repair, evidence, tuple(sides))


def for_expert(copy: WorkingCopy, child: str, parent: str, link: Callable[[CaseSource, Node, str], Node]) -> Node:
    """The expert's node with the one link that `link` has just added to the working copy."""
    own, source = copy.expert[child], copy.source
    if source.recorded.issuperset(own.parents):
        return link(source, own, parent)
    # An earlier repair removed the parent that has no column, and only the family without it can be counted.
    linked, parents = copy.network[child], (*own.parents, parent)
    is_small = fits_table(copy.expert.shape({*parents, *linked.parents}), len(own.states))
    return with_parents(copy.expert, linked, parents) if is_small else linked


def _projected(copy: WorkingCopy, node: Node, configs: Ints) -> NDArray[np.bool_]:
    """Which of the expert's configurations agree with one of these, which may be over other parents."""
    own = copy.expert[node.name].parents
    shared = [parent for parent in own if parent in node.parents]
    ours = copy.source.family(node.name, own)[0][:, [own.index(parent) for parent in shared]]
    _, index = distinct(np.vstack([ours, configs[:, [node.parents.index(parent) for parent in shared]]]))
    return np.isin(index[: len(ours)], index[len(ours) :])


def finding(source: str, parent: str, repair: Node, evidence: LinkEvidence, notes: tuple[str, ...]) -> Finding:
    """`notes` contrast two states of the parent. Without a G-test, the first of them is the label."""
    child, subject = repair.name, spell_link(parent, repair.name)
    depends = f"{spell(child)} also depends on {spell(parent)}"
    message, label = f"in `{source}`, {depends}", f"there {notes[0]}"
    if is_counted := "g" in evidence:
        message = f"`{source}` suggests a link that the net lacks: {subject}"
        label = f"{depends}: G = {evidence['g']:,.1f} on {evidence['df']} df, {wording.p_value(evidence['log_p'] or 0)}"
    return Finding(
        NAME,
        "warning",
        Place("parents", child),
        message,
        source,
        (parent, child),
        label,
        notes if is_counted else (),
        wording.overrule("add the link", NAME, subject, "" if is_counted else source),
        (Remark("the other end of the link", Place("node", parent)),) if is_counted else (),
        evidence,
        subject,
        repair=(repair,),
    )


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    yield Offer(
        f"Add the link {spell_link(*found.nodes)}, with rows from {spell(found.source)}", "add-link", found.repair
    )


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
