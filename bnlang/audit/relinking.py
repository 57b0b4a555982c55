"""The search's edits as findings, each with the figures of its own test and a repair of the expert's net."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bnlang.audit.acceptance import applicable, covering
from bnlang.audit.claims import Strata, claim, stratify
from bnlang.audit.finding import Cause, Finding
from bnlang.audit.rules import hidden_cause, missing_link, reversed_link, superfluous_link
from bnlang.audit.working import WorkingCopy
from bnlang.model import Link, Node
from bnlang.model.names import spell, spell_link
from bnlang.sources.cases import CaseSource
from bnlang.stats.rows import distinct
from bnlang.stats.tails import log_chi2_tail
from bnlang.stats.thresholds import DECISIVE, SUPPORT
from bnlang.structure.best import Best
from bnlang.structure.latent import Latent, latents
from bnlang.structure.search import Edit, Support, ancestors, edited, undone
from bnlang.structure.tables import posterior, revised
from bnlang.wording import listed

RULES = {"add": missing_link.NAME, "remove": superfluous_link.NAME, "reverse": reversed_link.NAME}
_WORDS = {"add": "a link {}", "remove": "no link {}", "reverse": "{} the other way round"}


def accepted_edits(copy: WorkingCopy) -> list[Edit]:
    return [
        edit
        for kind, rule in RULES.items()
        for _, each in applicable(copy.expert, copy.source.name, rule)
        if (Link(*each.nodes) in copy.expert.links) != ((edit := Edit(kind, *each.nodes)).kind == "add")  # type: ignore[arg-type]
    ]


def findings(copy: WorkingCopy, best: Best, worth: float) -> Iterator[Finding]:
    """`worth` is the `ess` that the expert's rows turned out to have."""
    expert, source = copy.expert, copy.source.name
    repair = partial(_repair, best, worth)
    pending = dict(best.edits)
    barred = [edit for edit in pending if edit.kind == "add" and not expert.allows(*edit.link)]
    for latent in latents(best.search, best.graph):
        barred = [edit for edit in barred if edit not in latent.edits]
        yield _hidden_cause(copy, best, worth, latent)
        pending = {edit: each for edit, each in pending.items() if edit not in latent.edits}
    for edit in barred:
        support = pending.pop(edit)
        yield _hidden_cause(copy, best, worth, Latent(edit.link, (edit,), support.gain, support.margin, math.nan))

    for edit, support in pending.items():
        kind, parent, child = shown = _leading(best, edit, support)
        if kind == "add":
            parents, strata = _strata(copy, best, parent, child)
            found = missing_link.counted(expert, source, parents, parent, strata, repair([shown])[0])
        elif kind == "remove":
            cases = _fair(copy, best, child, expert[child].parents)
            found = superfluous_link.counted(expert, source, claim(cases, expert[child], parent), repair([edit])[0])
        else:
            found = reversed_link.finding(
                source, edit.link, support.gain, _contradiction(copy, best, edit), repair([edit])
            )
        rivals = list(support.rivals) if support.margin < DECISIVE else []
        notes = [f"the data fit about as well with {listed(map(_words, rivals))}"] if rivals else []
        if not support.is_directed and expert.allows(child, parent):
            rivals.insert(0, Edit("add", child, parent))
            message = f"`{source}` suggests a link between {spell(parent)} and {spell(child)}, in either direction"
            found = replace(found, message=message, turned=repair(rivals[:1]))
        alternatives = [Cause(RULES[each.kind], each.link).as_json() for each in rivals]
        found = found.adding(*notes, margin=support.margin, alternatives=alternatives)
        accepted = covering(expert, source, found.rule, shown.link)
        yield replace(found, edits=(edit,), gain=support.gain, acceptance=accepted)


def _leading(best: Best, edit: Edit, support: Support) -> Edit:
    """Of two directions that fit about as well, the one that keeps a root a root."""
    search, (kind, parent, child) = best.search, edit
    if support.is_directed or search.expert[child] or not search.expert[parent]:
        return edit
    return Edit(kind, child, parent) if search.scores.expert.allows(child, parent) else edit


def _words(edit: Edit) -> str:
    return _WORDS[edit.kind].format(spell_link(*edit.link))


def _repair(best: Best, worth: float, edits: Sequence[Edit]) -> tuple[Node, ...]:
    """The expert's nodes after these edits alone."""
    expert = best.search.expert
    graph = edited(expert, edits)
    changed = (name for name in graph if graph[name] != expert[name])
    return tuple(revised(best.scores, best.observed, name, graph[name], worth) for name in changed)


def _fair(copy: WorkingCopy, best: Best, child: str, parents: Sequence[str]) -> CaseSource:
    """Figures come from the cases as recorded, unless those that are complete are no fair sample."""
    is_fair = copy.source.can_count(copy.expert, child, parents) and copy.source.family(child, parents)[1].size
    return copy.source if is_fair else best.scores.source


def _strata(copy: WorkingCopy, best: Best, parent: str, child: str) -> tuple[tuple[str, ...], Strata]:
    kept, added = best.scores.parents(child, best.graph[child] | {parent})
    return (*kept, *added), stratify(_fair(copy, best, child, (*kept, *added)), child, (*kept, *added), parent)


def _hidden_cause(copy: WorkingCopy, best: Best, worth: float, latent: Latent) -> Finding:
    strongest = max(latent.edits, key=lambda edit: best.edits[edit].gain)
    allowed = tuple(edit for edit in latent.edits if copy.expert.allows(*edit.link))
    parents, strata = _strata(copy, best, *strongest.link)
    found = hidden_cause.finding(copy.expert, copy.source.name, latent, strongest.link, parents, strata)
    return replace(found, repair=_repair(best, worth, allowed), edits=allowed, gain=latent.gain)


def _contradiction(copy: WorkingCopy, best: Best, edit: Edit) -> tuple[Link, Strata] | None:
    """The independence that the link's direction implies, and that the cases contradict most."""
    before, tests = undone(best.graph, edit), []
    for near, far in (edit.link, edit.link[::-1]):
        for other in sorted(before[near] - before[far] - {far}):
            if far not in ancestors(before, other):
                parents = (*sorted(before[far]), other)
                tests.append((Link(other, far), stratify(_fair(copy, best, far, parents), far, parents, other)))
    strongest = max(tests, key=lambda each: each[1].test.statistic - each[1].test.df, default=None)
    return strongest if strongest and strongest[1].test.is_significant(SUPPORT) else None


def apply(copy: WorkingCopy, best: Best, is_rough: bool) -> None:
    """Give the working copy the best graph. Rows in which no edit makes a difference are still to be tested."""
    for edit in best.edits:
        for name in edit.link if edit.kind == "reverse" else (edit.child,):
            copy.repair(posterior(best.scores, name, best.graph[name]))
            copy.claims.pop(name, None)
            if name not in copy.tables:
                continue
            if edit.kind == "reverse" or is_rough or copy.expert[name].distribution.rows_combine:
                del copy.tables[name]
            elif edit.kind == "remove":
                copy.excuse(name, claim(copy.source, copy.tables[name], edit.parent).makes_a_difference())
            else:
                copy.excuse(name, _moved(copy, best, edit))


def _moved(copy: WorkingCopy, best: Best, edit: Edit) -> NDArray[np.bool_]:
    """Which of the expert's configurations agree with one in which the new link makes a difference."""
    (parents, strata), own = _strata(copy, best, *edit.link), copy.expert[edit.child].parents
    configs = strata.configs[(log_chi2_tail(*strata.test.by_stratum) <= SUPPORT)[strata.stratum]]
    shared = [parent for parent in own if parent in parents]
    ours = copy.source.family(edit.child, own)[0][:, [own.index(parent) for parent in shared]]
    _, index = distinct(np.vstack([ours, configs[:, [parents.index(parent) for parent in shared]]]))
    return np.isin(index[: len(ours)], index[len(ours) :])
