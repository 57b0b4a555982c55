"""In which slices of the data each dispute holds. Every slice is audited by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from bnlang.analysis.sources import Opened
from bnlang.audit.finding import Audit, Finding
from bnlang.audit.rules import rule
from bnlang.audit.run import audit
from bnlang.data.problems import show
from bnlang.data.spelling import squeeze
from bnlang.errors import BnlangError
from bnlang.model import Network
from bnlang.model.names import spell
from bnlang.progress import Progress
from bnlang.sources.cases import CaseSource
from bnlang.wording import listed, plural


class Slice(NamedTuple):
    value: str
    cases: int
    disputes: Sequence[Finding]


def trace(result: Audit, network: Network, opened: Sequence[Opened], column: str, progress: Progress) -> Audit:
    """The audit, with a note on each dispute from a source that has the column."""
    findings, failures = result.findings, []
    sources = {each.source.name: own for each in opened if (own := each.source.as_cases())}
    for name, source in sources.items():
        cases, design = source.cases, replace(source.design, dependence=None, time=None, is_random=True)
        try:
            parts = cases.slices(column, progress)
        except BnlangError as error:
            failures.append(error)
            continue
        if not any(_is_dispute(finding, name) for finding in findings):
            continue
        # Choosing cases by a node's state changes the distribution of all that leads to it.
        chosen = [node for node, header in cases.columns.items() if squeeze(column) in map(squeeze, (node, header))]
        biased = network.ancestors(chosen)
        slices = []
        for value, part in list(parts.items()):
            found = audit(network, [CaseSource(name, parts.pop(value), design)], progress).findings
            slices.append(Slice(value, part.total, [finding for finding in found if _is_dispute(finding, name)]))
        findings = tuple(
            _traced(finding, column, slices, chosen, biased) if _is_dispute(finding, name) else finding
            for finding in findings
        )
    if len(failures) == len(sources):
        raise failures[0] if failures else BnlangError(f"there are no cases to slice by {show(column)}")
    return replace(result, findings=findings)


def _is_dispute(finding: Finding, source: str) -> bool:
    return rule(finding.rule).role == "dispute" and finding.severity == "warning" and finding.source == source


def _is_same(one: Finding, other: Finding) -> bool:
    if one.rule != other.rule:
        return False
    if rule(one.rule).is_undirected:  # a slice may not settle its direction
        return set(one.nodes) == set(other.nodes)
    if one.rows and other.rows:
        return one.nodes == other.nodes and not set(one.rows).isdisjoint(other.rows)
    return one.subject == other.subject


def _traced(finding: Finding, column: str, slices: Sequence[Slice], chosen: list[str], biased: set[str]) -> Finding:
    judged = finding.nodes[-1:] if rule(finding.rule).marks == "link" else finding.nodes
    if node := next((node for node in finding.nodes if node in (biased if node in judged else chosen)), None):
        note = f"by {column}: cannot be traced, since choosing cases by it changes the distribution of {spell(node)}"
        return finding.adding(note)
    holding: list[str] = []
    others: list[str] = []
    evidence: list[Mapping[str, object]] = []
    for part in slices:
        holds = any(_is_same(finding, other) for other in part.disputes)
        rival = next((other for other in part.disputes if set(other.nodes) & set(judged)), None)
        instead = f"{rival.rule} {rival.subject}" if rival and not holds else None
        text = f"{show(part.value)} ({plural(part.cases, 'case')}{f'; {instead} instead' if instead else ''})"
        (holding if holds else others).append(text)
        evidence.append({"value": part.value, "cases": part.cases, "holds": holds, "instead": instead})
    if not holding:
        note = f"found in no slice alone, so it is too faint for them or comes from pooling them: {listed(others)}"
    else:
        note = f"holds in {listed(holding)}" + (f"; not found in {listed(others)}" if others else "")
    return finding.adding(f"by {column}: {note}", by=column, slices=evidence)
