"""The quick fixes for a diagnostic. The first is the likeliest, and for a dispute it takes the source's side."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from bnlang.audit import rules
from bnlang.audit.finding import Finding
from bnlang.compiler import Compilation
from bnlang.compiler.cycles import cycles
from bnlang.compiler.judgements import SUBJECTS
from bnlang.diagnostics import Diagnostic
from bnlang.edits import Fix, TextEdit
from bnlang.edits.bindings import add_missing, add_options, bind, relabel
from bnlang.edits.cuts import recut
from bnlang.edits.links import relink
from bnlang.edits.rows import blend_rows, take_rows
from bnlang.edits.settings import declare_ess
from bnlang.edits.statements import append, append_declaration, remove
from bnlang.edits.writer import row_cells
from bnlang.model import Node, Place, Prohibition
from bnlang.model.names import quote, spell, spell_accept, spell_link, spell_prohibition
from bnlang.sources.source import Source
from bnlang.syntax.layout import align
from bnlang.wording import listed

# These edit a `data` block.
BINDINGS = ("map-column", "map-value", "swap-labels", "ignore-column", "ignore-cells", "declare-design", "later-cases")
_MOST_OFFERED = 10  # fixes of one kind for one diagnostic
_HARMLESS: tuple[str, ...] = ("fix-name", "remove-line", "map-column", "map-value")
_REMOVABLE = {"repeated-row": "row", "unreachable-row": "row", "stale-proposal": "change"}

_Offer = tuple[str, str, Iterable[TextEdit]]


def fixes_for(
    compilation: Compilation, diagnostic: Diagnostic, finding: Finding | None = None, source: Source | None = None
) -> list[Fix]:
    """`source` is the finding's."""
    offers = [*_static(compilation, diagnostic), *_binding(compilation, diagnostic)]
    if finding and compilation.unsound.isdisjoint(finding.nodes):
        offers += _of_rule(compilation, diagnostic, finding, source)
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
        yield f"Remove this {kind}", "remove-line", _removal(compilation, diagnostic, kind)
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


def _of_rule(
    compilation: Compilation, diagnostic: Diagnostic, finding: Finding, source: Source | None
) -> Iterator[_Offer]:
    """The changes that the finding's rule offers, as text, and those that any row or suggested link has."""
    network, rule = compilation.network, finding.rule
    for offer in rules.rule(rule).fixes(network, finding):
        edits = rewritten(compilation, offer.nodes, source if offer.is_taken else None)
        if offer.recut:
            edits += recut(compilation, offer.recut, source)
        if offer.ess:
            edits += declare_ess(compilation, offer.ess)
        if offer.labels:
            swaps = relabel(compilation, finding.source, offer.labels)
            edits = swaps and swaps + edits
        if offer.options:
            edits += add_options(compilation, finding.source, [*offer.options], offer.removes)
        elif offer.removes:
            edits += _removal(compilation, diagnostic, offer.removes)
        yield offer.title, offer.kind, edits
    if finding.rows:
        title = f"Blend the {'row' if len(finding.rows) == 1 else 'rows'} with {spell(finding.source)}, by ess"
        yield title, "blend-row", _blend(compilation, finding, source)
    if rules.rule(rule).marks == "link" and finding.nodes not in network.links:
        yield f"Forbid the link {spell_link(*finding.nodes)}", "forbid-link", [forbid(compilation, *finding.nodes)]
    if finding.subject or "nothing" in SUBJECTS.get(rule, ()):
        yield "Accept this finding, with a reason", "accept", [accept(compilation, finding)]


def _removal(compilation: Compilation, diagnostic: Diagnostic, kind: str) -> list[TextEdit]:
    around = compilation.tree.at(diagnostic.span.start)
    return [remove(compilation.text, each) for each in around if each.kind in (kind, "cause")]


def _blend(compilation: Compilation, finding: Finding, source: Source | None) -> list[TextEdit]:
    """Only the rows that rest on no cases yet. Of the others, `revise --blend` can ask which cases are new."""
    from bnlang.audit.rules import disputed_table
    from bnlang.sources.provenance import blended

    node = compilation.network[finding.nodes[0]]
    counts = {
        each["row"]: np.array(each["counts"], float)
        for each in disputed_table.RULE.evidence(finding)["rows"]
        if np.isfinite(node.distribution.ess[each["row"]]) and not node.distribution.marks[each["row"]]
    }
    if not (counts and source and (own := source.as_cases())):
        return []
    return blend_rows(compilation, blended(node, {own.cases.fingerprint: counts}))


def rewritten(compilation: Compilation, repairs: Sequence[Node], source: Source | None) -> list[TextEdit]:
    """No edits if a new link would close a cycle, as it may until another finding's link is removed."""
    network = compilation.network
    relinked = [each for each in repairs if each.parents != network[each.name].parents]
    if relinked and any(cycles({name: node.parents for name, node in network.with_nodes(*relinked).nodes.items()})):
        return []
    edits = []
    for repair in repairs:
        from bnlang.sources.provenance import taken

        old, new = network[repair.name].distribution, repair.distribution
        keeps_rows = repair not in relinked and type(new) is type(old)
        keeps_rows = keeps_rows and np.array_equal(new.patterns[len(new.rows) - len(old.rows) :], old.patterns)
        edits += (take_rows if keeps_rows else relink)(compilation, taken(network, source, repair, relinked))
    return edits
