"""Many tables are a little off, as numbers from memory usually are.

That is one cause, and so one warning. It says how many cases each of your rows seems to be worth, which is what `ess`
declares. The tables that it explains are listed as info, the worst first. A table that is far off even for such
numbers keeps its own warning, and links and columns are judged with the roughness allowed for.

    network { ess 20 }      # each row is as sure as 20 cases would make it

Declare that `ess`, and keep your numbers. Or blend every table with the cases, which leaves your numbers in charge only
where cases are few. Or overrule the finding:

    accept rough-numbers because "a first draft; only the links matter yet"
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING, TypedDict

from bnlang.audit import wording
from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Cause, Finding, Remark
from bnlang.audit.revision import examine
from bnlang.audit.rules import Offer, Rule
from bnlang.audit.working import WorkingCopy
from bnlang.model import Network, Node, Place
from bnlang.model.names import spell
from bnlang.stats.thresholds import DECISIVE
from bnlang.wording import listed, numeral, plural

if TYPE_CHECKING:
    from bnlang.structure.best import Best

NAME = "rough-numbers"
_SHOWN = 3


class Evidence(TypedDict):
    ess: float
    log_bayes_factor: float  # over exact numbers with a few gross errors
    tables: list[str]  # those that it explains, the worst first


def worth(copy: WorkingCopy, best: "Best") -> float:
    """The `ess` that the expert's rows seem to have, or infinity if they are about as good as the net says.

    It is the likeliest one under which the tests pass every table that is not far off, so that declaring it settles
    those.
    """
    from bnlang.stats.roughness import equivalent_sample_sizes

    scores = best.scores
    if not scores.roughness.level or scores.roughness.evidence < DECISIVE - math.log(copy.alpha):
        return math.inf
    own = [name for name in scores.tables if best.graph[name] == best.search.expert[name]] or list(scores.tables)
    sizes = equivalent_sample_sizes([scores.tables[name] for name in own])
    if sizes[0] > median(ess for name in own for ess in copy.expert[name].distribution.ess.tolist()) / 2:
        return math.inf
    pending = [copy.tables[name] for name in own if name in copy.tables and not _is_far_off(copy, best, name)]
    for size in sizes:
        if not (pending := [node for node in pending if _is_disputed(copy, _worth_at_most(node, size))]):
            break
    return size


def _worth_at_most(node: Node, size: float) -> Node:
    return node.with_table(ess=node.distribution.ess.clip(max=size))


def _is_disputed(copy: WorkingCopy, node: Node) -> bool:
    cells = examine(node.distribution, *copy.source.family(node.name, node.parents), copy.expert.tolerance)
    return bool(cells.failing(copy.levels.table).any())


def _is_far_off(copy: WorkingCopy, best: "Best", name: str) -> bool:
    """A Bayes factor above 1/p has a chance of at most p. No `ess` forgives a case that a stated 0 forbids."""
    table = best.scores.tables.get(name)
    if table is None or table.surprise(best.scores.roughness.level) > -copy.levels.table:
        return True
    return _is_disputed(copy, _worth_at_most(copy.expert[name], 1))


def gathered(copy: WorkingCopy, best: "Best", size: float, tables: Sequence[Finding]) -> list[Finding]:
    """The findings about tables, under one of its own if the numbers are rough. The working copy then allows for it."""
    if size == math.inf:
        return list(tables)
    from bnlang.structure.tables import revised

    expert, source, scores = copy.expert, copy.source.name, best.scores
    copy.network = copy.network.with_nodes(*(_worth_at_most(copy.network[name], size) for name in copy.inferred))
    # Rows that already rest on cases are not blended unasked, since these may be the same cases.
    blended = [name for name in sorted(scores.free) if not any(expert[name].distribution.marks)]
    plain = (found for found in tables if found.acceptance is None and not found.ignores)
    explained = [found for found in plain if not _is_far_off(copy, best, *found.nodes)]
    explained.sort(key=lambda found: -found.gain)
    names, ess = [found.nodes[0] for found in explained], numeral(size)
    notes = [f"this explains the disputes of {plural(len(names), 'table')}: {listed(map(spell, names), 6)}"]
    whole = Finding(
        NAME,
        "warning",
        Place("source", source),
        f"against `{source}`, the net's numbers are rough",
        source,
        tuple(names or scores.tables),
        f"each row seems to be worth about {plural(size, 'case')}",
        tuple(notes if names else ()),
        wording.overrule(f"declare `ess {ess}`, or blend the tables with the cases", NAME, ""),
        tuple(Remark(f"{found.message}: {found.label}", found.place) for found in explained[:_SHOWN]),
        Evidence(ess=size, log_bayes_factor=scores.roughness.evidence, tables=names),
        repair=tuple(revised(scores, best.observed, name, expert[name].parents, size) for name in blended),
        gain=max(sum(found.gain for found in explained), scores.roughness.evidence),
        acceptance=covering(expert, source, NAME, ()),
    )
    return [whole, *(under(found, whole, "explained by") if found in explained else found for found in tables)]


def under(found: Finding, whole: Finding, how: str) -> Finding:
    """The finding as an info that points to the one that stands for it."""
    notes = (f"{found.label}; {how} {whole.rule}", *found.notes)
    return replace(found.under(Cause(whole.rule)), notes=notes, acceptance=whole.acceptance)


def _fixes(network: Network, found: Finding) -> Iterator[Offer]:
    ess = RULE.evidence(found)["ess"]
    yield Offer(f"Blend every table with {spell(found.source)}, at ess {numeral(ess)}", "take-row", found.repair)
    yield Offer(f"Declare ess {numeral(ess)}, and keep the numbers", "declare-ess", ess=ess)


RULE: Rule[Evidence] = Rule(
    NAME,
    fixes=_fixes,
    role="dispute",
    is_local=False,
    plotted=lambda found: [each.place for each in found.related if each.place],
    title="The net's numbers are rough",
    meaning="Many tables are a little off from {side}, as numbers from memory usually are.\n"
    "The check tells the author: “{label}”.",
    decision="Should the cases refine the numbers? If so, blend them in. If not, declare how sure the numbers are.",
)
