"""`data` and `opinion` declarations."""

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
    columns, markers = declaration.all("column"), declaration.all("missing")
    report.distinct(column["reference"] for column in columns)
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
        columns=tuple(binding for column in columns if (binding := _read_column(column, scope))),
        ignores=tuple(_read_ignore(statement, scope) for statement in declaration.all("ignore")),
        doc=declaration.text,
    )
    return source if report.failures == failures and not declaration.is_broken else None


def _read_column(column: Syntax, scope: Scope) -> ColumnBinding | None:
    reference = column["reference"]
    if reference.text in scope.unsound and reference.text not in scope.nodes:
        return None
    node = scope.node(reference)
    if not node:
        return None
    meanings: dict[str, tuple[Syntax, str]] = {}
    for labels in column.all("labels"):
        state = labels["state"]
        scope.state(node, state)
        for cell in labels.all("text"):
            first, meaning = meanings.setdefault(cell.text, (cell, state.text))
            if first is not cell:
                scope.report.duplicate(cell, first, f"{shown(cell.text)} already stands for {shown(meaning)}")
    values = tuple((cell, meaning) for cell, (_, meaning) in meanings.items())
    return ColumnBinding(node.name, (column.find("text") or reference).text, values)


def _members(statement: Syntax, scope: Scope) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node for name in statement.all("reference") for node in scope.members(name)))


def _read_ignore(statement: Syntax, scope: Scope) -> Ignore:
    nodes = _members(statement, scope)
    if where := statement.find("where"):
        column, *values = where.texts("text")
        return Ignore(nodes, column, tuple(values))
    return Ignore(nodes)
