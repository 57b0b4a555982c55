"""Lark's LALR tables for the grammar. They ship ready made, since building them takes a fifth of a small check.

After a change to the grammar, renew them with `python -c "from bnlang.syntax import tables; tables.save()"`.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

import lark
from bnlang_grammar import GRAMMAR, TABLES
from lark import Lark, Token
from lark.grammar import Rule
from lark.lark import PostLex
from lark.lexer import TerminalDef

Builder = Callable[[str, list[Any]], Any]


class _WholeWords(PostLex):
    """Offering WORD everywhere makes the lexer take a whole word before it asks whether that is a keyword."""

    always_accept = ("WORD",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


def build(builder: Builder | None = None) -> Lark:
    return Lark(
        GRAMMAR.read_text(encoding="utf-8"),
        parser="lalr",
        start=["start", "lone_query"],
        postlex=_WholeWords(),
        keep_all_tokens=True,
        maybe_placeholders=False,
        tree_class=builder,
    )


def load(builder: Builder) -> Lark:
    saved = json.loads(TABLES.read_bytes())
    if saved["origin"] != origin():
        return build(builder)
    table = saved["data"]["parser"]["parser"]
    table["tokens"] = _numbered(table["tokens"])
    table["states"] = {int(state): _numbered(actions) for state, actions in table["states"].items()}
    saved["data"]["options"] |= {"postlex": _WholeWords(), "tree_class": builder}
    return Lark.load({"data": saved["data"], "memo": _numbered(saved["memo"])})


def origin() -> dict[str, str]:
    """What the tables depend on. Their layout is Lark's own, and may change with any release."""
    return {"lark": lark.__version__, "grammar": GRAMMAR.read_text(encoding="utf-8")}


def save() -> None:
    data, memo = build().memo_serialize([TerminalDef, Rule])
    del data["options"]["postlex"]
    saved = {"origin": origin(), "data": data, "memo": memo}
    TABLES.write_text(json.dumps(saved, separators=(",", ":")) + "\n", encoding="utf-8")


def _numbered(entries: dict[str, Any]) -> dict[int, Any]:
    return {int(key): value for key, value in entries.items()}
