"""The `layout` declaration."""

from bnlang.compiler.numbers import read_between
from bnlang.compiler.scope import Scope
from bnlang.limits import MAX_COORDINATE
from bnlang.model import Box
from bnlang.syntax import Syntax
from bnlang.syntax.tree import Branch


class LayoutReader:
    """Remembers the last block that was sound, since it is long and seldom edited."""

    def __init__(self) -> None:
        self._branch: Branch | None = None
        self._boxes: dict[str, Box] = {}

    def read(self, blocks: list[Syntax], scope: Scope) -> dict[str, Box]:
        report = scope.report
        if not (block := report.only(blocks)):
            return {}
        if block.branch is self._branch and all(name in scope.nodes or name in scope.groups for name in self._boxes):
            return self._boxes
        failures, lines = report.failures, block.all("box")
        report.distinct([line["reference"] for line in lines])
        self._boxes = {line["reference"].text: box for line in lines if (box := _read_box(line, scope))}
        self._branch = block.branch if report.failures == failures else None
        return self._boxes


def _read_box(line: Syntax, scope: Scope) -> Box | None:
    words = line["numbers"].children
    if len(words) not in (2, 4):
        message = "a place is two numbers, x and y, or four with the width and height"
        scope.report.error("invalid-number", line["numbers"], message)
        return None
    bounds = [("a position", -MAX_COORDINATE)] * 2 + [("a size", 0)] * 2
    read = [
        read_between(word, what, low, MAX_COORDINATE, scope.report, strict=False)
        for word, (what, low) in zip(words, bounds, strict=False)
    ]
    numbers = [number for number in read if number is not None]
    return Box(*numbers) if scope.members(line["reference"]) and len(numbers) == len(words) else None
