"""The quick fixes for a diagnostic. The first is the likeliest, and for a dispute it takes the source's side."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bnlang.audit.finding import Finding
from bnlang.compiler import Compilation
from bnlang.compiler.cycles import cycles
from bnlang.compiler.judgements import SUBJECTS
from bnlang.diagnostics import Diagnostic
from bnlang.edits.bindings import add_missing, add_options, bind, relabel
from bnlang.edits.edit import Fix, FixKind, TextEdit
from bnlang.edits.links import relink, without_idle
from bnlang.edits.rows import blend_rows, take_rows
from bnlang.edits.statements import append, append_declaration, remove
from bnlang.edits.writer import row_cells
from bnlang.model import Node, Place, Prohibition
from bnlang.model.names import quote, spell, spell_accept, spell_prohibition
from bnlang.sources.source import Source
from bnlang.syntax.layout import align
from bnlang.wording import listed

BINDINGS: tuple[FixKind, ...] = ("map-column", "map-value", "swap-labels", "ignore-column")  # edit a `data` block
_MOST_OFFERED = 10  # fixes of one kind for one diagnostic
_HARMLESS: tuple[FixKind, ...] = ("fix-name", "remove-line", "map-column", "map-value")
_REMOVABLE = {"repeated-row": "row", "unreachable-row": "row", "stale-proposal": "change", "stale-accept": "accept"}

_Offer = tuple[str, FixKind, Iterable[TextEdit]]


def fixes_for(
    compilation: Compilation, diagnostic: Diagnostic, finding: Finding | None = None, source: Source | None = None
) -> list[Fix]:
    """`source` is the finding's."""
    offers = [*_static(compilation, diagnostic), *_binding(compilation, diagnostic)]
    if finding and compilation.unsound.isdisjoint(finding.nodes):
        offers += _dispute(compilation, finding, source)
    fixes = (Fix(title, kind, tuple(edits), kind not in _HARMLESS) for title, kind, edits in offers)
    return [fix for fix in fixes if fix.edits]


def accept(compilation: Compilation, finding: Finding, reason: str = "") -> TextEdit:
    """Overrule the finding, in its own source alone if there are several."""
    is_one_of_several = (
        len(compilation.network.sources) > 1 and Place("source", finding.source) in compilation.source_map.others
    )
    line = spell_accept(finding.rule, finding.subject, finding.source if is_one_of_several else None, reason)
    return append_declaration(compilation.text, line, apart=compilation.tree.declarations[-1].kind != "accept")


def forbid(compilation: Compilation, parent: str, child: str) -> TextEdit:
    line = spell_prohibition(Prohibition(parent, child))
    return append_declaration(compilation.text, line, apart=compilation.tree.declarations[-1].kind != "forbid")


def _static(compilation: Compilation, diagnostic: Diagnostic) -> Iterator[_Offer]:
    text, rule = compilation.text, diagnostic.rule
    if replacement := diagnostic.evidence.get("replacement"):
        yield f"Change to {replacement}", "fix-name", [TextEdit(diagnostic.span, replacement)]
    elif rule == "reversed-cuts":
        for line in diagnostic.evidence["cuts"]:
            yield f"Change to {line}", "direct-cuts", [TextEdit(diagnostic.span, line)]
    elif kind := _REMOVABLE.get(rule):
        around = compilation.tree.at(diagnostic.span.start)
        statements = [each for each in around if each.kind in (kind, "cause")]
        yield f"Remove this {kind}", "remove-line", [remove(text, each) for each in statements]
    elif rule == "missing-rows" and (missing := diagnostic.evidence.get("missing")):
        node, table = compilation.tree.at(diagnostic.span.start)[:2]
        size = len(node["states"].all("state"))
        lines = align([row_cells(key, [f"1/{size}"] * size, "") for key in missing])
        yield "Add the missing rows, with even numbers to fill in", "add-rows", append(text, table, lines)


def _binding(compilation: Compilation, diagnostic: Diagnostic) -> Iterator[_Offer]:
    rule, evidence = diagnostic.rule, diagnostic.evidence
    source, node = evidence.get("source", ""), evidence.get("node", "")
    columns = []
    if rule == "unknown-column":
        columns = [(node, evidence["nearest"])]
    elif rule == "ambiguous-column":
        columns = [(node, column) for column in evidence["candidates"] if evidence["candidates"].count(column) == 1]
    elif rule == "unbound-node":
        columns = [(each["node"], each["nearest"]) for each in evidence["nodes"]]
    for name, column in [pair for pair in columns if pair[1]][:_MOST_OFFERED]:
        yield f"Read {spell(name)} from column {quote(column)}", "map-column", bind(compilation, source, name, column)
    if rule not in ("unmatched-value", "ambiguous-value"):
        return

    values = [each for each in evidence["values"] if "\n" not in each["value"] and "\r" not in each["value"]]
    guesses = [(each["value"], each["nearest"]) for each in values if each["nearest"]]
    choices = [guesses] if guesses else []
    if values and not guesses:  # ask about the commonest value
        states = compilation.network[node].states
        offered = [state for state in values[0]["candidates"] or states if state in states]
        choices = [[(values[0]["value"], state)] for state in offered[:_MOST_OFFERED]]
    for pairs in choices:
        title = "Read " + listed([f"{quote(cell)} as {spell(state)}" for cell, state in pairs], 3)
        yield title, "map-value", bind(compilation, source, node, evidence["column"], pairs)
    if cells := [each["value"] for each in values if not each["candidates"]]:
        title = f"Read {listed(map(quote, cells), 3)} as missing in {spell(node)}"
        yield title, "map-value", add_missing(compilation, source, node, cells)


def _dispute(compilation: Compilation, finding: Finding, heard: Source | None) -> Iterator[_Offer]:
    rule, source, link = finding.rule, spell(finding.source), " -> ".join(map(spell, finding.nodes))
    repairs = _repair(compilation, finding.repair, heard)
    if rule == "missing-link":
        yield f"Add the link {link}, with rows from {source}", "add-link", repairs
        yield f"Forbid the link {link}", "forbid-link", [forbid(compilation, *finding.nodes)]
    elif rule == "superfluous-link":
        yield f"Remove the link {link}, and merge the rows", "remove-link", repairs
    elif rule == "idle-link":
        parent, child = finding.nodes
        narrower = without_idle(compilation.network[child], parent)
        yield f"Remove the link {link}, and merge the rows", "remove-link", _repair(compilation, [narrower], None)
    elif rule == "disputed-table":
        rows = "row" if len(finding.rows) == 1 else "rows"
        yield f"Take the {rows} from {source}", "take-row", repairs
        yield f"Blend the {rows} with {source}, by ess", "blend-row", _blend(compilation, finding, heard)
    elif rule in ("disputed-node", "disputed-group"):
        yield from _columns(compilation, finding, repairs)
    if finding.subject or "nothing" in SUBJECTS.get(rule, ()):
        yield "Accept this finding, with a reason", "accept", [accept(compilation, finding)]


def _columns(compilation: Compilation, finding: Finding, repairs: list[TextEdit]) -> Iterator[_Offer]:
    """A group's dispute may be with its columns, its tables or both."""
    source, damaged = finding.source, list(finding.evidence.get("channels", ()))
    meanings = finding.evidence.get("relabel", {})
    # Numbers reach their states through the cuts, so they have no labels to swap.
    if damaged and all(node in meanings and not compilation.network[node].cuts for node in damaged):
        title = f"Swap the labels of {listed(map(spell, damaged), 3)} in {spell(source)}"
        edits = relabel(compilation, source, meanings)
        yield title + " and take the other numbers" * bool(repairs), "swap-labels", edits and edits + repairs
    if repairs and not damaged:
        yield f"Take the group's links and rows from {spell(source)}", "take-row", repairs
    name = spell(finding.place.name)
    yield f"Ignore {name} in {spell(source)}", "ignore-column", add_options(compilation, source, [f"ignore {name}"])


def _blend(compilation: Compilation, finding: Finding, source: Source | None) -> list[TextEdit]:
    """Only the rows that rest on no cases yet. Of the others, `revise --blend` can ask which cases are new."""
    from bnlang.sources.cases import CaseSource
    from bnlang.sources.provenance import blended

    node = compilation.network[finding.nodes[0]]
    counts = {
        each["row"]: np.array(each["counts"], float)
        for each in finding.evidence["rows"]
        if np.isfinite(node.distribution.ess[each["row"]]) and not node.distribution.marks[each["row"]]
    }
    if not (counts and isinstance(source, CaseSource)):
        return []
    return blend_rows(compilation, blended(node, {source.cases.fingerprint: counts}))


def _repair(compilation: Compilation, repairs: Sequence[Node], source: Source | None) -> list[TextEdit]:
    """No edits if a new link would close a cycle, as it may until another finding's link is removed."""
    network = compilation.network
    relinked = [each for each in repairs if each.parents != network[each.name].parents]
    if relinked and any(cycles({name: node.parents for name, node in network.with_nodes(*relinked).nodes.items()})):
        return []
    edits = []
    for repair in repairs:
        from bnlang.sources.provenance import taken

        keeps_rows = repair not in relinked and type(repair.distribution) is type(network[repair.name].distribution)
        edits += (take_rows if keeps_rows else relink)(compilation, taken(network, source, repair))
    return edits
