"""Finding one's way in the text."""

import os
from collections.abc import Iterator
from pathlib import Path

from lsprotocol import types

from bnlang.diagnostics import Span
from bnlang.ide import structure
from bnlang.ide.mentions import mention_at, mentions
from bnlang.syntax.occurrences import Occurrence
from bnlang_server.features import Feature
from bnlang_server.view import View

# In a longer text, plain rows get their tokens only when the editor asks for those in view.
MOST_TOKENISED_CHARACTERS = 200_000

_TOKEN_TYPES: dict[structure.Role, str] = {
    "keyword": "keyword",
    "node": "class",
    "state": "enumMember",
    "collection": "namespace",
    "column": "property",
}
_LEGEND = types.SemanticTokensLegend(list(_TOKEN_TYPES.values()), [])
_SYMBOL_KINDS = {
    "node": types.SymbolKind.Class,
    "state": types.SymbolKind.EnumMember,
    "query": types.SymbolKind.Function,
    "data": types.SymbolKind.File,
    "opinion": types.SymbolKind.File,
    "assert": types.SymbolKind.Boolean,
    "accept": types.SymbolKind.Event,
}


def _mentions(view: View, position: types.Position) -> list[Occurrence]:
    target = mention_at(view.analysis.compilation, view.positions.offset(position))
    return mentions(view.analysis.compilation, target) if target else []


def definition(view: View, params: types.DefinitionParams) -> list[types.Location]:
    return [view.location(each.span) for each in _mentions(view, params.position) if each.declares]


def references(view: View, params: types.ReferenceParams) -> list[types.Location]:
    found = _mentions(view, params.position)
    return [view.location(each.span) for each in found if params.context.include_declaration or not each.declares]


def highlights(view: View, params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
    return [types.DocumentHighlight(view.positions.range(each.span)) for each in _mentions(view, params.position)]


def symbols(
    view: View, params: types.DocumentSymbolParams
) -> list[types.DocumentSymbol] | list[types.SymbolInformation]:
    def kind(symbol: structure.Symbol) -> types.SymbolKind:
        return _SYMBOL_KINDS.get(symbol.kind, types.SymbolKind.Namespace)

    def nest(symbol: structure.Symbol) -> types.DocumentSymbol:
        whole, name = view.positions.range(symbol.span), view.positions.range(symbol.selection)
        children = [*map(nest, symbol.children)]
        return types.DocumentSymbol(
            symbol.name, kind(symbol), whole, name, symbol.detail or None, children=children or None
        )

    found = structure.symbols(view.analysis.compilation.tree)
    if view.capability("text_document.document_symbol.hierarchical_document_symbol_support"):
        return [*map(nest, found)]
    return [types.SymbolInformation(view.location(each.span), each.name, kind(each)) for each in found]


def folds(view: View, params: types.FoldingRangeParams) -> list[types.FoldingRange]:
    tree, lines = view.analysis.compilation.tree, view.positions.lines

    def fold(spans: Iterator[Span], kind: types.FoldingRangeKind | None) -> Iterator[types.FoldingRange]:
        for span in spans:
            first, last = lines.position(span.start)[0], lines.position(span.end - 1)[0]
            last -= lines.line(last).lstrip().startswith("}")  # the closing brace stays in view
            if last > first:
                yield types.FoldingRange(first, last, kind=kind)

    return [*fold(structure.blocks(tree), None), *fold(structure.comment_runs(tree), types.FoldingRangeKind.Comment)]


def all_tokens(view: View, params: types.SemanticTokensParams) -> types.SemanticTokens:
    size = len(view.positions.text)
    return _tokens(view, Span(0, size), with_rows=size <= MOST_TOKENISED_CHARACTERS)


def tokens_in_range(view: View, params: types.SemanticTokensRangeParams) -> types.SemanticTokens:
    return _tokens(view, view.positions.span(params.range), with_rows=True)


def _tokens(view: View, span: Span, with_rows: bool) -> types.SemanticTokens:
    codes = {role: code for code, role in enumerate(_TOKEN_TYPES)}
    data: list[int] = []
    last_line = last_column = 0
    for (start, end), role in structure.roles(view.analysis.compilation.tree, span, with_rows=with_rows):
        line, column = view.positions.locate(start)
        length = view.positions.units(Span(start, end))
        data += (line - last_line, column - last_column * (line == last_line), length, codes[role], 0)
        last_line, last_column = line, column
    return types.SemanticTokens(data)


def links(view: View, params: types.DocumentLinkParams) -> list[types.DocumentLink]:
    found = structure.files(view.analysis.compilation.tree, view.analysis.path.parent)
    return [
        types.DocumentLink(view.positions.range(span), Path(os.path.normpath(path)).as_uri()) for span, path in found
    ]


FEATURES = (
    Feature(types.TEXT_DOCUMENT_DEFINITION, definition),
    Feature(types.TEXT_DOCUMENT_REFERENCES, references),
    Feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, highlights),
    Feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, symbols),
    Feature(types.TEXT_DOCUMENT_FOLDING_RANGE, folds),
    Feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, all_tokens, _LEGEND),
    Feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, tokens_in_range, _LEGEND),
    Feature(types.TEXT_DOCUMENT_DOCUMENT_LINK, links),
)
