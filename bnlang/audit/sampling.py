"""What is amiss with how the cases were collected. It is settled first, so that the net does not get the blame."""

from collections.abc import Sequence
from dataclasses import replace

from bnlang.audit.finding import Finding
from bnlang.audit.rules import dependent_cases, drift, rule, selected_cases
from bnlang.model import Network
from bnlang.sources.cases import CaseSource


def examined(network: Network, source: CaseSource, alpha: float) -> tuple[CaseSource, list[Finding]]:
    """The source as if its block declared what the cases show, and the findings that say so."""
    findings = [*dependent_cases.findings(source), *drift.findings(network, source, alpha)]
    if selection := selected_cases.find(network, source):
        source, found = selection
        source.memo.next_round()
        findings.append(found)
    return source, findings


def beside(findings: Sequence[Finding], causes: Sequence[Finding], source: CaseSource) -> list[Finding]:
    """The disputes that a drift does not explain, with a word on what their counts are."""
    changed = {
        node for found in findings if found.rule == drift.NAME and found.acceptance is None for node in found.nodes
    }
    kept = [
        cause for cause in causes if cause.acceptance is not None or not (cause.nodes and changed >= {*cause.nodes})
    ]
    if source.design.is_plain:
        return kept
    note = "counts are effective ones, which allow for how the cases were sampled"
    return [replace(each, notes=(*each.notes, note)) if rule(each.rule).role == "dispute" else each for each in kept]
