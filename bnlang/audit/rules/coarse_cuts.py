"""A node's `cuts` lose something that its neighbours depend on.

Within one state, the measurement still varies, and the node's causes and effects still vary with it. That looks like
missing links around the node, or like a misread column. This finding takes their place if other cuts of the raw column
remove four fifths of that dependence: the same number of cuts if that is enough, or else up to three more.

    node Fever {
      states no, yes
      cuts 37           # the cases change at 38.5
    }

One fix moves the cuts. The other splits a state: its lowest piece keeps the name, your numbers for it are shared out as
in the cases, and its children get rows from the cases. Look over the queries that name that state. `revise --take`
moves cuts, but adds the links rather than split a state. If the cuts are given, overrule the finding:

    accept coarse-cuts Fever because "the guideline's threshold"
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypedDict

import numpy as np

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Cause, Finding, Recut, Remark
from bnlang.audit.rules import Offer, Rule, disputed_node, disputed_table, hidden_cause, missing_link
from bnlang.audit.splitting import split
from bnlang.audit.working import WorkingCopy
from bnlang.model import Link, Network, Node, Place
from bnlang.model.names import spell, spell_link
from bnlang.model.scales import spell_cut
from bnlang.sources.cases import CaseSource
from bnlang.sources.discretisation import Cuts, Family, FineBins, fine_bins
from bnlang.sources.memo import remembered
from bnlang.stats.rows import half_deviance
from bnlang.stats.thresholds import SUPPORT
from bnlang.wording import listed

NAME = "coarse-cuts"
_LEFT = 0.2  # of a dependence or a misfit, beyond its mean by chance
_LEAST_EXCESS = 20.0  # of G over its degrees of freedom: a fifth of less would be lost in chance
_Pair = tuple[str, Family]  # a node, and a family whose child should be independent of it


class Evidence(TypedDict):
    cuts: list[float]  # the better ones, rising
    g: float  # of the dependence under the net's cuts, less its degrees of freedom
    g_after: float
    replaces: list[dict[str, object]]


def gathered(copy: WorkingCopy, findings: list[Finding]) -> list[Finding]:
    """With one finding in place of those that a node's cuts explain."""
    for name, node in copy.expert.nodes.items():
        if node.cuts and copy.source.covers(name) and (found := _explained(copy, node, findings)):
            gone = set(map(id, found[1]))
            findings = [found[0], *(each for each in findings if id(each) not in gone)]
    return findings


def _pairs(copy: WorkingCopy, node: Node, found: Finding) -> tuple[_Pair, ...]:
    """The independences that the finding contradicts, if each is one that holds given this node."""
    expert, children = copy.expert, copy.expert.children[node.name]
    links = [edit.link for edit in found.edits]
    if found.rule == disputed_node.NAME and found.nodes == (node.name,):
        others = (*node.parents, *children)
        links = [Link(a, b) for b in children for a in others if expert.order.index(a) < expert.order.index(b)]
        links = [link for link in links if link not in expert.links and _can_count(copy, link)]
    elif found.rule not in (missing_link.NAME, hidden_cause.NAME):
        return ()
    links = [link if link.child in children else Link(*link[::-1]) for link in links]
    if found.acceptance is not None or not all(
        link.child in children and link.parent not in expert[link.child].family and _can_count(copy, link)
        for link in links
    ):
        return ()
    return tuple((link.parent, expert[link.child].family) for link in links)


def _can_count(copy: WorkingCopy, link: Link) -> bool:
    return copy.source.can_count(copy.expert, link.child, (*copy.expert[link.child].parents, link.parent))


def _explained(copy: WorkingCopy, node: Node, findings: Sequence[Finding]) -> tuple[Finding, list[Finding]] | None:
    expert, source = copy.expert, copy.source
    suspects = [(found, pairs) for found in findings if (pairs := _pairs(copy, node, found))]
    if not (suspects and (bins := fine_bins(source, node.name, node.cuts, node.descending))):
        return None
    holders = [expert[name] for name in (node.name, *expert.children[node.name]) if bins.records(expert[name].family)]
    families, tested = tuple(each.family for each in holders), tuple(pairs for _, pairs in suspects)
    if not (best := _best_cuts(source, bins, node.cuts, families, tested)):
        return None
    cuts, excesses = best
    explained = [suspects[index][0] for index in excesses]
    before, after = map(sum, zip(*excesses.values(), strict=True))
    if is_moved := len(cuts) == len(node.cuts):
        mended = {each.name for each in holders if _is_mended(bins, node, each, cuts)}
        tables = (found for found in findings if found.rule == disputed_table.NAME and found.acceptance is None)
        explained += [found for found in tables if found.nodes[0] in mended]
    recut = Recut(replace(node, cuts=cuts)) if is_moved else split(expert, node.name, bins, cuts)
    links = dict.fromkeys(spell_link(other, family[-1]) for index in excesses for other, family in tested[index])
    repairs = [each for found in explained if found.edits for each in found.repair] * (not is_moved)
    name = spell(node.name)
    replaces = [Cause(each.rule, each.nodes).as_json() for each in explained]
    found = Finding(
        NAME,
        "warning",
        Place("node", node.name),
        f"`{source.name}` suggests {'other' if is_moved else 'finer'} cuts for {name}: {_spelled(node, cuts)}",
        source.name,
        (node.name,),
        f"its neighbours depend on more of it than the cuts {_spelled(node, node.cuts)} keep",
        (
            f"this explains what looks like {'a link' if len(links) == 1 else 'the links'} {listed(links, 4)}",
            f"with those cuts, G exceeds its degrees of freedom by {max(after, 0):,.0f} in place of {before:,.0f}",
        ),
        wording.overrule("move the cuts" if is_moved else "split the state", NAME, name),
        tuple(Remark(f"also explains: {each.message}", each.place) for each in explained if each.rows),
        Evidence(cuts=list(cuts), g=before, g_after=after, replaces=replaces),
        name,
        # Each repair has its own link alone, so those of one node cannot be taken together.
        repair=tuple({each.name: each for each in reversed(repairs)}.values()),
        edits=tuple(edit for each in explained for edit in each.edits) * (not is_moved),
        recut=recut,
        gain=sum(each.gain for each in explained),
        acceptance=covering(expert, source.name, NAME, (node.name,)),
    )
    return found, explained


@remembered
def _best_cuts(
    source: CaseSource, bins: FineBins, cuts: Cuts, families: tuple[Family, ...], tested: tuple[tuple[_Pair, ...], ...]
) -> tuple[Cuts, dict[int, tuple[float, float]]] | None:
    """The fewest cuts that explain the most of `tested`, and the excess of G in each of those, before and after."""
    shown = [[(pair, bins.independence(*pair[::-1], cuts)) for pair in pairs] for pairs in tested]
    shown = [[(pair, test) for pair, test in each if test.is_significant(SUPPORT)] for each in shown]
    before = {index: sum(test.statistic - test.df for _, test in each) for index, each in enumerate(shown)}
    before = {index: excess for index, excess in before.items() if excess >= _LEAST_EXCESS}
    best = None
    for tried in bins.better_cuts(families, cuts) if before else ():
        gain, explained = bins.information(families, tried) - bins.information(families, cuts), {}
        for index, old in before.items():
            tests = [(test, bins.independence(*pair[::-1], tried)) for pair, test in shown[index]]
            # One design effect for all tests is too large for some, whose G then grows by less than their df.
            new = sum(after.statistic - (test if source.survey else after).df for test, after in tests)
            # Thinner strata alone hide some dependence, so the node's own links must gain as much.
            if new <= _LEFT * old and 2 * gain > old - new:
                explained[index] = old, new
        if len(explained) > (len(best[1]) if best else 0):
            best = tried, explained
        if len(explained) == len(before):
            break
    return best


def _is_mended(bins: FineBins, node: Node, holder: Node, cuts: Cuts) -> bool:
    """Whether the expert's table fits the cases once the cuts are moved."""

    def misfit(tried: Cuts) -> float:
        configs, counts = bins.family(holder.family, tried)
        table = holder.distribution
        deviance = 2 * half_deviance(counts, table.probabilities(configs), table.config_ess(configs)).sum()
        return float(deviance - np.count_nonzero(counts) + len(counts))

    return misfit(cuts) <= _LEFT * misfit(node.cuts)


def _spelled(node: Node, cuts: Cuts) -> str:
    return ", ".join(map(spell_cut, cuts[:: -1 if node.descending else 1]))


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    if recut := found.recut:
        node, old = recut.node, network[recut.node.name]
        title = f"Cut {spell(node.name)} at {_spelled(node, node.cuts)}"
        if new := [spell(state) for state in node.states if state not in old.states]:
            yield Offer(f"{title}, which adds {listed(new)}", "split-state", recut=recut)
        else:
            yield Offer(title, "move-cuts", recut=recut)
    if found.repair:
        yield Offer("Keep the cuts, and add links instead", "add-link", found.repair)


RULE = Rule[Evidence](
    NAME,
    fixes=_fixes,
    role="dispute",
    marks="nodes",
    is_local=False,
    plotted=lambda found: (),
    title="The thresholds of {0} lose something that matters in {side}",
    meaning="Within one state of this node, the measurement still tells something about the nodes around it.\n"
    "The check tells the author: “{message}”.",
    decision="Are these thresholds given? Move them or split a state, or accept the finding and say why they stand.",
)
