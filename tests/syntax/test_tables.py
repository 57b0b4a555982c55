"""The tables that ship, against those that Lark builds from the grammar."""

import json
from pathlib import Path

import pytest
from bnlang_grammar import GRAMMAR, TABLES
from lark import Tree

from bnlang.syntax import tables

NETS = sorted((Path(__file__).parents[2] / "examples").rglob("*.bn"))


def test_the_tables_are_those_of_the_grammar():
    saved = json.loads(TABLES.read_bytes())["origin"]["grammar"]
    assert saved == GRAMMAR.read_text(encoding="utf-8"), "renew them, as bnlang/syntax/tables.py says"


@pytest.mark.parametrize("net", NETS, ids=lambda net: net.name)
def test_loaded_and_built_tables_give_the_same_tree(net):
    text = net.read_text(encoding="utf-8")
    assert tables.load(Tree).parse(text, "start") == tables.build().parse(text, "start")


def test_tables_from_another_release_of_lark_are_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "TABLES", tmp_path / "tables.json")
    tables.TABLES.write_text(json.dumps({"origin": tables.origin() | {"lark": "0.1"}}))
    assert tables.load(Tree).parse("P(A)", "lone_query").data == "lone_query"
