"""The findings as the report lists them: numbered, with those that they stand for and the answers that they move."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bnlang.analysis import Analysis
from bnlang.analysis.marks import is_member
from bnlang.analysis.messages import messages
from bnlang.audit.finding import Finding
from bnlang.audit.movement import Moves
from bnlang.audit.rules import rule
from bnlang.diagnostics import FAILING, Diagnostic
from bnlang.report.plots import Panel


@dataclass(eq=False)
class Item:
    found: Diagnostic | Finding
    finding: Finding | None  # None for the compiler's messages
    line: int | None = None
    excerpt: str = ""  # of that line
    number: str = ""  # such as `3`, or `A1` if it is accepted; a member has that of its whole
    anchor: str = ""
    members: list["Item"] = field(default_factory=list)
    panels: Sequence[Panel] = ()
    moved: Moves = field(default_factory=dict)

    @property
    def source(self) -> str:
        return self.finding.source if self.finding else ""

    @property
    def is_accepted(self) -> bool:
        return bool(self.finding and self.finding.acceptance is not None)

    @property
    def is_dispute(self) -> bool:
        """By its rule, whatever severity the settings give it. One that another finding explains is none."""
        return rule(self.found.rule).role == "dispute" and "explained_by" not in self.found.evidence


class Items:
    """Every finding, in its section."""

    def __init__(self, analysis: Analysis) -> None:
        assert analysis.audit, "a report needs an audit"
        self._analysis = analysis
        self.problems: list[Item] = []
        self.accepted: list[Item] = []
        self.remarks: list[Item] = []
        shown = set(map(id, analysis.findings.values()))
        ignored = [Item(found, found) for found in analysis.audit.findings if id(found) not in shown]  # by the settings
        self.hidden = [item for item in ignored if item.found.severity in FAILING]
        self.untested = [item for item in ignored if rule(item.found.rule).role == "untested"]
        explained = []
        for message in messages(analysis):
            found = message.diagnostic
            line = None if message.is_converted or not message.excerpt else message.location.line
            item = Item(found, analysis.finding_of(found), line, "".join(message.excerpt or ()).strip())
            if found.severity in FAILING or item.is_dispute:
                self.problems.append(item)
            elif "explained_by" in found.evidence:
                explained.append(item)
            elif found.rule != "unbound-node":  # the section on what was not tested has its own account of these
                (self.untested if rule(found.rule).role == "untested" else self.remarks).append(item)
        self._gather_accepted(analysis.audit.accepted)
        for prefix, anchor, items in (("", "finding", self.problems), ("A", "accepted", self.accepted)):
            for number, item in enumerate(items, 1):
                for each in (item, *item.members):
                    each.number, each.anchor = f"{prefix}{number}", f"{anchor}-{number}"
        for item in explained:
            assert item.finding
            if item.finding.place.kind == "query":
                continue  # it is shown among the questions
            if whole := self.explaining(item.finding):
                item.number, item.anchor = whole.number, whole.anchor
                whole.members.append(item)
            else:
                self.remarks.append(item)

    def __iter__(self) -> Iterator[Item]:
        """Those that have a number."""
        wholes = (*self.problems, *self.accepted)
        yield from wholes
        yield from (member for item in wholes for member in item.members)

    def explaining(self, finding: Finding) -> Item | None:
        """The finding that the audit holds to be its cause, or else its own item."""
        if not (cause := finding.explained_by):
            return next((item for item in self if item.finding is finding), None)
        alike = (item for item in self if (item.source, item.found.rule) == (finding.source, cause.rule))
        return next((item for item in alike if cause.nodes in ((), item.found.nodes)), None)

    def _gather_accepted(self, findings: Sequence[Finding]) -> None:
        """An `accept` that covers many is shown once. Its first member leads it if it has no finding of its own."""
        wholes: dict[tuple[int | None, str], Item] = {}
        for found in sorted(findings, key=lambda found: is_member(self._analysis, found)):
            item, key = Item(found, found), (found.acceptance, found.source)
            if not is_member(self._analysis, found) or key not in wholes:
                wholes.setdefault(key, item)
                self.accepted.append(item)
            else:
                wholes[key].members.append(item)
