"""Workflow commands, which GitHub Actions shows as annotations on the lines concerned."""

from bnlang.analysis.messages import Message
from bnlang.cli.emitters.repository import repository_path
from bnlang.wording import plain

COMMANDS = {"error": "error", "warning": "warning", "info": "notice", "hint": "notice"}


def details(message: Message) -> list[str]:
    found = message.diagnostic
    return [line for line in (found.message, found.label, *found.notes, found.help and f"help: {found.help}") if line]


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
    return f"::{COMMANDS[found.severity]} {listed}::{'%0A'.join(map(_escape, details(message)))}"


def _escape(text: str) -> str:
    return plain(text).replace("%", "%25")
