"""The registry of the audit's rules. It lies this low so that the compiler can check an `accept` without them."""

from typing import Literal, NamedTuple

Needs = Literal["net", "queries", "source"]  # a rule's module is loaded only where there is this to check
# `nodes` is a list of two or more, `size` is `below NUMBER`, and `nothing` covers all of the rule's findings.
Subject = Literal["link", "node", "row", "group", "query", "nodes", "size", "nothing"]


class Entry(NamedTuple):
    needs: Needs
    subjects: tuple[Subject, ...] = ()  # what an `accept` may name


AUDIT_RULES = {
    "coarse-cuts": Entry("source", ("node",)),
    "dependent-cases": Entry("source"),
    "disputed-group": Entry("source", ("group",)),
    "disputed-node": Entry("source", ("node",)),
    "disputed-query": Entry("queries", ("query",)),
    "disputed-table": Entry("source", ("node", "row")),
    "drift": Entry("source", ("node",)),
    "failed-assert": Entry("queries"),
    "hidden-cause": Entry("source", ("nodes",)),
    "idle-link": Entry("net", ("link",)),
    "impossible-case": Entry("source", ("node",)),
    "impossible-query": Entry("queries"),
    "minor-disputes": Entry("source", ("size",)),
    "missing-link": Entry("source", ("link",)),
    "proposal": Entry("source"),
    "reversed-link": Entry("source", ("link",)),
    "rough-numbers": Entry("source", ("nothing",)),
    "selected-cases": Entry("source"),
    "stale-accept": Entry("net"),
    "superfluous-link": Entry("source", ("link",)),
    "too-little-data": Entry("source", ("link", "node")),
    "untested": Entry("source", ("link", "node")),
}
