"""Immutable nets, tables and queries, and facts about their graphs. Nothing here knows text or files."""

from bnlang.model.declarations import (
    Acceptance,
    Assertion,
    ColumnBinding,
    DataSource,
    Ignore,
    Link,
    Opinion,
    Prohibition,
    Proposal,
    Query,
    QuerySet,
    Term,
    Tier,
)
from bnlang.model.layout import Box
from bnlang.model.logistic import Logistic
from bnlang.model.network import Network, Node
from bnlang.model.place import Place
from bnlang.model.tables import ANY, Distribution, Floats, Ints, Marks, NoisyMax, Table

__all__ = [
    "ANY",
    "Acceptance",
    "Assertion",
    "Box",
    "ColumnBinding",
    "DataSource",
    "Distribution",
    "Floats",
    "Ignore",
    "Ints",
    "Link",
    "Logistic",
    "Marks",
    "Network",
    "Node",
    "NoisyMax",
    "Opinion",
    "Place",
    "Prohibition",
    "Proposal",
    "Query",
    "QuerySet",
    "Table",
    "Term",
    "Tier",
]
