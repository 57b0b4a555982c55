"""How names and queries are spelled, so that what a message shows can be pasted into a net."""

import difflib
from collections.abc import Iterable, Iterator

from bnlang.model.declarations import Acceptance, DataSource, Ignore, Prohibition, Query, Term
from bnlang.model.network import Network, Node
from bnlang.model.rules import AUDIT_RULES
from bnlang.model.tables import ANY
from bnlang.wording import numeral


def quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def is_plain(name: str) -> bool:
    """Whether a name may be written without quotes."""
    return name.isidentifier() or (name.isascii() and name.isdigit())


def spell(name: str) -> str:
    """The name as a plain word if it is one, and in quotes if not."""
    return name if is_plain(name) and name not in ("else", "leak") else quote(name)


def nearest(name: str, known: Iterable[str]) -> str | None:
    """A candidate for "did you mean", only when one is close."""
    folded = {candidate.casefold(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.casefold(), folded, n=1)
    return folded[matches[0]] if matches else None


def spell_link(parent: str, child: str) -> str:
    return f"{spell(parent)} -> {spell(child)}"


def spell_ignore(ignore: Ignore) -> str:
    tests = " and ".join(f"{quote(column)} = {', '.join(map(quote, values))}" for column, values in ignore.conditions)
    return f"ignore {', '.join(map(spell, ignore.nodes))}" + f" where {tests}" * bool(tests)


def spell_options(source: DataSource) -> Iterator[str]:
    """The lines of a `data` block that say how its file is read, and how its cases were sampled."""
    options = {"encoding": source.encoding, "sheet": source.sheet, "weight": source.weight} | source.design_columns
    for keyword, text in options.items():
        if text is not None:
            since = f" from {quote(source.since)}" if keyword == "time" and source.since is not None else ""
            yield f"{keyword} {quote(text)}{since}"
    if source.has_repeats:
        yield "cluster *"
    if source.selected_by is not None:
        yield f"selected by {spell(source.selected_by)}"
    if source.is_random:
        yield "random-sample"


def spell_prohibition(prohibition: Prohibition) -> str:
    link = " -> ".join("*" if end is None else spell(end) for end in (prohibition.parent, prohibition.child))
    return f"forbid {link}" + (f" because {quote(prohibition.reason)}" if prohibition.reason else "")


def spell_query(network: Network, query: Query) -> str:
    def term(node: str, state: int | None) -> str:
        return spell(node) if state is None else f"{spell(node)} = {spell(network[node].states[state])}"

    def terms(listed: tuple[Term, ...]) -> str:
        return ", ".join(f"do({term(*each)})" if each.node in query.intervened else term(*each) for each in listed)

    return f"P({terms(query.targets)}{' | ' if query.evidence else ''}{terms(query.evidence)})"


def spell_acceptance(network: Network, acceptance: Acceptance) -> str:
    joint = ", " if "nodes" in AUDIT_RULES[acceptance.rule].subjects else " -> "
    subject = joint.join(map(spell, acceptance.nodes if acceptance.group is None else [acceptance.group]))
    if acceptance.query:
        subject = spell_query(network, acceptance.query)
    elif acceptance.below is not None:
        subject = f"below {numeral(acceptance.below)}"
    elif acceptance.row is not None:
        cells = zip(network[acceptance.nodes[0]].parents, acceptance.row, strict=True)
        row = ", ".join("*" if state == ANY else spell(network[parent].states[state]) for parent, state in cells)
        subject += f"({row or 'else'})"
    return spell_accept(acceptance.rule, subject, acceptance.source, acceptance.reason)


def spell_accept(rule: str, subject: str, source: str | None, reason: str) -> str:
    # Without a subject, `in because` would be read as a node called `in`.
    scope = source and f"in {quote(source) if source in ('in', 'because') else spell(source)}"
    return " ".join(filter(None, ["accept", rule, subject, scope, "because", quote(reason)]))


def spell_row(network: Network, node: Node, row: int) -> str:
    """A written row as a probability, such as `P(bronc | smoke = yes)`, or as an odds ratio, `OR(…)`."""
    pattern = node.distribution.patterns[row].tolist()
    given = tuple(Term(parent, state) for parent, state in zip(node.parents, pattern, strict=True) if state != ANY)
    if node.distribution.odds_ratio(row, node.distribution.rows[row]) is not None:
        return "OR" + spell_query(network, Query((Term(node.name),), given)).removeprefix("P")
    if node.parents and not given:
        return f"P({spell(node.name)} | {node.distribution.default_row})"
    return spell_query(network, Query((Term(node.name),), given))
