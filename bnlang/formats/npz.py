"""Compiled nets: a zip of numpy arrays and a JSON header, with no pickle. docs/compiled-nets.md gives the layout."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from graphlib import CycleError
from itertools import pairwise
from tokenize import TokenError
from typing import Any, Literal

import numpy as np

from bnlang import limits
from bnlang.errors import BnlangError
from bnlang.formats.records import reader, to_json
from bnlang.model import (
    ANY,
    Acceptance,
    Assertion,
    Box,
    DataSource,
    Distribution,
    Floats,
    Ints,
    Logistic,
    Network,
    Node,
    NoisyMax,
    Opinion,
    Prohibition,
    Proposal,
    Query,
    QuerySet,
    Table,
    Tier,
)
from bnlang.model.rules import AUDIT_RULES
from bnlang.model.scales import runs_against
from bnlang.model.tables import configurations, fits_table

FORMAT = 2
_KINDS: dict[str, type[Distribution]] = {"table": Table, "full": Table, "noisy-max": NoisyMax, "logistic": Logistic}
_STORED = ("name", "states", "parents", "cuts", "doc", "descending", "title", "ends", "is_reversed")
_ARRAYS = {"format": "<i8", "header": "u1", "patterns": "<i2", "rows": "<f8", "ess": "<f8"}


@dataclass
class NodeHeader:
    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    kind: Literal["full", "table", "noisy-max", "logistic"]  # a full table has a row for each configuration
    rows: int
    cuts: tuple[float, ...]
    doc: str
    blended: tuple[str, ...]  # the marks that every row bears
    descending: bool = False
    row_blended: tuple[tuple[str, ...], ...] = ()  # for each row, if they differ
    title: str = ""
    ends: tuple[float | None, float | None] = (None, None)
    is_reversed: bool | None = None  # format 1 could not say which way the states run, so there the names decide


@dataclass
class Header:
    nodes: tuple[NodeHeader, ...]
    name: str
    doc: str
    alpha: float
    tolerance: float
    groups: Mapping[str, tuple[str, ...]]
    query_sets: tuple[QuerySet, ...]
    assertions: tuple[Assertion, ...]
    proposals: tuple[Proposal, ...]
    sources: tuple[DataSource | Opinion, ...]
    acceptances: tuple[Acceptance, ...]
    tiers: tuple[Tier, ...] = ()
    prohibitions: tuple[Prohibition, ...] = ()
    layout: Mapping[str, Box] = field(default_factory=dict)


def dumps(network: Network) -> bytes:
    """The same net always gives the same bytes."""
    nodes = tuple(map(_describe, network.nodes.values()))
    written = [node.distribution for node in network.nodes.values()]
    declared = {each.name: getattr(network, each.name) for each in fields(Header)}
    header = replace(Header(**declared), nodes=nodes, groups=dict(network.groups), layout=dict(network.layout))
    parts: dict[str, list[Any]] = {
        "format": [FORMAT],
        "header": [np.frombuffer(json.dumps(header, default=to_json, separators=(",", ":")).encode(), np.uint8)],
        "patterns": [table.patterns for table, node in zip(written, nodes, strict=True) if node.kind != "full"],
        "rows": [table.rows for table in written],
        "ess": [table.ess for table in written],
    }
    arrays: dict[str, Any] = {name: np.concatenate(parts[name] or [[]], None).astype(_ARRAYS[name]) for name in parts}
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    if stream.tell() > limits.MAX_NET_BYTES:
        raise BnlangError(f"compiled, the net would be larger than the limit of {limits.MAX_NET_BYTES >> 20} MiB")
    return stream.getvalue()


def _describe(node: Node) -> NodeHeader:
    written = node.distribution
    kind: Any = next(name for name, each in _KINDS.items() if isinstance(written, each))
    is_complete = kind == "table" and len(written.rows) == math.prod(written.parent_shape)
    if is_complete and np.array_equal(written.patterns, configurations(written.parent_shape)):
        kind = "full"
    by_row = written.blended if len(set(written.blended)) > 1 else ()
    return NodeHeader(kind=kind, rows=len(written.rows), blended=written.shared_marks, row_blended=by_row, **_own(node))


def _own(node: Node | NodeHeader) -> dict[str, Any]:
    """The fields that are stored as they are."""
    return {name: getattr(node, name) for name in _STORED}


def loads(content: bytes) -> Network:
    """All that the rest of bnlang takes for granted is checked, since the file may come from anywhere."""
    try:
        arrays = _arrays(content)
        header: Header = reader(Header)(json.loads(arrays["header"].tobytes()))
        nodes = {node.name: node for node in _nodes(header.nodes, arrays["patterns"], arrays["rows"], arrays["ess"])}
        network = replace(Network(**vars(header)), nodes=nodes)
        _check_declarations(network)
    except (
        *(ValueError, TypeError, OverflowError, RuntimeError, MemoryError),
        *(OSError, EOFError, zipfile.BadZipFile, zlib.error),
        *(SyntaxError, TokenError),  # numpy parses an array's header as Python
    ) as error:
        raise BnlangError(f"not a compiled net, or a damaged one: {error}") from error
    return network


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise ValueError(complaint)


def _arrays(content: bytes) -> dict[str, Any]:
    arrays = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_NET_BYTES:
            raise BnlangError(f"larger than the limit of {limits.MAX_NET_BYTES >> 20} MiB for a net")
        # zipfile unpacks the other methods whole, whatever size is declared.
        methods = {member.compress_type for member in archive.infolist()}
        _require(methods <= {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}, "it is packed in a way that numpy never uses")
        for name, kind in _ARRAYS.items():
            _require(f"{name}.npy" in archive.namelist(), f"it has no array `{name}`")
            with archive.open(f"{name}.npy") as member:
                array = arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
                _require(not member.read(1), f"the array `{name}` is longer than it declares")
            _require(array.dtype == kind and array.ndim == 1, f"the array `{name}` has the wrong type")
            if name == "format" and not 1 <= array.item() <= FORMAT:
                raise BnlangError(
                    f"compiled in format {array.item()}, and this bnlang reads formats up to {FORMAT}: "
                    "upgrade bnlang, or compile the net again"
                )
    return arrays


def _nodes(nodes: tuple[NodeHeader, ...], patterns: Ints, rows: Floats, ess: Floats) -> Iterator[Node]:
    size = {node.name: len(node.states) for node in nodes}
    _require(len(size) == len(nodes), "two nodes have one name")
    _require(all(0 < states <= limits.MAX_STATES for states in size.values()), "a node has no states, or too many")
    _require(all(node.rows >= 0 for node in nodes), "a count of rows is negative")
    _require(
        len(ess) == sum(node.rows for node in nodes)
        and len(rows) == sum(node.rows * len(node.states) for node in nodes)
        and len(patterns) == sum(node.rows * len(node.parents) for node in nodes if node.kind != "full"),
        "the arrays do not match the header",
    )
    lengths = np.repeat(np.array(list(size.values()), int), [node.rows for node in nodes])
    is_sound = (rows >= 0).all() and (rows <= 1 + 1e-6).all() and (ess >= 0).all()
    _require(
        is_sound and (abs(np.add.reduceat(rows, lengths.cumsum() - lengths) - 1) <= 1e-6).all(),
        "a row is not a distribution, or its ess is negative",
    )

    every = cache(configurations)
    entries = 0
    for node in nodes:
        states, count = len(node.states), node.rows
        parents = set(node.parents)
        _require(
            len(set(node.states)) == states
            and len(parents) == len(node.parents) <= limits.MAX_PARENTS
            and size.keys() >= parents
            and (not node.cuts or (len(node.cuts) == states - 1 and all(a < b for a, b in pairwise(node.cuts)))),
            f"the states, parents or cuts of {node.name!r} are not sound",
        )
        bounds = [each for each in (node.ends[0], *node.cuts, node.ends[1]) if each is not None]
        _require(bounds == sorted(bounds), f"the ends of {node.name!r} lie between its cuts")
        shape = tuple(map(size.__getitem__, node.parents))
        if not _KINDS[node.kind].is_factored:
            entries += math.prod(shape) * states
            _require(fits_table(shape, states) and entries <= limits.MAX_NET_ENTRIES, "the tables are too large")
        if node.kind == "full":
            _require(count == math.prod(shape), f"the table of {node.name!r} is not full")
            own = every(shape)
        else:
            own, patterns = patterns[: count * len(shape)].reshape(count, len(shape)), patterns[count * len(shape) :]
            _require(((own >= ANY) & (own < shape)).all(), f"a row of {node.name!r} names no state")
        marks = node.row_blended or ((node.blended,) * count if node.blended else ())
        _require(len(marks) in (0, count), f"the marks of {node.name!r} do not match its rows")
        written = _KINDS[node.kind](shape, own, rows[: count * states].reshape(count, states), ess[:count], marks)
        rows, ess = rows[count * states :], ess[count:]
        if written.rows_combine:
            is_single = ((own != ANY).sum(axis=1) <= 1).all() and len(set(map(bytes, own))) == count
            _require(is_single, f"the causes of {node.name!r} are not distinct")
            has_base = states > 1 and (own == ANY).all(axis=1).any()
            _require(has_base or node.kind != "logistic", f"the odds ratios of {node.name!r} have no base")
        elif node.kind == "table":
            _require(written.assignment.min() >= 0, f"the table of {node.name!r} lacks a row")
        if node.is_reversed is None:
            node.is_reversed = bool(node.cuts) and runs_against(node.states, node.cuts, node.descending)
        yield Node(distribution=written, **_own(node))


def _check_declarations(network: Network) -> None:
    try:
        _ = network.order
    except CycleError:
        raise ValueError("the links form a cycle") from None
    alphas = [network.alpha, *(each.alpha for each in network.proposals if each.alpha is not None)]
    _require(all(0 < each < 1 for each in alphas) and 0 <= network.tolerance <= 1, "alpha or tolerance is out of range")
    _require(all(each.rule in AUDIT_RULES for each in network.acceptances), "an `accept` names no rule")
    names = [name for members in network.groups.values() for name in members]
    names += [name for proposal in network.proposals for link in proposal.added + proposal.removed for name in link]
    names += [name for acceptance in network.acceptances for name in acceptance.nodes]
    ends = [end for each in network.prohibitions for end in (each.parent, each.child) if end is not None]
    names += [
        name for listed in (*network.tiers, ends, network.layout) for name in listed if name not in network.groups
    ]
    boxes = network.layout.values()
    _require(
        all(max(map(abs, box)) <= limits.MAX_COORDINATE and min(box[2:]) >= 0 for box in boxes), "a place is wrong"
    )
    for source in network.sources:
        if isinstance(source, DataSource):
            names += [binding.node for binding in source.columns]
            names += [node for node, _ in source.missing_in]
            names += [] if source.selected_by is None else [source.selected_by]
            names += [name for ignore in source.ignores for name in ignore.nodes]
    mentioned: list[object] = [acceptance.query for acceptance in network.acceptances]
    mentioned += [side for assertion in network.assertions for side in (assertion.left, assertion.right)]
    for block in network.query_sets:
        _require(len(block.weights) == len(block.queries) and min(block.weights, default=0) >= 0, "a weight is wrong")
        mentioned += block.queries
    queries = [query for query in mentioned if isinstance(query, Query)]
    _require(all(query.targets for query in queries), "a query asks about nothing")
    is_set = (set(query.intervened) <= dict(query.evidence).keys() for query in queries)
    _require(all(is_set), "a query sets a node that is not in its evidence")
    terms = [term for query in queries for term in query.targets + query.evidence]
    _require(network.nodes.keys() >= {*names, *(term.node for term in terms)}, "a declaration names no node")
    _require(all(0 <= (state or 0) < len(network[node].states) for node, state in terms), "a query names no state")
    tiered = [node for tier in network.tiers for node in {n for name in tier for n in network.groups.get(name, [name])}]
    _require(len(set(tiered)) == len(tiered) and network.tiers.count(()) <= 1, "a node is in two tiers")
    _require(all(network.allows(*link) for link in network.links), "a link is forbidden")
    for acceptance in network.acceptances:
        if acceptance.row is not None:
            _require(len(acceptance.nodes) == 1, "an accepted row has no node")
            shape = network[acceptance.nodes[0]].distribution.parent_shape
            pairs = zip(acceptance.row, shape, strict=True)
            _require(all(ANY <= state < states for state, states in pairs), "an accepted row names no state")
