"""The registry of the audit's rules. It lies this low so that the compiler can check an `accept` without them."""

from typing import Literal, NamedTuple

# A rule's module is loaded only where there is this to check. A `dispute` is a test that has fired.
Needs = Literal["net", "queries", "source", "proposals", "dispute"]
# `nodes` is a list of two or more, `size` is `below NUMBER`, and `nothing` covers all of the rule's findings.
Subject = Literal["link", "node", "row", "group", "query", "nodes", "size", "nothing"]


class Entry(NamedTuple):
    needs: Needs
    subjects: tuple[Subject, ...] = ()  # what an `accept` may name
    is_premise: bool = False  # whether the other findings rest on it, so that it is shown before them


AUDIT_RULES = {
    "coarse-cuts": Entry("dispute", ("node",)),
    "dependent-cases": Entry("source", is_premise=True),
    "disputed-group": Entry("dispute", ("group",)),
    "disputed-node": Entry("dispute", ("node",)),
    "disputed-query": Entry("queries", ("query",)),
    "disputed-table": Entry("dispute", ("node", "row")),
    "drift": Entry("source", ("node",)),
    "failed-assert": Entry("queries"),
    "hidden-cause": Entry("dispute", ("nodes",)),
    "idle-link": Entry("net", ("link",)),
    "impossible-case": Entry("source", ("node",)),
    "impossible-query": Entry("queries"),
    "minor-disputes": Entry("dispute", ("size",)),
    "missing-link": Entry("dispute", ("link",)),
    "proposal": Entry("proposals"),
    "reversed-link": Entry("dispute", ("link",)),
    "rough-numbers": Entry("dispute", ("nothing",)),
    "selected-cases": Entry("source", is_premise=True),
    "stale-accept": Entry("net"),
    "superfluous-link": Entry("dispute", ("link",)),
    "too-little-data": Entry("source", ("link", "node")),
    "untested": Entry("source", ("link", "node")),
}


def about(subject: Subject) -> list[str]:
    """The rules whose findings are about such a thing."""
    return [name for name, entry in AUDIT_RULES.items() if subject in entry.subjects]
