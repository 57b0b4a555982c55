"""Syntax errors in the user's words."""

import unicodedata
from collections.abc import Iterable, Iterator

from lark import UnexpectedInput, UnexpectedToken

from bnlang.diagnostics import Diagnostic, Span
from bnlang.model.names import is_plain, nearest, quote
from bnlang.syntax.grammar import NAMES, lark
from bnlang.syntax.tree import Branch
from bnlang.syntax.words import TOKEN
from bnlang.wording import listed

END_OF_LINE = "the end of the line"
_WORDING = {"_NL": END_OF_LINE, "$END": END_OF_LINE, "_COMMA": "`,`", "STRING": "text in double quotes"}
_FOREIGN_QUOTES = "'`‘’“”„«»"
_QUOTES_HELP = 'only straight double quotes (") enclose text'
_MOST_SHOWN = 40


def shown(word: str) -> str:
    """A piece of the user's text for a message: short, and with what cannot be seen spelled out."""
    visible = "".join(each if each.isprintable() else f"<U+{ord(each):04X}>" for each in word[:_MOST_SHOWN])
    return f"`{visible}{'…' if len(word) > _MOST_SHOWN else ''}`"


def either(choices: Iterable[str]) -> str:
    return listed(choices, None, "or")


def expected_by(error: UnexpectedInput) -> list[str]:
    """What could have stood at the error, in words."""
    accepted = set(error.interactive_parser.accepts()) - {"PLAIN_NAMES", "PLAIN_ROWS", "DO"}  # type: ignore[no-untyped-call]
    if "_COMMA" in accepted and "FROM" not in accepted:  # the `to` of a range is seldom what was meant
        accepted -= {"TO"}
    if "COLON" in accepted:  # what may follow a row without parents is no help to one with
        accepted -= {"ESS", "BLENDED", "RBRACE", "_NL"}
    elif "_COMMA" in accepted:
        accepted -= {"BLENDED"}
    wording = dict(_WORDING)
    if "WORD" in accepted:
        wording |= {"WORD": "a name" if "STRING" in accepted else "a number", "STRING": "a name"}
    found = {wording.get(name) or f"`{lark().get_terminal(name).pattern.value}`" for name in accepted}
    return sorted(found, key=lambda each: (each == END_OF_LINE, each[1].isalpha(), each))


def position_of(error: UnexpectedInput, text: str) -> int:
    at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    return len(text) if at_end else error.pos_in_stream or 0


def unexpected(text: str, position: int, statement: Span, expected: list[str]) -> Diagnostic:
    """The error for a statement that stops making sense at `position`."""
    before = [word for word in TOKEN.finditer(text, statement.start, min(position, statement.end)) if word[0][0] != "#"]
    word = TOKEN.match(text, position)
    if before and position >= statement.end and not (word and word[0] == "{"):
        last = before[-1]
        help = "remove the comma: a line that ends in one goes on below" if last[0] == "," else ""
        if "`{`" in expected and text[statement.end :].lstrip().startswith("{"):
            help = "move the `{` up to the end of this line"
        wanted = either([each for each in expected if each != END_OF_LINE] or expected)
        return _error(Span(*last.span()), f"expected {wanted} after {shown(last[0])}", help)
    if not word:
        return _error(statement, f"expected {either(expected)}")
    span, found = Span(word.start(), word.start() + len(word[0].rstrip())), word[0]
    if found[0] == '"' and found.count('"') % 2:
        return _error(span, "this text has no closing quote", 'end it with " on the same line')
    if not before and len(expected) > 1:
        expected = [each for each in expected if each not in (END_OF_LINE, "`}`")] or expected
    message = f"expected {either(expected)}, but found {shown(found)}"
    if guess := nearest(found, [each.strip("`") for each in expected if each[0] == "`" and each[1].isalpha()]):
        return _error(span, message, f"did you mean `{guess}`?", guess)
    return _error(
        span, message, _advice(text, [each[0] for each in before], found, expected, statement.start, position)
    )


def _advice(text: str, before: list[str], found: str, expected: list[str], start: int, position: int) -> str:
    if any(word[0] in _FOREIGN_QUOTES for word in (*before[-2:], found)):
        return _QUOTES_HELP
    if found.startswith(("//", "/*", "%")):
        return "a comment starts with #"
    if found == ";" or (before and before[-1].endswith(";")):
        return "write one statement a line, with commas between its items and no semicolon"
    if expected == [_WORDING["STRING"]]:
        return f"write it as {quote(found)}"
    if found == "(" and before[-1:] == ["do"]:
        return "an intervention stands after the bar, as in `P(Y = y | do(X = x))`"
    if found in (":", "=") and len(before) == 1 and before[0] in ("states", "parents", "cuts", "ess"):
        return f"no `{found}` follows `{before[0]}`"
    if found == "=" and "`:`" in expected:
        return "a row names the parents' states in their order, then a colon, as in `yes, old: 0.2, 0.8`"
    if not before and "`node`" in expected and text[position + len(found) :].lstrip(" ").startswith("->"):
        return f"a link is written in its child's node, as `parents {found}`"
    if "\n" in text[start:position] and "," in before:
        return "the line above ends in a comma, so it goes on here"
    is_number = found[0] in "0123456789."
    if is_number and "`,`" in expected and before and before[-1][0] in "0123456789.":
        return "put commas between numbers"
    if is_number and "`:`" in expected:
        return "a colon goes between the parents' states and the numbers"
    if before and found[0].isalnum() and before[-1][-1].isalnum():
        if "`,`" in expected:
            return "put commas between items, and a name with spaces in double quotes"
        if "`{`" in expected:
            return "a name with spaces goes in double quotes"
    return ""


def misspelt_names(branch: Branch) -> Iterator[Diagnostic]:
    """Names that need quotes. They are read as if they had them, so nothing else goes wrong."""
    for child in branch.children:
        if child.children and child.kind != "broken":
            yield from misspelt_names(child)
        elif (
            child.kind in NAMES and child.kind != "value" and not (child.text if child.quoted else is_plain(child.text))
        ):
            yield needs_quotes(Span(child.start, child.end), child.text)


def needs_quotes(span: Span, name: str) -> Diagnostic:
    if not name:
        return _error(span, "a name cannot be empty")
    if name[0] in _FOREIGN_QUOTES:
        return _error(span, f"{shown(name)} is not a name", _QUOTES_HELP, quote(name.strip(_FOREIGN_QUOTES)))
    if any(unicodedata.category(each) in ("Cc", "Cf") for each in name):
        return _error(span, f"{shown(name)} holds an invisible character", "type the name again")
    if name.endswith(";"):
        return _error(span, f"{shown(name)} is not a name", "a statement ends with its line: remove the semicolon")
    message = f"{shown(name)} is not a plain word or a whole number"
    return _error(span, message, f"put the name in double quotes: {quote(name)}", quote(name))


def _error(span: Span, message: str, help: str = "", replacement: str = "") -> Diagnostic:
    evidence = {"replacement": replacement} if replacement else {}
    return Diagnostic("syntax", "error", span, message, help=help, evidence=evidence)
