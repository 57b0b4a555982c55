"""Which rules are reported, and how severely."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from bnlang.analysis import rules
from bnlang.analysis.result import SEVERITIES
from bnlang.diagnostics import Diagnostic, Severity
from bnlang.errors import BnlangError
from bnlang.files import read_text
from bnlang.model.names import nearest
from bnlang.model.rules import AUDIT_RULES

FILE_NAMES = ("bnlang.toml", "pyproject.toml")
KEYS = ("select", "ignore", "severity")


@dataclass(frozen=True)
class Settings:
    select: frozenset[str] | None = None  # None selects every rule
    ignore: frozenset[str] = frozenset()
    severity: Mapping[str, Severity] = field(default_factory=dict)
    path: Path | None = None  # the file that holds them

    @classmethod
    def parse(cls, table: Mapping[str, Any]) -> "Settings":
        for key in table.keys() - set(KEYS):
            guess = nearest(key, KEYS)
            advice = f"did you mean `{guess}`?" if guess else f"the settings are {', '.join(KEYS)}"
            raise BnlangError(f"unknown setting `{key}`: {advice}")
        severity = table.get("severity", {})
        if not isinstance(severity, dict):
            raise BnlangError('`severity` must be a table, such as { missing-link = "error" }')
        for rule, level in severity.items():
            rules.require(rule)
            if level not in SEVERITIES:
                raise BnlangError(f"the severity of `{rule}` must be one of {', '.join(SEVERITIES)}, not `{level}`")
        return cls(_rules(table, "select") if "select" in table else None, _rules(table, "ignore"), severity)

    def overridden(self, by: "Settings") -> "Settings":
        """A new selection starts afresh. Otherwise, what is ignored adds up."""
        select, ignore = (self.select, self.ignore | by.ignore) if by.select is None else (by.select, by.ignore)
        return Settings(select, ignore, {**self.severity, **by.severity})

    def apply(self, diagnostic: Diagnostic) -> Diagnostic | None:
        rule = diagnostic.rule
        severity = self.severity.get(rule, diagnostic.severity)
        if diagnostic.severity == "error" and rule not in AUDIT_RULES:
            if rule not in self.ignore and severity == "error":
                return diagnostic
            note = "no setting hides or lowers this error, since it leaves part of the input unchecked"
            return replace(diagnostic, notes=(*diagnostic.notes, note))
        if rule in self.ignore or (self.select is not None and rule not in self.select):
            return None
        return diagnostic if severity == diagnostic.severity else replace(diagnostic, severity=severity)


def _rules(table: Mapping[str, Any], key: str) -> frozenset[str]:
    listed = table.get(key, [])
    if not isinstance(listed, list) or not all(isinstance(rule, str) for rule in listed):
        raise BnlangError(f'`{key}` must be a list of rules, such as ["missing-link"]')
    return frozenset(map(rules.require, listed))


def candidates(net: Path) -> Iterator[Path]:
    """The files that could hold a net's settings, nearest first."""
    return (folder / name for folder in Path(os.path.normpath(net.absolute())).parents for name in FILE_NAMES)


def find(net: Path) -> Settings:
    """The settings in the nearest file that has any."""
    for path in candidates(net):
        if path.is_file() and (settings := _parse(path, read_text(path))):
            return replace(settings, path=path)
    return Settings()


@lru_cache(maxsize=16)
def _parse(path: Path, text: str) -> Settings | None:
    is_shared = path.name == "pyproject.toml"
    if is_shared and "bnlang" not in text:
        return None
    import tomllib

    try:
        table = tomllib.loads(text)
        if is_shared:
            tools = table.get("tool")
            if not isinstance(tools, dict) or "bnlang" not in tools:
                return None
            if not isinstance(table := tools["bnlang"], dict):
                raise BnlangError("`tool.bnlang` must be a table")
        return Settings.parse(table)
    except (tomllib.TOMLDecodeError, RecursionError, BnlangError) as error:
        raise BnlangError(str(error), path=path) from error
