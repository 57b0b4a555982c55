"""GeNIe's drawing: the boxes of its nodes, and its submodels, which are groups here."""

import re
from xml.etree import ElementTree

from bnlang.formats.builder import Builder
from bnlang.formats.elements import Element, add
from bnlang.formats.export import Exported, identifier, printable, rename
from bnlang.formats.family import tidy
from bnlang.formats.notes import quoted_names
from bnlang.model import Box, Network
from bnlang.model.layout import centres, nesting

_WIDTH, _HEIGHT = 120, 50  # of a box whose size is not given


def read_sheet(builder: Builder, sheet: Element) -> list[str]:
    """Takes the places on a sheet and in its submodels. Returns the nodes in all of them."""
    members: list[str] = []
    for shown in sheet.all("node", "submodel"):
        name = shown.attributes.get("id", "")
        if shown.tag == "submodel":
            name = tidy("".join(shown.texts("name")) or name)
            while not name or name in builder.variables or name in builder.groups:
                name += "_"
            builder.groups[name] = ()  # so that it comes before those inside it
            builder.groups[name] = tuple(dict.fromkeys(read_sheet(builder, shown)))
            members += builder.groups[name]
            if not builder.groups[name]:
                del builder.groups[name]
                builder.notes.add("submodels without nodes are not kept", name)
                continue
        elif name in builder.variables:
            members.append(name)
        if re.fullmatch(r"(-?[0-9]{1,9}\s+){3}-?[0-9]{1,9}", position := " ".join(shown.texts("position"))):
            left, top, right, bottom = map(int, position.split())
            size = (right - left, bottom - top)
            is_sized = min(size) > 0 and size != (_WIDTH, _HEIGHT)
            builder.place(name, Box((left + right) // 2, (top + bottom) // 2, *(size if is_sized else ())))
    return members


def add_boxes(genie: ElementTree.Element, network: Network, net: Exported) -> list[ElementTree.Element]:
    """An element for each of the exported nodes, inside its submodels."""
    holders = nesting(network.groups)
    groups = [name for name in holders if name in network.groups]
    if straddling := [name for name in network.groups if name not in holders]:
        net.notes.append(f"a node is in one submodel at most, so these groups are not kept: {quoted_names(straddling)}")
    nodes = {node.original.name: node for node in net.nodes}
    ids = rename([*(node.name for node in net.nodes), *(f"{name} " for name in groups)], identifier, None)[len(nodes) :]
    spots = centres(network.nodes, network.layout, {}) or {name: node.position for name, node in nodes.items()}
    sheets: dict[str | None, ElementTree.Element] = {None: genie}

    def add_box(tag: str, name: str, word: str, title: str, spot: str) -> ElementTree.Element:
        shown = add(sheets[holders.get(name)], tag, id=word)
        add(shown, "name", title)
        add(shown, "interior", color="e5f6f7")
        add(shown, "outline", color="000080")
        add(shown, "font", color="000000", name="Arial", size="10")
        x, y, width, height = map(round, network.layout.get(name) or Box(*spots[spot]))
        width, height = width or _WIDTH, height or _HEIGHT
        left, top = x - width // 2, y - height // 2
        add(shown, "position", f"{left} {top} {left + width} {top + height}")
        return shown

    for name, word in zip(groups, ids, strict=True):
        own = [node for node in network.groups[name] if holders[node] == name] or network.groups[name]
        sheets[name] = add_box("submodel", name, word, printable(name), own[0])
    return [add_box("node", name, node.name, node.title, name) for name, node in nodes.items()]
