"""Addresses of the parts of a net, so that the audit can point at them without knowing the text."""

from typing import Literal, NamedTuple


class Place(NamedTuple):
    """What `name`, `item` and `state` hold depends on the kind:

    network                        node, table, parents: node     parent: node, the parent's name
    row: node, row                 number: node, row, state       group: group
    query: query set, index        source, path: source           column: source, node
    assertion, proposal, acceptance, tier, prohibition: "", index
    """

    kind: Literal[
        "network",
        "node",
        "table",
        "parents",
        "parent",
        "row",
        "number",
        "group",
        "query",
        "source",
        "path",
        "column",
        "assertion",
        "proposal",
        "acceptance",
        "tier",
        "prohibition",
    ]
    name: str = ""
    item: str | int | None = None
    state: int | None = None
