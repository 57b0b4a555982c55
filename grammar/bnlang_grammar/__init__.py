"""The Lark grammar of the .bn language and its parser's tables, as package data."""

from pathlib import Path

GRAMMAR = Path(__file__).with_name("bn.lark")
TABLES = Path(__file__).with_name("tables.json")
