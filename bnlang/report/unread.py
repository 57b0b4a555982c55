"""What a file of cases holds, or should hold, that the audit did not see."""

from dataclasses import dataclass

from bnlang.model import DataSource, Network
from bnlang.sources.cases import CaseSource


@dataclass(frozen=True)
class Unread:
    ignored: list[str]  # whole columns
    discarded: dict[str, int]  # the readings that `ignore ... where` set aside
    empty: list[str]
    absent: list[str]  # nodes without a column
    gaps: dict[str, float]  # the share of empty cells in the other columns, the largest first
    since: str | None  # earlier cases were left out

    def __bool__(self) -> bool:
        return any(vars(self).values())


def unread(network: Network, declared: DataSource, source: CaseSource) -> Unread:
    cases = source.cases
    ignored = {name for ignore in declared.ignores if ignore.column is None for name in ignore.nodes}
    discarded = {name: count for name, count in cases.coder.ignored.items() if count}
    gaps = {name: (cases.missing[name] - discarded.get(name, 0)) / max(cases.total, 1) for name in cases.nodes}
    return Unread(
        [name for name in network.nodes if name in ignored],
        discarded,
        [name for name in cases.nodes if not source.covers(name) and name not in discarded],
        [name for name in network.nodes if name not in ignored and name not in cases.sizes],
        {
            name: gaps[name]
            for name in sorted(gaps, key=lambda name: -gaps[name])
            if gaps[name] > 0 and source.covers(name)
        },
        declared.since,
    )
