"""How much of a net its sources could judge. Without this, no warning could as well mean no test."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from bnlang.audit.finding import Audit
from bnlang.audit.rules import rule
from bnlang.model import Link, Network, Node
from bnlang.sources.source import Source
from bnlang.wording import plural

if TYPE_CHECKING:
    from bnlang.sources.cases import CaseSource

ENOUGH_CASES = 30  # in a row, whose 95% interval is then at most 17 points to either side

# The best first. A node has the best that any source gives it.
Standing = Literal["judged", "estimated", "few cases", "indirect", "left out", "unrecorded", "error"]
REASONS: dict[Standing, str] = {
    "estimated": "its numbers come from the cases, so only its links can be judged",
    "few cases": f"most of its cases fall in rows with fewer than {ENOUGH_CASES}",
    "indirect": "it or a parent is not recorded, so it is tested only together with other tables",
    "left out": "the audit had to leave it out",
    "unrecorded": "nothing that bears on it is recorded",
    "error": "an error stands in the way",
}


class Coverage(NamedTuple):
    tables: Mapping[str, Standing]
    links: frozenset[Link]  # those that were judged

    def having(self, standing: Standing) -> list[str]:
        return [name for name, own in self.tables.items() if own == standing]

    @property
    def unjudged(self) -> list[str]:
        return [name for name, own in self.tables.items() if own not in ("judged", "estimated")]

    @property
    def has_only_links(self) -> bool:
        """Whether every table's numbers come from the cases."""
        return set(self.tables.values()) == {"estimated"}

    @property
    def share(self) -> str:
        """Such as `3 of 15 tables`, of those that hold the expert's numbers."""
        judged = len(self.having("judged"))
        return f"{judged:,} of {plural(judged + len(self.unjudged), 'table')}"


def coverage(network: Network, sources: tuple[Source, ...], audit: Audit | None) -> Coverage:
    tables: dict[str, Standing] = dict.fromkeys(network.nodes, "error" if network.sources else "unrecorded")
    links: set[Link] = set()
    for source in sources:
        if audit and source.name in audit.repaired:
            for name, standing, judged in _by_source(network, source, audit):
                tables[name] = min(tables[name], standing, key=get_args(Standing).index)
                links.update(judged)
    return Coverage(tables, frozenset(links))


def _by_source(network: Network, source: Source, audit: Audit) -> Iterator[tuple[str, Standing, list[Link]]]:
    notes = [
        each
        for each in (*audit.findings, *audit.accepted)
        if each.source == source.name and rule(each.rule).role == "untested"
    ]
    unseen = {each.nodes for each in notes if each.place.kind == "parent"}
    left_out = {name for each in notes if each.place.kind != "parent" for name in each.nodes}
    recorded = set(filter(source.covers, network.nodes))
    relevant = recorded if len(recorded) == len(network.nodes) else network.ancestors(recorded)
    cases = source.as_cases()
    for name, node in network.nodes.items():
        if (source.name, name) in audit.held_back:
            yield name, "error", []
        elif name not in relevant:
            yield name, "unrecorded", []
        elif name in left_out:
            yield name, "left out", []
        elif not recorded.issuperset(node.family):
            yield name, "estimated" if _rests_on(node, source) else "indirect", []
        else:
            is_enough = not cases or _has_enough(cases, node)
            is_seen = is_enough or bool(cases and cases.family(name, node.parents)[1].sum() >= 2)
            links = [Link(parent, name) for parent in node.parents if is_seen and (parent, name) not in unseen]
            yield name, "estimated" if _rests_on(node, source) else "judged" if is_enough else "few cases", links


def _rests_on(node: Node, source: Source) -> bool:
    """Whether all its numbers come from cases, and none of them can be tested by this source."""
    marks = node.distribution.marks
    if node.table_from is not None or not all(marks):
        return node.table_from is not None
    from bnlang.sources import provenance  # a check without sources should not wait for it

    return all(provenance.standing(own, source) == "seen" for own in set(marks))


def _has_enough(source: "CaseSource", node: Node) -> bool:
    """Whether at least half of the family's effective cases fall in written rows that have enough."""
    table = node.distribution
    plenty = 2 * ENOUGH_CASES * len(table.rows)  # the other rows cannot hold half of so many
    if source.design.is_plain and source.size >= plenty and source.complete.issuperset(node.family):
        return True
    counts = source.family(node.name, node.parents, table)
    if table.rows_combine:  # a case speaks for each of its causes
        return bool(counts[1].sum() >= ENOUGH_CASES * len(table.rows))
    sizes = table.row_counts(*counts).sum(1)
    return bool(0 < sizes.sum() <= 2 * sizes[sizes >= ENOUGH_CASES].sum())
