"""What is amiss between a source's cells and the net, short of stopping the audit."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from bnlang.diagnostics import Severity
from bnlang.errors import BnlangError


class Problem(NamedTuple):
    rule: str
    severity: Severity
    message: str
    node: str | None = None
    column: str | None = None
    line: int | None = None  # of the data file
    evidence: Mapping[str, Any] = {}
    help: str = ""


def refuse_errors(problems: Iterable[Problem], path: Path | None = None) -> None:
    """For answers, which cannot be given beside an error as findings can."""
    errors = [each for each in problems if each.severity == "error"]
    if errors:
        raise BnlangError("\n".join(filter(None, (*(each.message for each in errors), errors[0].help))), path=path)


def show(text: str) -> str:
    """A cell or a column's name in quotes, cut short, and with nothing that a terminal would act on."""
    quoted = json.dumps(text if len(text) <= 60 else text[:57] + "...", ensure_ascii=False)
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in quoted)
