"""Part of the net could not be held against a source.

No warning about a node means little if the data could not speak of it, so this note says once what was left out and
why. A node without a column is still tested through the recorded nodes that depend on it. It is left out if there are
none, or if so many unrecorded nodes are linked that exact inference would take too long.

    node Repair { ... }       # no column, and nothing recorded depends on it

Record the node or something that it affects, or silence the note for that node:

    accept untested Repair because "nobody logs repairs"
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypedDict

from bnlang.audit.acceptance import covering
from bnlang.audit.finding import Finding
from bnlang.audit.rules import Rule
from bnlang.model import Place
from bnlang.model.names import spell
from bnlang.wording import listed, plural

if TYPE_CHECKING:
    from bnlang.audit.working import WorkingCopy

NAME = "untested"


class Evidence(TypedDict):
    reasons: dict[str, list[str]]


def findings(copy: "WorkingCopy") -> Iterator[Finding]:
    source = copy.source.name
    place = Place("source", source)
    reasons = dict(copy.untested)
    for name in copy.distrusted.difference(copy.misread):
        for child in copy.expert.children[name]:
            reasons.setdefault(child, "a parent's column is in dispute")
    left: dict[str, list[str]] = {}
    for name in copy.expert.nodes:
        if name not in reasons or name in copy.distrusted:
            continue
        if (index := covering(copy.expert, source, NAME, (name,))) is None:
            left.setdefault(reasons[name], []).append(name)
        else:
            yield replace(finding(place, f"{spell(name)}: {reasons[name]}", source, (name,)), acceptance=index)
    notes = [f"{listed(map(spell, names), 12)}: {reason}" for reason, names in left.items()]
    if copy.sampled < 1:
        notes.append(f"tests that need inference used a random {100 * copy.sampled:.2g}% of the cases")
    if copy.left:
        notes.append(f"the search stopped with {plural(copy.left, 'dispute')} left: settle the others first")
    if notes:
        nodes = tuple(name for names in left.values() for name in names)
        what = plural(len(nodes), "table") if nodes else "everything in full"
        message = f"`{source}` could not test {what}"
        yield replace(finding(place, message, source, nodes, notes), evidence=Evidence(reasons=left))


def finding(place: Place, message: str, source: str, nodes: tuple[str, ...] = (), notes: Sequence[str] = ()) -> Finding:
    return Finding(NAME, "info", place, message, source, nodes, notes=tuple(notes))


RULE = Rule[Evidence](NAME, check_cases=findings, role="untested", is_absence=True)
