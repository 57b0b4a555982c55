"""What the net and its sources say of the node, row, link or query under the cursor."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from bnlang.analysis import Analysis
from bnlang.analysis.coverage import REASONS
from bnlang.analysis.marks import is_member
from bnlang.audit.finding import Finding
from bnlang.audit.links import link_test
from bnlang.audit.rules import rule
from bnlang.diagnostics import Span
from bnlang.errors import BnlangError
from bnlang.ide import declared
from bnlang.ide.declared import is_answerable, row_spans, sound_node, sound_query
from bnlang.ide.mentions import mention_at
from bnlang.inference import engine_of
from bnlang.model import Floats, Node, Place, Query
from bnlang.model.names import spell, spell_link, spell_query, spell_row
from bnlang.scoring.answers import answer
from bnlang.sources.provenance import standing
from bnlang.sources.source import Estimates, Source
from bnlang.stats.thresholds import Z_95
from bnlang.syntax import Syntax
from bnlang.syntax.layout import align
from bnlang.syntax.occurrences import Occurrence
from bnlang.wording import figure, listed, plural

MOST_STATES = 24
MOST_ANSWERS = 8


class Code(str):
    """A paragraph whose spacing matters. Like the others, it is plain text and not markup."""


class Hover(NamedTuple):
    span: Span
    paragraphs: list[str]


def hover(analysis: Analysis, offset: int) -> Hover | None:
    compilation = analysis.compilation
    path = compilation.tree.at(offset)
    around = {each.kind: each for each in path}
    mention = mention_at(compilation, offset)
    node = sound_node(compilation, path[0]) if "node" in around else None
    row = around.get("row") or around.get("cause")
    paragraphs: list[str] = []
    span = mention and mention.span
    try:
        if "query" in around and (query := sound_query(analysis, around["query"])):
            span = span or around["query"].span
            paragraphs += _query(analysis, query)
        elif node and row:
            span = span or row.span
            paragraphs += _row(analysis, node, list(row_spans(path[1])).index(row.span))
        elif node and mention and "parents" in around:
            paragraphs += _link(analysis, mention.name, node.name)
        elif not mention and (statement := around.get("tier") or around.get("forbid")):
            span = statement.span
            paragraphs += _constraint(analysis, statement)
        if mention and not (paragraphs and mention.role == "state"):
            paragraphs += _named(analysis, mention)
    except BnlangError as error:
        paragraphs.append(str(error))
    return Hover(span, paragraphs) if span and span.start <= offset and paragraphs else None


def _named(analysis: Analysis, mention: Occurrence) -> Iterator[str]:
    if mention.role in ("node", "state"):
        yield from _node(analysis, mention.node or mention.name)
        return
    declaration = analysis.compilation.source_map.syntax(Place(mention.role, mention.name))
    if declaration is None or declaration.kind == "broken":
        return
    yield Code(f"{declaration.kind} {spell(mention.name)}")
    yield from _doc(declaration)
    if mention.role == "group":
        yield ", ".join(declaration.texts("reference"))
    for source in analysis.sources:
        if mention.role == "source" and source.name == mention.name:
            cases = f"{plural(own.size, 'case')}, covering" if (own := source.as_cases()) else "Covers"
            nodes = analysis.network.nodes
            yield f"{cases} {sum(map(source.covers, nodes)):,} of {plural(len(nodes), 'node')}."
            whole = (each for each in _findings(analysis, source) if each.place == Place("source", source.name))
            yield from (_told(analysis, each) + (each.label and f": {each.label}") for each in whole)


def _constraint(analysis: Analysis, statement: Syntax) -> Iterator[str]:
    """The nodes of a tier, or what a `forbid` says with its groups spelled out."""
    network = analysis.network
    places = analysis.compilation.source_map.others
    place = next((place for place, each in places.items() if each.branch is statement.branch), None)
    if place is None:
        return
    index = int(place.item or 0)
    if place.kind == "tier":
        nodes = [spell(name) for name in network.nodes if network.constraints.tier(name) == index]
        yield f"Tier {index + 1} of {len(network.tiers)}: {listed(nodes, MOST_STATES) if nodes else 'no nodes'}."
        return
    start, end = (
        "any node" if name is None else listed(map(spell, network.groups.get(name, [name])), MOST_STATES, "or")
        for name in (network.prohibitions[index].parent, network.prohibitions[index].child)
    )
    yield f"No link may run from {start} to {end}."
    yield from _doc(statement)


def _doc(declaration: Syntax) -> list[str]:
    return [] if declaration.kind == "broken" else [each for each in declaration.text.split("\n\n") if each.strip()]


def _node(analysis: Analysis, name: str) -> Iterator[str]:
    compilation, network = analysis.compilation, analysis.network
    parents = ", ".join(map(spell, declared.parents(compilation, name)))
    yield Code(f"node {spell(name)}" + (f"\nparents {parents}" if parents else ""))
    if name in network.nodes and network[name].title:
        yield network[name].title
    yield from _doc(compilation.source_map.nodes[name])
    if name not in network.nodes:
        return
    if (tier := network.constraints.tier(name)) is not None:
        yield f"In tier {tier + 1} of {len(network.tiers)}."
    if (data := network[name].table_from) is not None:
        yield f"Its numbers come from the cases of {spell(data)}."
    marginal = engine_of(network).posterior([name], {}) if is_answerable(analysis, [name]) else None
    said = {source.name: source.marginal(network, name) for source in analysis.sources}
    yield _comparison(network[name], marginal, said, 0)
    if analysis.audit and analysis.sources and name not in compilation.unsound:
        yield "\n".join(line for source in analysis.sources for line in _verdicts(analysis, source, name))
        if name in analysis.coverage.unjudged:
            yield f"Its table is not judged: {REASONS[analysis.coverage.tables[name]]}."
    yield from _waiting(analysis)


def _findings(analysis: Analysis, source: Source) -> list[Finding]:
    findings = (*analysis.audit.findings, *analysis.audit.accepted) if analysis.audit else ()
    return [finding for finding in findings if finding.source == source.name]


def _told(analysis: Analysis, finding: Finding) -> str:
    whole = finding.explained_by.rule if finding.explained_by else ""
    remark = " (accepted)" if finding.acceptance is not None else f" (under {whole})" * is_member(analysis, finding)
    return finding.message.replace("`", "") + remark


def _verdicts(analysis: Analysis, source: Source, name: str) -> list[str]:
    said = [
        _told(analysis, finding)
        for finding in _findings(analysis, source)
        if name in finding.nodes and (rule(finding.rule).marks or rule(finding.rule).role == "untested")
    ]
    if said or not source.covers(name):
        return said or [f"{source.name} does not cover this node"]
    return [f"{source.name} {'cannot judge' if name in analysis.coverage.unjudged else 'does not dispute'} this node"]


def _row(analysis: Analysis, node: Node, row: int) -> Iterator[str]:
    network, ess = analysis.network, node.distribution.ess[row]
    yield Code(spell_row(network, node, row))
    said = {source.name: source.rows(network, node.name) for source in analysis.sources}
    table = node.distribution
    if ratio := table.odds_ratio(row, table.rows[row]):
        variance = (1 + ratio) * (1 + 1 / ratio) / (ess + 1)
        lines = [("net", _ratio(ratio, variance))]
        for name, each in said.items():
            if each and each.size[row] > 0 and (theirs := table.odds_ratio(row, each.probability[row])):
                lines.append((name, _ratio(theirs, (1 + theirs) * (1 + 1 / theirs) / (each.size[row] + 1))))
        yield _table(list(lines), 0)
    else:
        yield _comparison(node, table.rows[row], said, row)
        if math.isfinite(ess):
            yield f"The net's row is worth {ess:,g} cases."
    for source in analysis.sources:
        if standing(node.distribution.marks[row], source) in ("seen", "grown"):
            yield f"It rests on cases of {source.name}, so their agreement with it is no support."
    yield from (f"{name} says nothing of this row." for name, each in said.items() if not (each and each.size[row]))
    yield from _waiting(analysis)


def _with_interval(probability: float, low: float, high: float) -> str:
    return f"{figure(probability)} ({figure(low)} to {figure(high)})" if high - low > 1e-9 else figure(probability)


def _ratio(ratio: float, variance: float) -> str:
    """With its 95% interval, given the variance of its logarithm."""
    factor = math.exp(min(Z_95 * math.sqrt(variance), 50))
    return f"{ratio:.3g}" + (f" ({ratio / factor:.3g} to {ratio * factor:.3g})" if variance else "")


def _comparison(node: Node, stated: Floats | None, said: dict[str, Estimates | None], row: int) -> Code:
    """A line for each state: the net's number, then each source's count, share and 95% interval."""
    shown = range(min(len(node.states), MOST_STATES))
    columns = [["", *(spell(node.states[state]) for state in shown)]]
    if stated is not None:
        columns.append(["net", *(figure(stated[state]) for state in shown)])
    for name, each in said.items():
        if each is None or not (size := each.size[row]):
            continue
        cells = [_with_interval(*(part[row, s] for part in (each.probability, each.low, each.high))) for s in shown]
        if each.counted:
            counts = [f"{round(each.probability[row, state] * size):,}".rjust(len(f"{size:,.0f}")) for state in shown]
            name, cells = f"{name}, {plural(round(size), 'case')}", [*map("{}  {}".format, counts, cells)]
        columns.append([name, *cells])
    return _table([*zip(*columns, strict=True)], len(node.states) - len(shown))


def _link(analysis: Analysis, parent: str, child: str) -> Iterator[str]:
    yield Code(spell_link(parent, child))
    for source in analysis.sources:
        if cases := source.as_cases():
            yield f"{source.name}: {link_test(analysis.network, cases, parent, child).summary}"
        for each in _findings(analysis, source):
            if rule(each.rule).marks == "link" and each.nodes == (parent, child):
                yield _told(analysis, each)


def _query(analysis: Analysis, query: Query) -> Iterator[str]:
    network = analysis.network
    answers = answer(network, query, analysis.sources)
    lines: list[tuple[str, ...]] = []
    for each in answers[:MOST_ANSWERS]:
        lines += [(spell_query(network, each.query),), ("  net", _with_interval(each.probability, *each.interval()))]
        for name, said in each.by_source.items():
            counted = f"; {said.counted}" if said.counted else ""
            lines.append((f"  {name}", _with_interval(said.probability, *said.interval()), said.verdict + counted))
            lines += [(f"    {said.why}",)] * bool(said.why)
    yield _table(lines, len(answers) - MOST_ANSWERS)
    yield from _waiting(analysis)


def _table(lines: list[tuple[str, ...]], left_out: int) -> Code:
    text = "\n".join(line.rstrip() for line in align([[f"{cell} " for cell in line] for line in lines]))
    return Code(text + (f"\n… and {left_out:,} more" if left_out > 0 else ""))


def _waiting(analysis: Analysis) -> list[str]:
    return ["The audit is still running."] if analysis.network.sources and not analysis.audit else []
