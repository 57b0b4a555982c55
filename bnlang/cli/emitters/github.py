"""Workflow commands, which GitHub Actions shows as annotations on the lines concerned."""

import os
from pathlib import Path

from bnlang.analysis.messages import Message
from bnlang.wording import plain

COMMANDS = {"error": "error", "warning": "warning", "info": "notice", "hint": "notice"}


def repository_path(path: str) -> str | None:
    """As code hosts look for it: from the checkout around the working folder, or else from that. None if outside."""
    file, here = Path(path).resolve(), Path.cwd().resolve()
    checkouts = (folder for folder in (here, *here.parents) if (folder / ".git").exists())
    root = Path(os.environ.get("GITHUB_WORKSPACE") or next(checkouts, here)).resolve()
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else None


def render(message: Message) -> str:
    found, location = message.diagnostic, message.location
    properties = {
        "title": f"bnlang ({found.rule})",
        "file": repository_path(location.path) or location.path,
        "line": location.line,
        "endLine": location.end_line,
    }
    if location.line == location.end_line:  # columns are refused on several lines
        properties |= {"col": location.column, "endColumn": location.end_column}
    listed = ",".join(
        f"{key}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items()
    )
    return f"::{COMMANDS[found.severity]} {listed}::{'%0A'.join(map(_escape, found.lines))}"


def _escape(text: str) -> str:
    return plain(text).replace("%", "%25")
