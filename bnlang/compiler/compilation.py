"""A whole text to a net."""

import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from bnlang.compiler.constraints import check_links, read_prohibition, read_tiers
from bnlang.compiler.judgements import read_acceptance, read_proposal
from bnlang.compiler.layout import LayoutReader
from bnlang.compiler.nodes import Nodes, read_nodes
from bnlang.compiler.numbers import read_between, read_ess
from bnlang.compiler.queries import read_assertion, read_question
from bnlang.compiler.report import Report
from bnlang.compiler.scope import Scope
from bnlang.compiler.source_map import SourceMap
from bnlang.compiler.sources import check_table_sources, read_source
from bnlang.diagnostics import Diagnostic
from bnlang.errors import BnlangError
from bnlang.files import read_text, shortened
from bnlang.model import Network, Place, Query, QuerySet
from bnlang.syntax import LineIndex, Parser, Syntax, Tree
from bnlang.syntax.messages import shown
from bnlang.wording import plain, plural

_MOST_LISTED = 20
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Compilation:
    """A node with an error is `unsound`. So that its children stay in `network`, a flat row stands in for its table.

    `affected` adds their descendants, whose own tables are right but whose marginals are not. Queries and assertions
    about those are left out of `network`, like every other declaration with an error.
    """

    text: str
    tree: Tree
    network: Network
    source_map: SourceMap
    diagnostics: tuple[Diagnostic, ...]  # in the order of the text
    unsound: frozenset[str]
    affected: frozenset[str]

    @property
    def errors(self) -> list[Diagnostic]:
        return [each for each in self.diagnostics if each.severity == "error"]


class Compiler:
    """Remembers the last text, so that unchanged declarations give the identical nodes, at little cost."""

    def __init__(self) -> None:
        self._parser = Parser()
        self._nodes = Nodes()
        self._layout = LayoutReader()

    def compile(self, text: str) -> Compilation:
        tree = self._parser.parse(text)
        file = _File(tree)
        settings, ess, is_settled = file.read_settings()
        names = file.named("node", "group")
        declarations = {name: each for name, each in names.items() if each.likely_kind == "node"}
        nodes = self._nodes = read_nodes(declarations, ess, self._nodes, file.report)
        network = Network(nodes.nodes, **settings)
        affected = nodes.unsound | network.descendants(nodes.unsound & nodes.nodes.keys()) if nodes.unsound else set()
        scope = Scope(file.report, nodes.nodes, nodes.unsound)
        groups = file.read_groups([each for each in names.values() if each.likely_kind == "group"], scope)
        layout = self._layout.read(file.all("layout"), scope)
        network = file.read_others(replace(network, groups=groups, layout=layout), scope, affected)
        if not is_settled:  # judging by the wrong `ess` or `alpha` would raise false disputes
            network = replace(network, sources=())
        source_map = SourceMap(declarations, file.places)
        check_links(network, source_map, file.all("propose"), file.report)
        diagnostics = tuple(sorted((*tree.errors, *file.report.diagnostics), key=lambda each: each.span.start))
        return Compilation(text, tree, network, source_map, diagnostics, frozenset(nodes.unsound), frozenset(affected))


class _File:
    """Reads all but the nodes, and notes where each thing stands."""

    def __init__(self, tree: Tree) -> None:
        self.report = Report()
        self.places: dict[Place, Syntax] = {}
        self._declarations = tree.declarations

    def all(self, kind: str) -> list[Syntax]:
        return [each for each in self._declarations if each.kind == kind]

    def named(self, *kinds: str) -> dict[str, Syntax]:
        """The declarations of kinds that share one set of names. One whose head is broken only holds its name."""
        found: dict[str, Syntax] = {}
        for declaration in self._declarations:
            if declaration.likely_kind in kinds and (name := declaration.find("name")):
                first = found.setdefault(name.text, declaration)
                if first.kind == "broken":
                    found[name.text] = declaration
                elif first is not declaration and declaration.kind != "broken":
                    self.report.duplicate(name, first["name"], f"{shown(name.text)} is declared twice")
        return found

    def read_settings(self) -> tuple[dict[str, Any], float, bool]:
        """The net's own fields, its `ess`, and whether they are free of errors."""
        report = self.report
        is_whole = not any(each.likely_kind == "network" and each.is_broken for each in self._declarations)
        if not (block := report.only(self.all("network"))):
            return {}, math.inf, is_whole
        self.places[Place("network")] = block
        settings: dict[str, Any] = {"name": "".join(block.texts("name")), "doc": block.text}
        for key in ("alpha", "tolerance"):
            if statement := report.single(block, key):
                value = read_between(statement["number"], f"`{key}`", 0, 1, report, strict=key == "alpha")
                settings |= {} if value is None else {key: value}
        ess = read_ess(report.single(block, "ess"), math.inf, report)
        return settings, ess, is_whole and not report.failures

    def read_groups(self, declarations: list[Syntax], scope: Scope) -> dict[str, tuple[str, ...]]:
        scope.groups.update((each["name"].text, ()) for each in declarations)
        for declaration in declarations:
            failures, name = self.report.failures, declaration["name"]
            members = self.report.distinct(declaration.all("reference"))
            for member in members.values():
                scope.node(member)
            if self.report.failures == failures and not declaration.is_broken:
                scope.groups[name.text] = tuple(members)
                self.places[Place("group", name.text)] = declaration
                if not members:
                    self.report.error("empty-group", name, f"the group {shown(name.text)} has no nodes")
        return {name: members for name, members in scope.groups.items() if members}

    def read_others(self, network: Network, scope: Scope, affected: set[str]) -> Network:
        def is_answerable(*queries: Query | float) -> bool:
            return all(affected.isdisjoint(query.nodes) for query in queries if isinstance(query, Query))

        declared = self.named("data", "opinion")
        self.places |= {Place("source", name): each for name, each in declared.items()}
        sources = [read_source(each, scope) for each in declared.values() if each.kind != "broken"]
        check_table_sources(self.all("node"), declared, self.report)

        query_sets = []
        for name, block in self.named("queries").items():
            read = [(read_question(each, scope), each["query"]) for each in block.all("question")]
            questions = [(question, each) for question, each in read if question and is_answerable(question[0])]
            if kept := self._keep(Place("query", name), questions):
                queries, weights = zip(*kept, strict=True)
                query_sets.append(QuerySet(name, queries, weights, block.text))

        assertions = [
            (found, each)
            for each in self.all("assert")
            if (found := read_assertion(each, scope)) and is_answerable(found.left, found.right)
        ]
        proposals = [(read_proposal(each, scope), each) for each in self.named("propose").values()]
        acceptances = [(read_acceptance(each, scope, declared), each) for each in self.all("accept")]
        tiers = self.report.only(self.all("tiers"))
        prohibitions = [(read_prohibition(each, scope), each) for each in self.all("forbid")]
        return replace(
            network,
            tiers=self._keep(Place("tier"), read_tiers(tiers, scope) if tiers else ()),
            prohibitions=self._keep(Place("prohibition"), prohibitions),
            sources=tuple(source for source in sources if source),
            query_sets=tuple(query_sets),
            assertions=self._keep(Place("assertion"), assertions),
            proposals=self._keep(Place("proposal"), proposals),
            acceptances=self._keep(Place("acceptance"), acceptances),
        )

    def _keep(self, place: Place, read: Iterable[tuple[T | None, Syntax]]) -> tuple[T, ...]:
        """The things that are sound, each with its place noted under its index among them."""
        kept = [(value, syntax) for value, syntax in read if value is not None]
        self.places |= {place._replace(item=index): syntax for index, (_, syntax) in enumerate(kept)}
        return tuple(value for value, _ in kept)


def failure(path: Path | str, text: str, errors: Iterable[Diagnostic]) -> BnlangError:
    """One exception that lists the errors in a file, each with its place."""
    index = LineIndex(text)
    listed = []
    for error in errors:
        line, column = index.position(error.span.start)
        message = f"{error.message} ({error.help})" if error.help else error.message
        listed.append(BnlangError(message, path=path, line=line + 1, column=column + 1))
    first, *others = listed
    lines = [first.message, *map(str, others[:_MOST_LISTED])]
    if len(others) > _MOST_LISTED:
        lines.append(f"and {plural(len(others) - _MOST_LISTED, 'more error')}")
    return BnlangError("\n".join(lines), path=path, line=first.line, column=first.column)


def read_network(path: Path | str, text: str | None = None) -> Network:
    """The net in a .bn file, or in its `text`, which must be free of errors. Warns of cuts that may misread numbers."""
    compilation = Compiler().compile(read_text(Path(path)) if text is None else text)
    if errors := compilation.errors:
        raise failure(path, compilation.text, errors)
    if not compilation.network.nodes:
        raise BnlangError("declares no node", path=path)
    for found in compilation.diagnostics:
        if found.rule == "reversed-cuts":
            warnings.warn(plain(str(failure(shortened(path), compilation.text, [found]))), stacklevel=1)
    return compilation.network
