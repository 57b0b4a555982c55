"""`data` and `opinion` declarations."""

from collections.abc import Iterable, Mapping, Sequence

from bnlang.compiler.report import Report
from bnlang.compiler.scope import Scope
from bnlang.model import ColumnBinding, DataSource, Ignore, Opinion
from bnlang.syntax import Syntax
from bnlang.syntax.messages import shown


def read_source(declaration: Syntax, scope: Scope) -> DataSource | Opinion | None:
    """None if there is an error, since cases that are read by half a block would raise false disputes."""
    report = scope.report
    failures = report.failures

    def option(kind: str) -> str | None:
        statement = report.single(declaration, kind)
        return statement["text"].text if statement else None

    name, path = declaration["name"].text, declaration["path"].text
    if declaration.kind == "opinion":
        return Opinion(name, path, declaration.text)
    markers = declaration.all("missing")
    cluster, selection, time = (report.single(declaration, kind) for kind in ("cluster", "selected", "time"))
    chooser = scope.node(selection["reference"]) if selection else None
    dated, since, *_ = (*(time.texts("text") if time else ()), None, None)
    source = DataSource(
        name,
        path,
        encoding=option("encoding"),
        sheet=option("sheet"),
        missing=tuple(text for each in markers if not each.find("reference") for text in each.texts("text")),
        missing_in=tuple(
            (node, text) for each in markers for node in _members(each, scope) for text in each.texts("text")
        ),
        weight=option("weight"),
        columns=_read_columns(declaration.all("column"), scope),
        ignores=tuple(_read_ignore(statement, scope) for statement in declaration.all("ignore")),
        doc=declaration.text,
        cluster=next(iter(cluster.texts("text")), None) if cluster else None,
        has_repeats=bool(cluster and cluster.find("any")),
        survey_weight=option("survey_weight"),
        selected_by=chooser.name if chooser else None,
        time=dated,
        since=since,
        is_random=bool(report.single(declaration, "random_sample")),
    )
    return source if report.failures == failures and not declaration.is_broken else None


def _read_columns(statements: Sequence[Syntax], scope: Scope) -> tuple[ColumnBinding, ...]:
    """A node may have a statement of its own and one that it shares. Where both map a cell, its own holds."""
    own: dict[str, Syntax] = {}
    shared: dict[str, Syntax] = {}
    mentions: dict[tuple[str, bool], Syntax] = {}
    for statement in statements:
        references = statement.all("reference")
        is_shared = len(references) > 1 or references[0].text in scope.groups
        if is_shared and (column := statement.find("text")):
            scope.report.error("duplicate", column, "several nodes cannot share a column: give each a `from` line")
        for reference in references:
            is_unsound = reference.text in scope.unsound and reference.text not in scope.nodes
            for node in () if is_unsound else scope.members(reference):
                if (first := mentions.setdefault((node, is_shared), reference)) is not reference:
                    scope.report.duplicate(reference, first, f"{shown(node)} is listed twice")
                (shared if is_shared else own).setdefault(node, statement)
    meanings = {statement.span: _meanings(statement, scope) for statement in statements}
    bindings, unknown = [], set()
    for name in dict.fromkeys(node for node, _ in mentions if node in scope.nodes):
        states = {
            cell: state for each in (shared, own) if name in each for cell, state in meanings[each[name].span].items()
        }
        for state in {state.span: state for state in states.values()}.values():
            if state.span not in unknown and scope.state(scope.nodes[name], state) is None:
                unknown.add(state.span)  # once is enough for a shared line
        column = own[name].find("text") if name in own else None
        values = tuple((cell, state.text) for cell, state in states.items())
        bindings.append(ColumnBinding(name, column.text if column else name, values))
    return tuple(bindings)


def _meanings(statement: Syntax, scope: Scope) -> dict[str, Syntax]:
    """The state that each cell stands for."""
    meanings: dict[str, tuple[Syntax, Syntax]] = {}
    for labels in statement.all("labels"):
        for cell in labels.all("text"):
            first, state = meanings.setdefault(cell.text, (cell, labels["state"]))
            if first is not cell:
                scope.report.duplicate(cell, first, f"{shown(cell.text)} already stands for {shown(state.text)}")
    return {cell: state for cell, (_, state) in meanings.items()}


def _members(statement: Syntax, scope: Scope) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node for name in statement.all("reference") for node in scope.members(name)))


def _read_ignore(statement: Syntax, scope: Scope) -> Ignore:
    nodes = _members(statement, scope)
    if conditions := [(column, tuple(values)) for column, *values in (w.texts("text") for w in statement.all("where"))]:
        return Ignore(nodes, *conditions[0], tuple(conditions[1:]))
    return Ignore(nodes)


def check_table_sources(nodes: Iterable[Syntax], declared: Mapping[str, Syntax], report: Report) -> None:
    """A file that declares no data may be given some later, which take the one name that its tables use."""
    named = [source for node in nodes for table in node.all("table") for source in table.all("source")]
    data = [name for name, each in declared.items() if each.kind != "opinion"]
    for source in named:
        if source.text in declared and source.text not in data:
            report.error("unknown-source", source, f"{shown(source.text)} is an opinion, but `table from` takes data")
        elif source.text not in (known := data or [named[0].text]):
            report.unknown("unknown-source", source, f"there are no data called {shown(source.text)}", known)
