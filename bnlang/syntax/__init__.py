"""Text to a tree with spans, comments and errors, and the formatter. Nothing here knows probability."""

from bnlang.syntax.lines import LineIndex
from bnlang.syntax.parser import Parser, parse, parse_query
from bnlang.syntax.tree import Syntax, Tree

__all__ = ["LineIndex", "Parser", "Syntax", "Tree", "parse", "parse_query"]
