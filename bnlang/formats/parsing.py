"""Runs the Lark grammar of a text format, with errors in the user's words."""

import re
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from bnlang.errors import BnlangError
from bnlang.formats.notes import NOT_UTF8

Branch = Tree[Any]

STRING = r'"(?:[^"\\]++|\\.)*+"'  # with backslash escapes
_ESCAPE = re.compile(r"\\(\n\s*(?:\\\|)?|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "", '"': '"', "\\": "\\", "\n": ""}

C_COMMENTS = r"""
%ignore /\s+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""


@cache
def _parser(grammar: str) -> Lark:
    return Lark(grammar, parser="lalr", maybe_placeholders=False)


def parse_text(grammar: str, text: str, format_name: str) -> Branch:
    parser = _parser(grammar)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return parser.parse(text)
    except UnexpectedInput as error:
        names = error.expected if isinstance(error, UnexpectedToken) else getattr(error, "allowed", ())
        wanted = sorted({_describe(parser, name) for name in names} - {""})
        ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        word = re.match(r"\w+|.", text[error.pos_in_stream :][:30], re.DOTALL)
        found = "the end of the file" if ended or not word else repr(word[0])
        message = f"not valid {format_name}: expected {' or '.join(wanted) or 'nothing more'}, found {found}"
        if word and word[0] == "\ufffd":
            message = NOT_UTF8
        raise BnlangError(message, line=max(error.line, 1), column=max(error.column, 1)) from None


def _describe(parser: Lark, terminal: str) -> str:
    if terminal.startswith(("$", "<", "__IGNORE", "PLAIN_")):
        return ""
    pattern = parser.get_terminal(terminal).pattern
    if pattern.type == "str":
        return f"`{pattern.value}`"
    return terminal.strip("_").lower().replace("_", " ")


def branches(tree: Branch, *kinds: str) -> list[Branch]:
    return [child for child in tree.children if isinstance(child, Tree) and child.data in kinds]


def tokens(tree: Branch, *kinds: str) -> list[Token]:
    return [child for child in tree.children if isinstance(child, Token) and (not kinds or child.type in kinds)]


def unquote(word: str) -> str:
    """A backslash at the end of a line joins it to the next, less that line's indentation and Netica's `\\|`."""
    if not word.startswith('"'):
        return word
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1][0], escape[0]), word[1:-1])


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
