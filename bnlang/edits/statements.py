"""Adding, replacing and removing statements, in the file's own indentation and line endings. Comments stay."""

import re
from collections.abc import Sequence

from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang.syntax import Syntax
from bnlang.syntax.layout import INDENT, align, block
from bnlang.syntax.lines import line_ending
from bnlang.syntax.words import TOKEN

_BLANKS = re.compile(r"[^\S\r\n]*+")
_LINE = re.compile(r"([^\r\n]*+)(\r\n?|\n|)")


def append(text: str, holder: Syntax, lines: Sequence[str]) -> list[TextEdit]:
    """Add lines at the end of a statement's block, which is made if there is none."""
    end, outer = holder.span.end, _indent(text, holder.span.start)
    opening = holder.find("block")
    if not opening:
        return [TextEdit(Span(end, end), (line_ending(text) + outer).join(block("", lines)))]
    inner = _inner_indent(text, holder)
    added = "".join(inner + line + line_ending(text) for line in lines)
    start = _blanks_before(text, end - 1)
    if _starts_line(text, end - 1):
        return [TextEdit(Span(start, start), added)]
    edits = [TextEdit(Span(start, end - 1), line_ending(text) + added + outer)]
    first = _blanks_after(text, opening.span.end)
    if first < start and text[first] not in "#\r\n":
        edits.insert(0, TextEdit(Span(opening.span.end, first), line_ending(text) + inner))
    return edits


def insert_before(text: str, holder: Syntax, statement: Syntax, line: str) -> TextEdit:
    """Add a line above a statement of the holder's block, and above the comments on that statement."""
    start, inner = statement.span.start, _inner_indent(text, holder)
    if not _starts_line(text, start):
        return TextEdit(Span(start, start), line + line_ending(text) + inner)
    earlier = max(child.span.end for child in holder.children if child.span.end <= start)
    after = _line(text, earlier).end()
    while (below := _line(text, after))[1].startswith(f"{inner} ") and below[1].lstrip().startswith("#"):
        after = below.end()  # the rest of a comment that began beside the earlier statement
    return TextEdit(Span(after, after), inner + line + line_ending(text))


def replace(text: str, holder: Syntax, statement: Syntax, lines: Sequence[str]) -> list[TextEdit]:
    """Put lines in place of a statement of the holder's block. Its comment stays beside the first."""
    if not lines:
        return [remove(text, statement)]
    start, end = statement.span
    gap = line_ending(text) + _inner_indent(text, holder)
    first = "".join(comment + gap for comment in _comments(text, statement)) + lines[0]
    if len(lines) > 1 and not _starts_line(text, start):
        start, first = _blanks_before(text, start), gap + first
    more = "".join(gap + line for line in lines[1:])
    after = _blanks_after(text, end)
    if text[after : after + 1] == "#":
        stop = _line(text, after).end(1)
        return [TextEdit(Span(start, end), first), *([TextEdit(Span(stop, stop), more)] if more else [])]
    if more and text[after : after + 1] == "}":
        end, more = after, more + line_ending(text) + _indent(text, holder.span.start)
    return [TextEdit(Span(start, end), first + more)]


def replace_rows(text: str, table: Syntax, cells: Sequence[tuple[int, list[str]]]) -> list[TextEdit]:
    """Each new row comes with the index of the written one whose place it takes. Those that have none are removed."""
    written = list(table.rows())
    lines: list[list[str]] = [[] for _ in written]
    for (origin, _), line in zip(cells, align([each for _, each in cells]), strict=True):
        lines[origin].append(line)
    return [edit for row, own in zip(written, lines, strict=True) for edit in replace(text, table, row, own)]


def remove(text: str, statement: Syntax) -> TextEdit:
    """Remove a statement, with its line unless something else stands on that."""
    start, end = statement.span
    gap = line_ending(text) + _indent(text, start)
    kept = "".join(comment + gap for comment in _comments(text, statement))
    rest = _line(text, end)
    if not kept and _starts_line(text, start) and not rest[1].strip():
        return TextEdit(Span(_blanks_before(text, start), rest.end()), "")
    return TextEdit(Span(start, _blanks_after(text, end)), kept)


def remove_item(text: str, items: Sequence[Syntax], index: int) -> list[TextEdit]:
    """Remove one of several items from a list, with its comma."""
    item = items[index].span
    before = items[min(index, len(items) - 2)].span
    comma = text.index(",", before.end)
    if index == 0 and _starts_line(text, items[1].span.start):  # a list cannot begin on the line below
        return [TextEdit(item, text[slice(*items[1].span)]), *remove_item(text, items, 1)]
    if index < len(items) - 1:
        return [TextEdit(Span(item.start, _blanks_after(text, comma + 1)), "")]
    is_alone = _starts_line(text, item.start) and not _line(text, item.end)[1].strip()
    gone = remove(text, items[index]) if is_alone else TextEdit(Span(_blanks_before(text, item.start), item.end), "")
    return [TextEdit(Span(comma, comma + 1), ""), gone]


def append_declaration(text: str, line: str, *, apart: bool) -> TextEdit:
    """Add a line at the end of the file; `apart` asks for an empty line above it."""
    ending = line_ending(text)
    present = text[len(text.rstrip()) :].count(ending)
    return TextEdit(Span(len(text), len(text)), ending * (1 + apart - present) + line + ending)


def _comments(text: str, statement: Syntax) -> list[str]:
    """The comments inside a statement that goes on over several lines."""
    lines = re.split(r"[\r\n]", text[slice(*statement.span)])
    return [word for line in lines if "#" in line for word in TOKEN.findall(line) if word[0] == "#"]


def _line(text: str, offset: int) -> re.Match[str]:
    """The rest of the line, and its ending."""
    found = _LINE.match(text, offset)
    assert found  # the pattern can be empty
    return found


def _blanks_after(text: str, offset: int) -> int:
    found = _BLANKS.match(text, offset)
    return found.end() if found else offset


def _blanks_before(text: str, offset: int) -> int:
    while offset and text[offset - 1].isspace() and text[offset - 1] not in "\r\n":
        offset -= 1
    return offset


def _starts_line(text: str, offset: int) -> bool:
    start = _blanks_before(text, offset)
    return not start or text[start - 1] in "\r\n"


def _indent(text: str, offset: int) -> str:
    start = text.rfind("\n", 0, offset) + 1
    start = max(start, text.rfind("\r", start, offset) + 1)
    return text[start : _blanks_after(text, start)]


def _inner_indent(text: str, holder: Syntax) -> str:
    """That of the statements in the holder's block."""
    opening = holder["block"].span.end
    for child in holder.children:
        if child.span.start >= opening and _starts_line(text, child.span.start):
            return _indent(text, child.span.start)
    return _indent(text, holder.span.start) + INDENT
