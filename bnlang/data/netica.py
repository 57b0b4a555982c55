"""Netica's case files: columns parted by any spaces and tabs, comments as in C++, and `*` for a missing value."""

import re
from collections.abc import Iterator
from pathlib import Path

from bnlang.data.delimited import Block, Delimited
from bnlang.data.profile import Vocabulary
from bnlang.errors import BnlangError

_COMMENT = re.compile(rb"//[^\r\n]*|/\*(?:.*?\*/|(.*))", re.DOTALL)
_MISSING = re.compile(rb'(?<![^\s,])(?:\*|"\*")(?![^\s,])')
_MARGIN = re.compile(rb"(?<![^\r\n]) | (?![^\r\n])")


class NeticaCases(Delimited):
    def __init__(self, path: Path, encoding: str | None, vocabulary: Vocabulary) -> None:
        super().__init__(path, encoding, vocabulary)
        self.decimal = "."
        self.weight = "NumCases" if "NumCases" in self.header else None

    def _separators(self, text: str) -> list[str]:
        return ["," if "," in text.lstrip().partition("\n")[0] else " "]

    def _blocks(self, later_size: int) -> Iterator[Block]:
        is_open = False

        def blank(comment: re.Match[bytes]) -> bytes:
            nonlocal is_open
            is_open = comment[1] is not None
            return b" " + re.sub(rb"[^\r\n]+", b"", comment[0])  # lines keep their numbers

        for content, share in super()._blocks(later_size):
            text = re.sub(rb"[ \t]+", b" ", _COMMENT.sub(blank, b"/*" * is_open + content))
            yield Block(_MISSING.sub(b"?", _MARGIN.sub(b"", text)), share)
        if is_open:
            raise BnlangError("a comment that starts with /* is not closed", path=self.path)
