"""A module for each rule of `model.rules`. Its docstring is its manual page, and its `RULE` says all the rest."""

import importlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Generic, Literal, NamedTuple, TypeVar, cast

from bnlang.audit.finding import Finding, Recut
from bnlang.model import Network, Node, Place
from bnlang.model.rules import AUDIT_RULES, Needs

if TYPE_CHECKING:
    from bnlang.audit.working import WorkingCopy

E = TypeVar("E")


class Offer(NamedTuple):
    """A quick fix as a change to the net, which `edits` turns into text."""

    title: str
    kind: str
    nodes: tuple[Node, ...] = ()  # in place of the net's
    options: tuple[str, ...] = ()  # new lines in the block of the finding's source
    labels: Mapping[str, Mapping[str, str]] = {}  # by node: the state that each recorded state is to be read as
    ess: float | None = None  # the most that any row is to be worth
    removes: str = ""  # the kind of statement to delete at the finding's place
    recut: Recut | None = None
    is_taken: bool = True  # whether the changed rows of `nodes` are the source's, and so rest on its cases


@dataclass(frozen=True)
class Rule(Generic[E]):
    """`E` is the type of its evidence. A rule with no check of its own is found by the search or by the queries."""

    name: str
    check_net: Callable[[Network], Iterable[Finding]] = lambda network: ()
    check_cases: Callable[["WorkingCopy"], Iterable[Finding]] = lambda copy: ()  # once the search has made its repairs
    fixes: Callable[[Network, Finding], Iterable[Offer]] = lambda network, finding: ()  # the likeliest first
    role: Literal["dispute", "untested", "remark"] = "remark"  # its section in the report; `revise` asks of disputes
    marks: Literal["link", "nodes", ""] = ""  # what a picture of the graph highlights
    suggests_reverse: bool = False  # whether a picture also shows its link the other way round
    blames_columns: bool = False  # nothing is then counted from the columns of its nodes
    is_local: bool = True  # whether it is about its last node's family, so that a group's finding can stand for it
    is_undirected: bool = False  # whether a link and its reverse are the same finding
    is_absence: bool = False  # whether an error elsewhere could be its only cause
    is_faded: bool = False  # in an editor, as text that could go
    # The links, rows and nodes that the report plots, or None for what it marks.
    plotted: Callable[[Finding], Iterable[Place] | None] = lambda finding: None
    # The report's plain words, in HTML. `{0}` and `{1}` are nodes; the other fields are listed in findings.html.
    title: str = ""
    meaning: str = ""
    decision: str = (
        "Which side is right? Revise the net's numbers, or accept the finding and say why they should stand."
    )

    def evidence(self, finding: Finding) -> E:
        assert finding.rule == self.name
        return cast(E, finding.evidence)


def module_of(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}")


@cache
def rule(name: str) -> Rule[object]:
    """The rules of other layers have the defaults."""
    return cast(Rule[object], module_of(name).RULE) if name in AUDIT_RULES else Rule(name)


def needing(needs: Needs) -> list[Rule[object]]:
    return [rule(name) for name, entry in AUDIT_RULES.items() if entry.needs == needs]
