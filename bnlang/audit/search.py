"""One cause, one warning: take the repair that explains most, apply it, test again, and repeat."""

from dataclasses import replace

from bnlang.audit import causes
from bnlang.audit.acceptance import applicable
from bnlang.audit.finding import Finding, Remark
from bnlang.audit.rules import disputed_group, disputed_node, disputed_table, missing_link, superfluous_link
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Place
from bnlang.model.names import spell, spell_link
from bnlang.stats.thresholds import DECISIVE
from bnlang.wording import listed

MOST_FINDINGS = 100
_MOST_RELATED = 8


def search(copy: WorkingCopy) -> list[Finding]:
    """The root causes, accepted ones included."""
    findings: list[Finding] = []
    disputes = _disputes(copy)
    while disputes and len(findings) < MOST_FINDINGS + len(copy.expert.acceptances):
        copy.searched = 1 - 1 / (len(findings) + 1)
        copy.tick()
        chosen = copy.marked(_accepted(copy, disputes) or _best(copy, disputes))
        finding = replace(chosen.resolve(copy), gain=chosen.gain, acceptance=chosen.acceptance)
        before, disputes = disputes, _disputes(copy)
        settled = {(chosen.rule, chosen.nodes), *((dispute.rule, dispute.nodes) for dispute in disputes)}
        explained = {(d.rule, d.nodes): d for d in reversed(before) if (d.rule, d.nodes) not in settled}
        findings.append(_with_explained(finding, sorted(explained.values(), key=lambda dispute: -dispute.gain)))
    copy.left = len(disputes)
    return findings


def _disputes(copy: WorkingCopy) -> list[Dispute]:
    """Best first. Counts are settled before any inference, which leans on the tables around it."""
    found = [*disputed_table.disputes(copy), *superfluous_link.disputes(copy)]
    links = list(missing_link.disputes(copy))
    found += [*links, *causes.disputes(copy, links)]
    best = max(found, key=lambda dispute: dispute.gain, default=None)
    if copy.inferred and (best is None or best.rule == missing_link.NAME):
        from bnlang.audit.incomplete import families

        # A link into a family that cannot be counted may show in the counts as its reverse.
        found += [dispute for dispute in families.disputes(copy) if best is None or dispute.rule == best.rule]
    marked = (
        dispute for dispute in map(copy.marked, found) if dispute.pattern is None or dispute.acceptance is not None
    )
    return sorted(marked, key=lambda dispute: -dispute.gain)


def _accepted(copy: WorkingCopy, disputes: list[Dispute]) -> Dispute | None:
    """What the expert has already explained is applied first. A column is tried only where a test has fired."""
    for _, acceptance in applicable(copy.expert, copy.source.name, disputed_node.NAME):
        held = [dispute for dispute in disputes if acceptance.nodes[0] in dispute.family]
        # A column's faults must not cover a link that they do little to explain.
        rival = max([0.0, *(dispute.gain / 2 for dispute in held if dispute.rule == missing_link.NAME)])
        for dispute in disputed_node.disputes(copy, acceptance.nodes if held else (), rival):
            return dispute
    return next((dispute for dispute in disputes if dispute.acceptance is not None), None)


def _fired(disputes: list[Dispute]) -> list[str]:
    return list(dict.fromkeys(name for dispute in disputes for name in reversed(dispute.family)))


def _best(copy: WorkingCopy, disputes: list[Dispute]) -> Dispute:
    """A bad column shows only in families that hold it, so those are the rivals of the best dispute."""
    best = missing_link.behind(copy, disputes[0]) if disputes[0].rule == missing_link.NAME else disputes[0]
    suspects = best.family
    shown = {name: sum(name in dispute.family for dispute in disputes) for name in suspects}
    for name in sorted(suspects, key=lambda name: -shown[name]):
        best = next(disputed_node.disputes(copy, [name], max(best.gain, 0.0)), best)
    if best.family:
        best = next(disputed_node.inferred_disputes(copy, suspects, best), best)
    rivals = disputed_group.disputes(copy, suspects, _fired(disputes), max(best.gain, 0.0))
    return max((best, *rivals), key=lambda dispute: dispute.gain)


def _with_explained(finding: Finding, explained: list[Dispute]) -> Finding:
    close = [dispute for dispute in explained if dispute.gain >= finding.gain - DECISIVE]
    rest = explained[len(close) :]
    notes = [f"the data fit about as well with {listed(map(_name, close))}"] if close else []
    message = finding.message
    if any((dispute.rule, dispute.nodes[::-1]) == (finding.rule, finding.nodes) for dispute in close):
        first, second = map(spell, finding.nodes)
        message = f"`{finding.source}` suggests a link between {first} and {second}, in either direction"
    if len(rest) > _MOST_RELATED:
        notes.append(f"this also explains {len(rest)} other disputes")
    related = [Remark(f"also explains what looks like {_name(d)}", Place("node", d.nodes[-1])) for d in rest]
    explains = [{"rule": dispute.rule, "nodes": list(dispute.nodes)} for dispute in rest]
    return replace(
        finding,
        explains=tuple(explains),
        message=message,
        notes=(*finding.notes, *notes),
        related=(*finding.related, *related[:_MOST_RELATED]),
        evidence={
            **finding.evidence,
            "gain": finding.gain,
            "alternatives": [{"rule": dispute.rule, "nodes": list(dispute.nodes)} for dispute in close],
            "explains": explains,
        },
    )


def _name(dispute: Dispute) -> str:
    if dispute.rule == disputed_table.NAME:
        return f"other numbers for {spell(dispute.nodes[0])}"
    return f"{'a link' if dispute.rule == missing_link.NAME else 'no link'} {spell_link(*dispute.nodes)}"
