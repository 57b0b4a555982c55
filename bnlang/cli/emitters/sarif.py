"""A log in the Static Analysis Results Interchange Format, version 2.1.0."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bnlang import __version__
from bnlang.analysis import rules
from bnlang.analysis.messages import Location, Message
from bnlang.cli.emitters.github import repository_path

LEVELS = {"error": "error", "warning": "warning", "info": "note", "hint": "note"}


def log(messages: Sequence[Message], failures: Sequence[str]) -> dict[str, Any]:
    """`failures` say which nets could not be checked at all."""
    names = sorted({message.diagnostic.rule for message in messages})
    invocation = {
        "executionSuccessful": not failures,
        "toolExecutionNotifications": [{"level": "error", "message": _text(failure)} for failure in failures],
    }
    run = {
        "tool": {"driver": {"name": "bnlang", "version": __version__, "rules": [*map(_rule, names)]}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(message, names.index(message.diagnostic.rule)) for message in messages],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(name: str) -> dict[str, Any]:
    page, headline = rules.page(name), {"text": rules.headline(name)}
    return {
        "id": name,
        "shortDescription": headline,
        "fullDescription": headline,
        "help": {"text": page, "markdown": page},
    }


def _result(message: Message, rule_index: int) -> dict[str, Any]:
    found = message.diagnostic
    return {
        "ruleId": found.rule,
        "ruleIndex": rule_index,
        "level": LEVELS[found.severity],
        "message": _text("\n".join(found.lines)),
        "locations": [_location(message.location)],
        "relatedLocations": [
            {"id": number, "message": _text(text), **_location(where or message.location)}
            for number, (text, where) in enumerate(message.related)
        ],
        "properties": {"nodes": list(found.nodes), "evidence": dict(found.evidence)},
    }


def _text(text: str) -> dict[str, str]:
    # Even in plain text, SARIF reads {0} as a placeholder and [text](target) as a link.
    return {"text": re.sub(r"\](?=\()", "] ", text).replace("{", "{{").replace("}", "}}")}


def _location(location: Location) -> dict[str, Any]:
    inside = repository_path(location.path)
    uri = quote(os.fsencode(inside)) if inside else Path(location.path).resolve().as_uri()
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), location[1:], strict=True))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
