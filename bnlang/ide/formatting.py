"""The formatter's result as small edits, which leave the editor's cursor, marks and folds in place."""

import re

from bnlang.diagnostics import Span
from bnlang.edits import TextEdit
from bnlang.syntax.formatter import format_text

_STEP = re.compile(r"(\s*+)([\w.]++|\S|\Z)")


def format_edits(text: str) -> list[TextEdit]:
    """The two texts are read in step, since they differ in white space. Any other difference replaces the rest."""
    tidy = format_text(text)
    if tidy == text:
        return []
    edits: list[TextEdit] = []
    for old, new in zip(_STEP.finditer(text), _STEP.finditer(tidy), strict=False):
        if old[2] != new[2]:
            return [*edits, TextEdit(Span(old.start(), len(text)), tidy[new.start() :])]
        if old[1] != new[1]:
            edits.append(TextEdit(Span(*old.span(1)), new[1]))
    return edits
