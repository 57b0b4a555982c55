"""One cause, one warning. Calibrated tests say whether anything is disputed, and a Bayesian score what explains it.

The causes are settled from the widest to the narrowest: misread columns, links, rough numbers, and single tables.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from bnlang.audit import shared_rows
from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Cause, Finding, Remark
from bnlang.audit.rules import disputed_table, missing_link, superfluous_link
from bnlang.audit.symptoms import LinkTests, Symptom, absences, dependences
from bnlang.audit.working import Dispute, WorkingCopy
from bnlang.model import Place
from bnlang.model.names import spell, spell_link
from bnlang.stats.rows import bic_penalty, xlogy
from bnlang.stats.thresholds import DECISIVE, ZERO_FLOOR
from bnlang.wording import listed

if TYPE_CHECKING:
    from bnlang.structure.best import Best

MOST_INFERRED = 100  # findings among the families that cannot be counted, each of which takes inference anew
_MOST_PROBED = 4  # disputed families in which inference looks for a misread column, by choice
_MOST_RELATED = 8


def search(copy: WorkingCopy) -> list[Finding]:
    """The root causes, accepted ones included."""
    symptoms = _symptoms(copy)
    if not symptoms:
        return []
    # A sound net should not wait for these imports.
    from bnlang.audit import relinking, revising
    from bnlang.audit.rules import rough_numbers

    findings, best = _columns(copy, symptoms)
    worth = rough_numbers.worth(copy, best)
    findings += relinking.findings(copy, best, worth)
    uneven = list(shared_rows.disputes(copy, best, worth))
    relinking.apply(copy, best, worth < math.inf)
    if worth == math.inf:
        # As in Benjamini and Hochberg's rule, each discovery raises the level. A sound net still meets the first.
        copy.levels = copy.levels._replace(table=copy.levels.table + math.log(1 + len(best.edits)))
    tables = _settled(copy, uneven)
    while disputes := _marked(copy, list(disputed_table.disputes(copy))):
        tables += _settled(copy, disputes)
    findings += rough_numbers.gathered(copy, best, worth, [_with_misfit(copy, found) for found in tables])
    if any(copy.expert[name].cuts for name in (*copy.bit, *copy.distrusted)):
        from bnlang.audit.rules import coarse_cuts

        findings = coarse_cuts.gathered(copy, findings)
    if worth == math.inf:  # rough numbers would be disputed one by one
        copy.read_through(findings)
    findings += _by_inference(copy)
    copy.reviser = partial(revising.revise, best, worth)
    return _with_symptoms(findings, symptoms)


def disputed_tables(copy: WorkingCopy) -> list[Finding]:
    """As if each were a cause of its own."""
    return _settled(copy, _marked(copy, list(disputed_table.disputes(copy))))


def _symptoms(copy: WorkingCopy) -> list[Symptom]:
    """Inference is asked only where the counts show nothing."""
    nodes = copy.expert.nodes
    found = [Symptom(each.rule, each.nodes, each.family) for each in disputed_table.disputes(copy)]
    found += [Symptom(superfluous_link.NAME, link, nodes[link.child].family) for link in absences(copy)]
    found += [Symptom(missing_link.NAME, link, nodes[link.child].family) for link in dependences(copy)]
    found += [Symptom(disputed_table.NAME, (name,), nodes[name].family) for name in shared_rows.uneven(copy)]
    return list(dict.fromkeys(found or (Symptom(each.rule, each.nodes, each.family) for each in _inferred(copy))))


def _columns(copy: WorkingCopy, symptoms: Sequence[Symptom]) -> tuple[list[Finding], "Best"]:
    """The misread columns, and the best graph without them."""
    from bnlang.audit import columns, relinking
    from bnlang.structure.best import Leads, best_net, first_scores

    findings: list[Finding] = []
    # An accepted table is the expert's own explanation of its numbers, so its links are not removed for them.
    covered = partial(covering, copy.expert, copy.source.name, disputed_table.NAME)
    overruled = {name for name in copy.expert.nodes if copy.expert.acceptances and covered((name,)) is not None}
    settled = {frozenset(link) for link in copy.expert.links if link.child in overruled}
    accepted = relinking.accepted_edits(copy)
    while True:
        scores = first_scores(copy.expert, copy.source, copy.bit, copy.progress)
        if plain := _marked(copy, list(columns.plainly_misread(copy, scores))):
            findings += _settled(copy, plain)
            continue
        left = [symptom for symptom in symptoms if copy.distrusted.isdisjoint(symptom.family)]
        near = {name for symptom in left for name in symptom.nodes} | copy.inferred
        leads = Leads(near, accepted, settled, LinkTests(copy, left))
        best = best_net(scores, copy.source, leads, copy.alpha, copy.progress)
        copy.searched = set(best.scores.free)
        rivals = list(columns.misread(copy, best, left))
        probe = copy.forked()
        probe.read_through(() if scores.roughness.level else findings)
        if probe.inferred - copy.searched and not rivals:
            tables = {each.nodes[0]: each.gain for each in disputed_table.disputes(copy)}
            rivals = _beside_uncounted(probe, best, tables)
            if not rivals and (turned := _turned(probe, best, tables) - settled):
                settled |= turned
                continue
        if not rivals:
            return findings, best
        rivals = _marked(copy, rivals)
        findings += _settled(copy, [each for each in rivals if each.acceptance is not None] or rivals[:1])


def _beside_uncounted(copy: WorkingCopy, best: "Best", tables: Mapping[str, float]) -> list[Dispute]:
    """A misread column, of whose families the counts see only some. It must explain more than repairs to them all."""
    from bnlang.audit import columns

    gains = [(support.gain, edit.child) for edit, support in best.edits.items()]
    gains += [(gain, name) for name, gain in tables.items()]
    for gain, child in sorted({name: (gain, name) for gain, name in sorted(gains)}.values())[::-1][:_MOST_PROBED]:
        rivals: list[Dispute] = []
        for name in columns.partly_counted(copy, child):
            others = [each.gain for each in _inferred(copy) if name in each.family and each.nodes[-1] != child]
            rivals += columns.by_inference(copy, name, child, gain + max(others)) if others else ()
        if rivals:
            return rivals
    return []


def _turned(copy: WorkingCopy, best: "Best", tables: Mapping[str, float]) -> set[frozenset[str]]:
    """A link into a family that cannot be counted may show in the counts as its reverse, at a sound table.

    These are the pairs that such links make dependent, and that the search is therefore to leave alone.
    """
    pairs: set[frozenset[str]] = set()
    if (copy.inferred - copy.searched).isdisjoint(edit.parent for edit in best.edits):
        return pairs
    for found in _inferred(copy):
        if found.rule == missing_link.NAME:
            above, below = copy.expert.ancestors(found.nodes[:1]), copy.expert.descendants(found.nodes[1:])
            gains = [
                support.gain + tables.get(edit.child, 0)
                for edit, support in best.edits.items()
                if edit.parent == found.nodes[1] and edit.child in above
            ]
            if gains and found.gain > max(gains):
                return {frozenset((one, other)) for one in above for other in below}
    return pairs


def _inferred(copy: WorkingCopy) -> list[Dispute]:
    if not copy.inferred:
        return []
    from bnlang.audit.incomplete import families

    return _marked(copy, list(families.disputes(copy)))


def _by_inference(copy: WorkingCopy) -> list[Finding]:
    """The families that cannot be counted lean on each other, so they are settled one at a time."""
    from bnlang.audit import columns

    findings: list[Finding] = []
    while (disputes := _inferred(copy)) and len(findings) < MOST_INFERRED:
        chosen = disputes[0]
        if chosen.acceptance is None:
            child, rivals = chosen.nodes[-1], [chosen]
            for name in columns.partly_counted(copy, child):
                rivals += columns.by_inference(copy, name, child, chosen.gain)
            chosen = _marked(copy, rivals)[0]
        (found,) = _settled(copy, [chosen])
        left = {(each.rule, each.nodes) for each in (chosen, *_inferred(copy))}
        findings.append(_with_alternatives(found, [each for each in disputes if (each.rule, each.nodes) not in left]))
    copy.left = len(disputes)
    return findings


def _marked(copy: WorkingCopy, disputes: list[Dispute]) -> list[Dispute]:
    """What the expert has accepted comes first, and then what explains most."""
    marked = (each for each in map(copy.marked, disputes) if each.pattern is None or each.acceptance is not None)
    return sorted(marked, key=lambda each: (each.acceptance is None, -each.gain))


def _settled(copy: WorkingCopy, disputes: Sequence[Dispute]) -> list[Finding]:
    """The first dispute of each node, since its repair changes the others."""
    first = {dispute.nodes: dispute for dispute in reversed(disputes)}
    return [replace(each.resolve(copy), gain=each.gain, acceptance=each.acceptance) for each in first.values()]


def _with_misfit(copy: WorkingCopy, found: Finding) -> Finding:
    """A low `ess` makes a row hard to dispute, but once it is disputed it costs the cases as much as any other."""
    node, (repair,) = copy.expert[found.nodes[0]], found.repair
    configs, counts = copy.source.family(node.name, node.parents)
    before, after = (
        xlogy(counts, each.distribution.probabilities(configs).clip(ZERO_FLOOR)).sum() for each in (node, repair)
    )
    penalty = bic_penalty(counts.sum(), len(found.rows) * (len(node.states) - 1))
    return replace(found, gain=max(found.gain, float(after - before - penalty)))


def _with_alternatives(finding: Finding, settled: Sequence[Dispute]) -> Finding:
    close = list({(d.rule, d.nodes): d for d in settled if d.gain >= finding.gain - DECISIVE}.values())
    notes = [f"the data fit about as well with {listed(map(_name, close))}"] if close else []
    return finding.adding(*notes, alternatives=_json(close))


def _with_symptoms(findings: list[Finding], symptoms: Sequence[Symptom]) -> list[Finding]:
    """Each symptom that is no finding itself goes to the finding that has most of its nodes, or else of its family."""
    named = {(found.rule, frozenset(found.nodes)) for found in findings}
    explained: dict[int, list[Symptom]] = {index: [] for index in range(len(findings))}
    touching: dict[str, list[int]] = {}
    for index, found in enumerate(findings):
        for name in found.nodes if found.severity == "warning" and (found.edits or not found.repair) else ():
            touching.setdefault(name, []).append(index)
    for symptom in symptoms:
        near = {index for name in {*symptom.nodes, *symptom.family} for index in touching.get(name, ())}
        if near and (symptom.rule, frozenset(symptom.nodes)) not in named:
            shared = {index: len(set(symptom.nodes).intersection(findings[index].nodes)) for index in sorted(near)}
            explained[max(shared, key=lambda index: (shared[index], findings[index].gain))].append(symptom)
    return [_with_explained(found, explained[index]) for index, found in enumerate(findings)]


def _with_explained(finding: Finding, symptoms: Sequence[Symptom]) -> Finding:
    notes = [f"this also explains {len(symptoms)} other disputes"] * (len(symptoms) > _MOST_RELATED)
    related = [Remark(f"also explains what looks like {_name(s)}", Place("node", s.nodes[-1])) for s in symptoms]
    finding = replace(finding, explains=tuple(_json(symptoms)), evidence={"alternatives": [], **finding.evidence})
    return finding.adding(*notes, related=related[:_MOST_RELATED], gain=finding.gain, explains=_json(symptoms))


def _json(listed: Sequence[Dispute | Symptom]) -> list[dict[str, object]]:
    return [Cause(each.rule, each.nodes).as_json() for each in listed]


def _name(dispute: Dispute | Symptom) -> str:
    if dispute.rule == disputed_table.NAME:
        return f"other numbers for {spell(dispute.nodes[0])}"
    return f"{'a link' if dispute.rule == missing_link.NAME else 'no link'} {spell_link(*dispute.nodes)}"
