"""The figures that stand in the text without being part of it."""

from collections.abc import Iterator
from typing import NamedTuple

from bnlang.analysis import Analysis
from bnlang.diagnostics import Span
from bnlang.errors import BnlangError
from bnlang.ide.declared import row_spans, sound_node, sound_query
from bnlang.model import DataSource, Node, Query
from bnlang.scoring.answers import Answer, answer
from bnlang.scoring.expansion import count
from bnlang.syntax import Syntax
from bnlang.wording import figure, plural

MOST_FIGURES = 6  # in one hint; the hover has more


class Hint(NamedTuple):
    offset: int
    label: str


def hints(analysis: Analysis, span: Span) -> list[Hint]:
    found: list[Hint] = []
    for declaration in analysis.compilation.tree.within(span):
        if declaration.kind == "node" and (node := sound_node(analysis.compilation, declaration)):
            table = declaration.find("table") or declaration["noisy"]
            if node.table_from is None:
                found += [*_rests(node, table), *_rows(analysis, node, table, span)]
            elif analysis.network.has_numbers([node.name]):
                found.append(Hint(table.span.end, _support(analysis.network[node.name])))
        elif declaration.kind in ("queries", "assert"):
            for syntax in declaration.walk(span):
                if syntax.kind == "query" and (query := sound_query(analysis, syntax)):
                    found.append(Hint(syntax.span.end, _answers(analysis, query)))
    shown = (hint for hint in found if hint.label and span.start <= hint.offset <= span.end)
    return sorted(shown, key=lambda hint: hint.offset)


def _support(node: Node) -> str:
    """The cases behind a `table from`."""
    cases = (node.distribution.ess - 1).round().astype(int)
    fewest = f" in {len(cases):,} rows, {cases.min():,} in the rarest" if len(cases) > 1 else ""
    return plural(int(cases.sum()), "case") + fewest


def _rests(node: Node, table: Syntax) -> Iterator[Hint]:
    """A run of plain rows never holds a `rest`."""
    index = {span: row for row, span in enumerate(row_spans(table))} if table.find("row", "cause") else {}
    for row in table.all("row", "cause"):
        for state, number in enumerate(numbers.children if (numbers := row.find("numbers")) else ()):
            if number.text == "rest":
                yield Hint(number.span.end, f"= {node.distribution.rows[index[row.span], state]:.6g}")


def _rows(analysis: Analysis, node: Node, table: Syntax, span: Span) -> Iterator[Hint]:
    data = {declared.name for declared in analysis.network.sources if isinstance(declared, DataSource)}
    is_noisy_or = table["keyword"].text == "noisy-or"
    for source in analysis.sources:
        said = source.rows(analysis.network, node.name) if source.name in data else None
        if said is None:
            continue
        rows = zip(row_spans(table), said.probability, said.size.tolist(), strict=True)
        for row, ((_, end), shares, size) in enumerate(rows):
            if not (size >= 0.5 and span.start <= end <= span.end):
                continue
            if ratio := node.distribution.odds_ratio(row, shares):
                yield Hint(end, f"{source.name}: {ratio:.3g}")
            else:
                figures = [*map(figure, shares[: 1 if is_noisy_or else MOST_FIGURES].tolist())]
                figures += ["…"] * (len(shares) > MOST_FIGURES)
                cases = f"{'' if said.counted else 'worth '}{plural(round(size), 'case')}"
                yield Hint(end, f"{source.name}: {', '.join(figures)} ({cases})")


def _answers(analysis: Analysis, query: Query) -> str:
    network = analysis.network

    def case(each: Answer) -> str:
        """The states that the query left open."""
        pairs = zip((*query.targets, *query.evidence), (*each.query.targets, *each.query.evidence), strict=True)
        return ", ".join(network[node].states[state or 0] for asked, (node, state) in pairs if asked.state is None)

    if (size := count(network, query)) > MOST_FIGURES:
        return f"{size:,} answers"
    try:
        answers = answer(network, query, analysis.sources if size == 1 else ())
    except BnlangError:  # a diagnostic or the hover says why
        return ""
    if size > 1:
        return "; ".join(f"{case(each)}: {figure(each.probability)}" for each in answers)
    others = [f"{name}: {figure(said.probability)}" for name, said in answers[0].by_source.items()]
    return f"= {figure(answers[0].probability)}" + (f" ({', '.join(others)})" if others else "")
