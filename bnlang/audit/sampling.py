"""What is amiss with how the cases were collected. It is settled first, so that the net does not get the blame."""

from collections.abc import Sequence

from bnlang.audit.finding import Finding
from bnlang.audit.rules import rule
from bnlang.model import Network
from bnlang.sources.source import Source


def examined(network: Network, source: Source, alpha: float) -> tuple[Source, list[Finding]]:
    """The source as if its block declared what the cases show, and the findings that say so."""
    if not (cases := source.as_cases()):
        return source, []
    # An opinion should not wait for the readers of cases.
    from bnlang.audit.rules import dependent_cases, drift, selected_cases

    findings = [*dependent_cases.findings(cases), *drift.findings(network, cases, alpha)]
    if selection := selected_cases.find(network, cases, {node for found in findings for node in found.nodes}):
        cases.memo.next_round()
        return selection[0], [*findings, selection[1]]
    return source, findings


def beside(faults: Sequence[Finding], findings: Sequence[Finding], source: Source) -> list[Finding]:
    """The source's faults, and the net's but for those that a drift explains."""
    if not (cases := source.as_cases()):
        return list(findings)
    from bnlang.audit.rules import drift

    changed = {node for each in faults if each.rule == drift.NAME and each.acceptance is None for node in each.nodes}
    kept = list(faults)
    for found in findings:
        if rule(found.rule).role != "dispute" or found.acceptance is not None:
            kept.append(found)
        elif not (found.nodes and changed.issuperset(found.nodes)):
            note = "counts are effective ones, which allow for how the cases were sampled"
            kept.append(found if cases.design.is_plain else found.adding(note))
    return kept
