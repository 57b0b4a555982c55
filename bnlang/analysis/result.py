"""What is known about one net."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from bnlang.analysis.coverage import Coverage, coverage
from bnlang.audit.finding import Audit, Finding
from bnlang.compiler import Compilation
from bnlang.compiler.source_map import SourceMap
from bnlang.diagnostics import Diagnostic, Severity, Span
from bnlang.formats import Origin
from bnlang.model import Network, Place
from bnlang.sources.source import Source
from bnlang.wording import plural

if TYPE_CHECKING:
    from bnlang.edits import Fix

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "info", "hint")
NOWHERE = Span(0, 0)  # of what concerns the whole file


class Origins:
    """From the .bn text that stands in for a net in another format, back to the lines of its own file."""

    def __init__(self, origins: Mapping[str, Origin], source_map: SourceMap) -> None:
        self._origins = origins
        self._source_map = source_map
        self._declared = sorted((node.span, name) for name, node in source_map.nodes.items() if name in origins)

    def line(self, span: Span) -> int | None:
        """That of the row, or else of the table or the node, where the format has lines."""
        index = bisect_right(self._declared, span.start, key=lambda each: each[0].start) - 1
        if index < 0 or span.start >= self._declared[index][0].end:
            return None
        name = self._declared[index][1]
        origin, locate = self._origins[name], self._source_map.span
        if span == locate(Place("node", name)):
            return origin.node
        rows = range(len(origin.rows))
        row = bisect_right(rows, span.start, key=lambda row: locate(Place("row", name, row)).start) - 1
        return (origin.rows[row] if row >= 0 else None) or origin.table or origin.node


@dataclass(frozen=True, eq=False)
class Analysis:
    path: Path
    compilation: Compilation
    network: Network  # the compiled net, with any data that the caller gave among its sources
    diagnostics: tuple[Diagnostic, ...]  # by severity, then those that matter most
    files: tuple[Path, ...]  # the data and opinions that the net names; links are not resolved, since they may be moved
    sources: tuple[Source, ...] = ()  # those that could be read
    audit: Audit | None = None  # None after a compilation alone
    cases: int = 0
    origins: Origins | None = None  # if the file is in another format, and spans refer to its conversion
    findings: Mapping[int, Finding] = field(default_factory=dict, repr=False)  # by the id of the diagnostic

    def finding_of(self, diagnostic: Diagnostic) -> Finding | None:
        return self.findings.get(id(diagnostic))

    def fixes(self, diagnostic: Diagnostic) -> list["Fix"]:
        """The quick fixes. What other data need of a `data` block is never written into that of the declared file."""
        from bnlang.edits.fixes import BINDINGS, fixes_for
        from bnlang.edits.reshaping import reshape

        finding = self.finding_of(diagnostic)
        name = finding.source if finding else ""
        source = next((source for source in self.sources if source.name == name), None)
        fixes = fixes_for(self.compilation, diagnostic, finding, source)
        fixes += reshape(self.compilation, diagnostic, self.network, self.sources)
        if finding and source and not any(map(source.covers, self.network.nodes.keys() - set(finding.nodes))):
            fixes = [fix for fix in fixes if fix.kind != "ignore-column"]  # a source needs one column
        return [fix for fix in fixes if not (fix.kind in BINDINGS and self.is_replaced(name))]

    def is_replaced(self, source: str) -> bool:
        """Whether the caller gave other data in place of the file that this source declares."""
        paths = {
            (self.path.parent / each.path).resolve()
            for each in (*self.compilation.network.sources, *self.network.sources)
            if each.name == source
        }
        return len(paths) > 1

    @cached_property
    def coverage(self) -> Coverage:
        return coverage(self.network, self.sources, self.audit)

    @property
    def tally(self) -> str:
        return tally((each.severity for each in self.diagnostics), len(self.audit.accepted) if self.audit else 0)

    @property
    def summary(self) -> str:
        """Such as `15 nodes against 6,000 cases: 2 warnings, 1 accepted`, and how much was judged unless all was."""
        against = [plural(self.cases, "case")] if self.cases else []
        worth = sum(own.effective_size for source in self.sources if (own := source.as_cases()))
        if against and worth != self.cases:
            against[0] += f" (worth about {worth:,})"
        if opinions := sum(not source.as_cases() for source in self.sources):
            against.append(plural(opinions, "opinion"))
        held = f" against {' and '.join(against)}" if against else ""
        if not self.network.sources and not self.compilation.errors:
            held = ", no data"
        if self.audit and self.network.sources and self.coverage.unjudged:
            held += f", {self.coverage.share} judged"
        elif self.sources and self.coverage.has_only_links:
            held += ", only links judged"
        return f"{plural(len(self.network.nodes), 'node')}{held}: {self.tally}"


def tally(severities: Iterable[Severity], accepted: int) -> str:
    counts = Counter(severities)
    parts = [plural(counts[name], "note" if name == "info" else name) for name in SEVERITIES if counts[name]]
    if not counts["error"] and not counts["warning"]:
        parts.insert(0, "no warnings")
    return ", ".join([*parts, f"{accepted:,} accepted"] if accepted else parts)
