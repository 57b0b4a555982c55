"""Queries, `queries` blocks and assertions."""

import math
from typing import Literal, cast

from bnlang.compiler.numbers import parse_number, read_between
from bnlang.compiler.report import Report
from bnlang.compiler.scope import Scope
from bnlang.errors import BnlangError
from bnlang.model import Assertion, Network, Node, Query, Term
from bnlang.model.names import is_plain
from bnlang.syntax import Syntax, parse_query
from bnlang.syntax.messages import needs_quotes, shown


def compile_query(network: Network, text: str) -> Query:
    """A query such as `P(A = a | B = b)`, resolved against the net."""
    report = Report()
    query = read_query(parse_query(text), Scope(report, network.nodes))
    if not query or report.diagnostics:
        said = (f"{each.message} ({each.help})" if each.help else each.message for each in report.diagnostics)
        raise BnlangError("; ".join(said))
    return query


def read_query(query: Syntax, scope: Scope) -> Query | None:
    failures = scope.report.failures
    sides = [_terms(side) for side in query.all("targets", "evidence")]
    scope.report.distinct(term["reference"] for side in sides for term in side)
    targets, *given = [tuple(_read_term(term, scope) for term in side) for side in sides]
    intervened = [
        term["reference"].text for each in query.walk() if each.kind == "intervention" for term in _terms(each)
    ]
    return Query(targets, given[0] if given else (), tuple(intervened)) if scope.report.failures == failures else None


def _terms(syntax: Syntax) -> list[Syntax]:
    return [each for each in syntax.walk() if each.kind == "term"]


def _read_term(term: Syntax, scope: Scope) -> Term:
    node, value = scope.node(term["reference"]), term.find("value")
    return Term(term["reference"].text, _read_value(node, value, scope) if node and value else None)


def _read_value(node: Node, value: Syntax, scope: Scope) -> int | None:
    """A state's name comes first. Otherwise a number picks the state in whose range it lies."""
    if value.quoted or (value.text in node.states and is_plain(value.text)):
        return scope.state(node, value)
    if value.text in node.states:
        scope.report.diagnostics.append(needs_quotes(value.span, value.text))
    elif node.cuts and (number := parse_number(value.text)):
        return node.state_at(float(number.value))
    elif node.name in scope.unsound and parse_number(value.text):
        scope.report.failures += 1  # the error may be in its cuts
        return None
    return scope.state(node, value)


def read_question(question: Syntax, scope: Scope) -> tuple[Query, float] | None:
    number = question.find("number")
    weight = read_between(number, "a query's weight", 0, math.inf, scope.report, strict=True) if number else 1.0
    query = read_query(question["query"], scope)
    return (query, weight) if query and weight else None


def read_assertion(assertion: Syntax, scope: Scope) -> Assertion | None:
    failures = scope.report.failures
    for term in assertion.walk():
        if term.kind == "term" and not term.find("value"):
            message = f"an assertion compares single probabilities, so {shown(term['reference'].text)} needs a state"
            scope.report.error("bare-assertion", term, message)
    left, *queries = [read_query(query, scope) for query in assertion.all("query")]
    right = (
        queries[0] if queries else read_between(assertion["number"], "a probability", 0, 1, scope.report, strict=False)
    )
    if not left or right is None or scope.report.failures > failures:
        return None
    return Assertion(left, cast(Literal["<", "<=", ">", ">="], assertion["comparison"].text), right)
