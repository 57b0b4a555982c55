"""Completion."""

import re
from itertools import count

from lsprotocol import types

from bnlang.ide.completion import Blank, Completion, Kind, complete
from bnlang.model.names import quote
from bnlang.syntax.lines import line_ending
from bnlang_server.features import Feature
from bnlang_server.view import View

_KINDS: dict[Kind, types.CompletionItemKind] = {
    "keyword": types.CompletionItemKind.Keyword,
    "node": types.CompletionItemKind.Class,
    "state": types.CompletionItemKind.EnumMember,
    "group": types.CompletionItemKind.Module,
    "source": types.CompletionItemKind.File,
    "column": types.CompletionItemKind.Property,
    "rule": types.CompletionItemKind.Value,
    "skeleton": types.CompletionItemKind.Snippet,
}

_NODE = "node ${1:Name} {\n\tstates ${2:yes, no}\n"

# Whole declarations to fill in. By label: what it is, and its text in the protocol's snippet syntax.
SNIPPETS = {
    "node": ("a node without parents", _NODE + "\ttable { ${3:0.5, rest} }\n}"),
    "child": (
        "a node whose table depends on its parents",
        _NODE + "\tparents ${3:Parent}\n\ttable {\n\t\t${4:else: 0.5, rest}\n\t}\n}",
    ),
    "causes": (
        "a noisy-or node",
        _NODE + "\tparents ${3:Cause}\n\tnoisy-or {\n\t\t${3:Cause} = ${4:yes}: ${5:0.8}\n\t\tleak: ${6:0.01}\n\t}\n}",
    ),
    "network": ("the net's name, and how many cases each row is worth", 'network "${1:Name}" {\n\tess ${2:100}\n}'),
    "data": ("a file of cases to hold the net against", 'data ${1:cases} from "${2:cases.csv}"'),
    "opinion": ("another expert's net to hold this one against", 'opinion ${1:colleague} from "${2:other.bn}"'),
    "tiers": ("no link runs from a later line to an earlier one", "tiers {\n\t${1:Node}\n\t*\n}"),
    "queries": (
        "the questions that the net is asked, and how often",
        "queries ${1:daily} {\n\t${2:100%}: P(${3:Target} | ${4:Evidence})\n}",
    ),
    "assert": ("what must hold, with or without data", "assert P(${1:Node} = ${2:yes}) ${3|>,<,>=,<=|} ${4:0.5}"),
    "propose": (
        "changes of links to judge as one",
        'propose "${1:the idea}" {\n\t${2|add,remove|} ${3:Parent} -> ${4:Child}\n}',
    ),
}


def completion(view: View, params: types.CompletionParams) -> list[types.CompletionItem]:
    span, found = complete(view.analysis, view.positions.offset(params.position))
    replaced = view.positions.range(span)
    is_quoted = view.positions.text.startswith('"', *span)
    has_snippets = view.capability("text_document.completion.completion_item.snippet_support")
    line = view.positions.lines.line(replaced.start.line)
    new_line = line_ending(view.positions.text) + line.removesuffix(line.lstrip())

    def item(rank: int, each: Completion) -> types.CompletionItem:
        is_snippet = has_snippets and each.kind == "skeleton"
        # Editors indent a snippet's lines themselves.
        text = _snippet(each) if is_snippet else "".join(each.parts).replace("\n", new_line)
        # Matched by its whole label, `table { … }` would stay on offer after `table {`, and take the next Enter.
        word = each.label.split()[0] if each.kind == "skeleton" else None
        return types.CompletionItem(
            each.label,
            kind=_KINDS[each.kind],
            detail=each.detail or None,
            sort_text=f"{rank:05}",
            filter_text=quote(each.label) if is_quoted else word,
            insert_text_format=types.InsertTextFormat.Snippet if is_snippet else None,
            text_edit=types.TextEdit(replaced, text),
        )

    items = {(each.kind, each.label): item(rank, each) for rank, each in enumerate(found)}
    starts_declaration = ("keyword", "node") in items
    if has_snippets and starts_declaration and line.strip() == view.positions.text[slice(*span)]:
        for label, (detail, body) in SNIPPETS.items():  # each in place of its bare keyword
            bare = items.get(("keyword", label))
            items["keyword", label] = types.CompletionItem(
                label,
                kind=types.CompletionItemKind.Snippet,
                detail=detail,
                sort_text=bare.sort_text if bare else f"{len(items):05}",
                insert_text_format=types.InsertTextFormat.Snippet,
                text_edit=types.TextEdit(replaced, body),
            )
    return list(items.values())


def _snippet(skeleton: Completion) -> str:
    stops = count(1)
    return "".join(
        f"${{{next(stops)}:{part}}}" if isinstance(part, Blank) else re.sub(r"[\\$]", r"\\\g<0>", part)
        for part in skeleton.parts
    )


FEATURES = (Feature(types.TEXT_DOCUMENT_COMPLETION, completion, types.CompletionOptions(['"', "("])),)
