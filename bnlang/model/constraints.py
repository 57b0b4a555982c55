"""The links that the expert rules out: `tiers` and `forbid`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bnlang.model.place import Place

Tier = tuple[str, ...]  # nodes and groups; empty for `*`, which holds all other nodes


@dataclass(frozen=True)
class Prohibition:
    """Each end is a node or a group, or None for any node."""

    parent: str | None
    child: str | None
    reason: str = ""


class Constraints:
    """An index of the declarations. Groups are not multiplied out, so its size is that of the text."""

    def __init__(
        self, tiers: Sequence[Tier], prohibitions: Sequence[Prohibition], groups: Mapping[str, Sequence[str]]
    ) -> None:
        self._tiers = {
            node: index for index, tier in enumerate(tiers) for name in tier for node in groups.get(name, (name,))
        }
        self._others = next((index for index, tier in enumerate(tiers) if not tier), None)
        self._pairs = {(each.parent, each.child): index for index, each in reversed(list(enumerate(prohibitions)))}
        self._groups: dict[str, list[str]] = {}
        for group in groups.keys() & {end for pair in self._pairs for end in pair}:
            for node in groups[group]:
                self._groups.setdefault(node, []).append(group)

    def tier(self, node: str) -> int | None:
        return self._tiers.get(node, self._others)

    def forbidding(self, parent: str, child: str) -> Place | None:
        """The first `forbid` that covers the link, or else the parent's tier if that is later than the child's."""
        if pairs := self._pairs:
            starts, ends = ((node, None, *self._groups.get(node, ())) for node in (parent, child))
            if found := [pairs[start, end] for start in starts for end in ends if (start, end) in pairs]:
                return Place("prohibition", "", min(found))
        later, earlier = self.tier(parent), self.tier(child)
        return Place("tier", "", later) if later is not None and earlier is not None and later > earlier else None
