"""The formatter. It changes only the white space between tokens, so spelling, comments and meaning all stay."""

from dataclasses import dataclass, field
from itertools import groupby, pairwise

from bnlang.syntax.layout import INDENT, align
from bnlang.syntax.lines import line_ending
from bnlang.syntax.parser import parse, pieces
from bnlang.syntax.words import TOKEN
from bnlang.wording import width

_ALIGNED = ("table", "noisy-or", "noisy-max", "logistic", "queries", "layout")


@dataclass
class _Line:
    words: list[str] = field(default_factory=list)
    comment: str = ""
    column: int = 0  # where the comment stood
    code: str = ""


def format_text(text: str) -> str:
    """The text laid out tidily, with its own line endings. A declaration with a syntax error is left as it is."""
    formatted = []
    for _, piece in pieces(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")):
        formatted.append(piece if parse(piece).errors else _format_piece(piece))
    return "".join(formatted).lstrip("\n").replace("\n", line_ending(text))


def _format_piece(text: str) -> str:
    lines = _lines(text)
    blocks: list[tuple[str, list[_Line]]] = []  # each open block's keyword, and its rows
    continued = False
    for line in lines:
        words = line.words
        if words[:1] == ["}"]:
            _align(blocks.pop()[1], len(blocks) + 1)
        in_list = bool(blocks) and blocks[-1][0] == "group"
        line.code = INDENT * (len(blocks) + (continued and not in_list and words != ["}"])) + _join(words)
        if blocks and blocks[-1][0] in _ALIGNED and ":" in words and not continued:
            blocks[-1][1].append(line)
        if words[-1:] == ["{"]:
            blocks.append((words[0], []))
        continued = words[-1] == "," if words else continued
    _place_comments(lines)
    return "".join(line.code.rstrip() + "\n" for line in lines)


def _lines(text: str) -> list[_Line]:
    """The tokens of each line. The braces of a block that spans lines get lines of their own."""
    lines: list[_Line] = []
    for source in text.rstrip().split("\n"):
        words = TOKEN.findall(source)
        comment = words.pop() if words and words[-1][0] == "#" else ""
        lines += [_Line(part) for part in _split_at_braces(words)]
        lines[-1].comment, lines[-1].column = comment.rstrip(), width(source[: len(source) - len(comment)])
    kept: list[_Line] = []
    for line in lines:
        after_blank = bool(kept) and not (kept[-1].words or kept[-1].comment)
        if after_blank and line.words == ["}"]:
            kept.pop()
        if line.words or line.comment or not (after_blank or (kept and kept[-1].words[-1:] == ["{"])):
            kept.append(line)
    return kept


def _split_at_braces(words: list[str]) -> list[list[str]]:
    if "{" not in words and "}" not in words:
        return [words]
    opened, cuts = [], {0, len(words)}
    for index, word in enumerate(words):
        if word == "{":
            opened.append(index + 1)
        elif word == "}" and opened:
            opened.pop()
        elif word == "}":
            cuts.add(index)
    ordered = sorted(cuts.union(opened))
    return [words[start:end] for start, end in pairwise(ordered)]


def _join(words: list[str]) -> str:
    text = previous = ""
    for word in words:
        text += word if word in ",:()" or previous in ("", "(") else " " + word
        previous = word
    return text


def _align(rows: list[_Line], depth: int) -> None:
    cells = []
    for row in rows:
        colon = row.words.index(":") + 1
        rest = _join(row.words[colon:])
        *numbers, last = [rest] if '"' in rest or "(" in rest else rest.split(", ")
        cells.append([_join(row.words[:colon]), *(number + "," for number in numbers), last])
    for row, code in zip(rows, align(cells), strict=True):
        row.code = INDENT * depth + code


def _place_comments(lines: list[_Line]) -> None:
    """A comment after code keeps its column if there is room. Those that stood under one another stay so."""
    for _, group in groupby(lines, key=lambda line: line.comment and line.column):
        run = [line for line in group if line.comment]
        while run and not run[0].words:
            alone = run.pop(0)
            alone.code += alone.comment
        if run:
            column = max(run[0].column, *(width(line.code) + 2 for line in run))
            for line in run:
                line.code += " " * (column - width(line.code)) + line.comment
