"""The smallest pieces of the text, for the code that works beside the parser."""

import re
import unicodedata

# An unclosed string runs to the end of its line.
STRING = r'"(?:[^"\n]|"")*+"?'
COMMENT = r"#[^\n]*+"
TOKEN = re.compile(rf'{STRING}|{COMMENT}|->|[<>]=|(?:[^\s"#,:{{}}()|=<>*-]|-(?!>))++|\S')

DECLARATIONS = (
    "network",
    "node",
    "data",
    "opinion",
    "group",
    "tiers",
    "forbid",
    "queries",
    "assert",
    "propose",
    "accept",
    "layout",
)


def unquote(word: str) -> str:
    return word[1:-1].replace('""', '"') if word.startswith('"') else word


def name_of(word: str) -> str:
    return unicodedata.normalize("NFC", unquote(word))
