"""The audit: a net against each of its sources, within one allowance of false alarms."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Audit, Finding, Reviser
from bnlang.audit.rules import needing, stale_accept
from bnlang.model import Network
from bnlang.model.rules import AUDIT_RULES
from bnlang.progress import Progress, silent
from bnlang.sources.source import Source

_SEVERITIES = ("error", "warning", "info", "hint")
_UNFINISHED = "the audit is still looking for the cause"


def audit(network: Network, sources: Sequence[Source], progress: Progress = silent) -> Audit:
    # Without queries, inference need not even be imported.
    rules = [*(needing("queries") if network.assertions or network.query_sets else ()), *needing("net")]
    findings = list(_overruled(network, (found for rule in rules for found in rule.check_net(network))))
    repaired, judged = {}, {}
    revisers: dict[str, Reviser] = {}
    for source in sources:
        from bnlang.audit import sampling

        source, faults = sampling.examined(network, source, network.alpha / len(sources))
        found, repaired[source.name], reviser = _against(network, source, network.alpha / len(sources), progress)
        findings += sampling.beside(faults, found, source)
        judged[source.name] = source
        revisers |= {source.name: reviser} if reviser else {}
    if len(sources) > 1:
        from bnlang.audit.corroboration import corroborated

        findings = corroborated(network, findings, list(judged.values()))
    findings += stale_accept.findings(network, repaired, list(findings))
    findings.sort(key=lambda found: (not AUDIT_RULES[found.rule].is_premise, -found.moves, -found.gain))
    findings.sort(key=lambda found: _SEVERITIES.index(found.severity))
    reported = tuple(finding for finding in findings if finding.acceptance is None)
    accepted = tuple(finding for finding in findings if finding.acceptance is not None)
    return Audit(reported, accepted, repaired, revisers=revisers, sources=judged)


def first_look(network: Network, sources: Sequence[Source], progress: Progress = silent) -> Audit:
    """What counting alone shows, long before a slow audit ends: the disputed tables, as info until a cause is known."""
    from bnlang.audit import sampling
    from bnlang.audit.rules import impossible_case
    from bnlang.audit.search import disputed_tables
    from bnlang.audit.working import WorkingCopy

    findings: list[Finding] = []
    for source in sources:
        source, faults = sampling.examined(network, source, network.alpha / len(sources))
        if cases := source.as_cases():
            cases = impossible_case.set_aside(network, cases)[0]
            tables = disputed_tables(WorkingCopy(network, cases, network.alpha / len(sources), progress))
            found = [replace(each.adding(_UNFINISHED), severity="info") for each in tables]
            findings += sampling.beside(faults, found, cases)
    return Audit(tuple(finding for finding in findings if finding.acceptance is None), (), {})


def _against(
    network: Network, source: Source, alpha: float, progress: Progress
) -> tuple[list[Finding], Network, Reviser | None]:
    # A net without sources should not wait for these imports.
    from bnlang.audit.search import search
    from bnlang.audit.working import WorkingCopy
    from bnlang.stats.thresholds import FIRMEST_ESS, QUERY_SHARE

    if cases := source.as_cases():
        from bnlang.audit.rules import impossible_case

        cases, impossible = impossible_case.set_aside(network, cases)
        cases.memo.next_round()
        source = cases
        copy = WorkingCopy(network, cases, alpha, progress)
        causes = search(copy)
        repaired, reviser, size = copy.network, copy.reviser, float(cases.effective_size)
        rules = [*(needing("proposals") if network.proposals else ()), *needing("source")]
        notes = list(_overruled(network, (found for rule in rules for found in rule.check_cases(copy))))
        notes += impossible_case.unexplained(impossible, causes)
    else:
        from bnlang.audit.opinion.search import judge

        causes, repaired = judge(network, source, alpha * (1 - QUERY_SHARE))
        notes, reviser, size = [], None, FIRMEST_ESS
    if network.groups:
        from bnlang.audit.rules import disputed_group

        causes = disputed_group.gathered(network, source.name, causes)
    if network.query_sets:
        from bnlang.audit import queries

        causes = queries.judge(network, source, causes, repaired, alpha * QUERY_SHARE)
    if causes:
        from bnlang.audit.rules import minor_disputes

        causes = minor_disputes.gathered(network, source.name, size, causes)
    return [*causes, *notes], repaired, reviser


def _overruled(network: Network, notes: Iterable[Finding]) -> Iterable[Finding]:
    for note in notes:
        index = covering(network, note.source, note.rule, note.nodes) if note.subject else None
        yield note if index is None else replace(note, acceptance=index)
