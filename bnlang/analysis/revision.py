"""A net's text as it is revised, audited again after each change."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from bnlang.analysis.result import Analysis
from bnlang.analysis.workspace import Workspace
from bnlang.audit.finding import Finding
from bnlang.audit.rules import rule
from bnlang.compiler.compilation import failure
from bnlang.diagnostics import FAILING, Diagnostic
from bnlang.edits import Fix, TextEdit, apply
from bnlang.edits.fixes import rewritten
from bnlang.errors import BnlangError
from bnlang.model.names import spell_link
from bnlang.progress import Progress, silent
from bnlang.wording import listed

_MOST_TRIES = 3  # sources that disagree with each other could pull one table back and forth for ever
# Fixes that do not take the source's side, or that change what a state means.
_NO_SIDE = ("accept", "blend-row", "forbid-link", "declare-ess", "split-state")

Choose = Callable[[Analysis, Diagnostic, Finding, list[Fix]], Fix | None]


class Revision:
    """`text` changes in whole steps and before each audit, so an interrupted revision keeps what was chosen."""

    def __init__(
        self,
        path: Path,
        text: str,
        data: object = None,
        say: Callable[[str], None] = lambda line: None,
        progress: Callable[[], AbstractContextManager[Progress]] = lambda: nullcontext(silent),
        workspace: Workspace | None = None,
    ) -> None:
        self._path, self._data, self._say, self._progress = path, data, say, progress
        self._workspace = workspace or Workspace()
        self.text, self.analysis = text, self._analyse(text)
        if not self.analysis.sources:
            raise BnlangError("names no source to revise it by: give one with --data", path=path)

    def edit(self, edits: Iterable[TextEdit]) -> None:
        self.text = apply(self.text, edits)
        self.analysis = self._analyse(self.text)

    def settle(self, choose: Choose, wanted: Callable[[Finding], bool] = lambda finding: True) -> None:
        """Put each dispute to `choose`, the weightiest first."""
        tries: Counter[tuple[str, str, str]] = Counter()
        while True:
            for diagnostic, finding in self._disputes():
                if tries[key := (finding.rule, finding.source, finding.subject)] >= _MOST_TRIES or not wanted(finding):
                    continue
                fix = choose(self.analysis, diagnostic, finding, self.analysis.fixes(diagnostic))
                tries[key] += 1 if fix else _MOST_TRIES
                if fix:
                    self.edit(fix.edits)
                    break
            else:
                return

    def take(self) -> None:
        """Take the sources' side in every dispute: first on how the cases are read, then on the net as a whole."""
        self.settle(self._first_fix, self._is_of_reading)
        unsettled = set()
        for source in self.analysis.sources:
            if all(self._take_together(source.name) for _ in range(_MOST_TRIES)):
                unsettled.add(source.name)
        self.settle(self._first_fix, lambda found: not (self._is_of_reading(found) or found.source in unsettled))

    def _is_of_reading(self, finding: Finding) -> bool:
        return any(each.options or each.labels for each in rule(finding.rule).fixes(self.analysis.network, finding))

    def _take_together(self, name: str) -> bool:
        """Whether it changed anything."""
        analysis = self.analysis
        if not (analysis.audit and (revise := analysis.audit.revisers.get(name))):
            return False
        failing = {id(finding) for _, finding in self._disputes() if finding.source == name}
        wholes = {finding.rule for finding in analysis.audit.findings if id(finding) in failing}
        shown = {id(finding) for finding in analysis.findings.values()}
        taken: list[Finding] = []
        left = [finding for finding in analysis.audit.accepted if finding.source == name]
        for finding in analysis.audit.findings:
            # A dispute that is info under a wider warning goes with that warning.
            is_part = id(finding) in shown and finding.explained_by and finding.explained_by.rule in wholes
            is_taken = (id(finding) in failing or is_part) and not (self._opposed(finding) or finding.misread)
            if finding.source == name and finding.repair:
                (taken if is_taken else left).append(finding)
        source = next(source for source in analysis.sources if source.name == name)
        edits = rewritten(analysis.compilation, nodes := revise(taken, left), source)
        if apply(self.text, edits) == self.text:
            return False
        before, after = set(analysis.network.links), set(analysis.network.with_nodes(*nodes).links)
        for finding in taken:
            if finding.edits or id(finding) in failing:
                offers = [each for each in rule(finding.rule).fixes(analysis.network, finding) if not each.recut]
                # A link whose direction is open has an offer for each, and the best net may have the second.
                is_turned = bool(finding.turned) and finding.nodes[::-1] in after
                self._say(f"{finding.message}: {offers[is_turned].title}")
        named = {frozenset(each.link) for finding in taken for each in finding.edits}
        named |= {frozenset(finding.nodes) for finding in taken}
        for verb, links in (("Add", after - before), ("Remove", before - after)):
            if further := [spell_link(*link) for link in sorted(links) if frozenset(link) not in named]:
                self._say(f"likelier than not, but too unsure for a finding: {verb} {listed(further, None)}")
        self.edit(edits)
        return True

    def _opposed(self, finding: Finding) -> str | None:
        """Other cases that side with the net."""
        sources = (source.name for source in self.analysis.sources if source.as_cases())
        return next((name for name in sources if finding.sides.get(name) == "expert"), None)

    def _first_fix(self, analysis: Analysis, diagnostic: Diagnostic, finding: Finding, fixes: list[Fix]) -> Fix | None:
        if other := self._opposed(finding):
            self._say(f"{diagnostic.message}: left for you to decide, since `{other}` sides with the net")
            return None
        fix = next((fix for fix in fixes if fix.kind not in _NO_SIDE), None)
        reason = "no fix takes that side"
        if finding.misread and analysis.is_replaced(finding.source):
            reason = (
                f"left alone, since the block of `{finding.source}` describes another file than the one from --data"
            )
        self._say(f"{diagnostic.message}: {fix.title if fix else reason}")
        return fix

    def _disputes(self) -> Iterator[tuple[Diagnostic, Finding]]:
        for diagnostic in self.analysis.diagnostics:
            finding = self.analysis.finding_of(diagnostic)
            if finding and rule(finding.rule).role == "dispute" and diagnostic.severity in FAILING:
                yield diagnostic, finding

    def _analyse(self, text: str) -> Analysis:
        """Refuses a net or a source with errors, since the numbers drawn from it could be wrong."""
        with self._progress() as progress:
            analysis = self._workspace.analyse(self._path, text, data=self._data, progress=progress)
        errors = [
            diagnostic
            for diagnostic in analysis.diagnostics
            if (finding := analysis.finding_of(diagnostic))
            and finding.severity == "error"
            and finding.place.kind != "assertion"
        ]
        if errors := analysis.compilation.errors or errors:
            raise failure(self._path, text, errors)
        return analysis
