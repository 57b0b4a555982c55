"""What the text declares, read from the tree, so that it is known even where the net has errors."""

from bnlang.analysis import Analysis
from bnlang.compiler import Compilation
from bnlang.model import DataSource, Place
from bnlang.syntax import Syntax


def names(compilation: Compilation, *kinds: str) -> list[str]:
    declarations = compilation.tree.declarations
    return list(
        dict.fromkeys(name for each in declarations if each.likely_kind in kinds for name in each.texts("name"))
    )


def states(compilation: Compilation, node: str) -> tuple[str, ...]:
    declaration = compilation.source_map.nodes.get(node)
    listed = declaration and declaration.find("states")
    return listed.texts("state") if listed else ()


def parents(compilation: Compilation, node: str) -> tuple[str, ...]:
    listed = compilation.source_map.syntax(Place("parents", node))
    return listed.texts("reference") if listed else ()


def header(analysis: Analysis, data: Syntax) -> tuple[str, ...]:
    """The columns of a `data` declaration's file. Raises BnlangError."""
    from bnlang.data.opening import open_table

    encoding, sheet = (found["text"].text if (found := data.find(key)) else None for key in ("encoding", "sheet"))
    table = open_table(DataSource("", data["path"].text, encoding, sheet), analysis.network.nodes, analysis.path.parent)
    return tuple(name for name in table.header if name.strip())
