"""Fits a net to what another tool's format can hold, and says what that changes."""

import itertools
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bnlang.errors import BnlangError
from bnlang.formats.builder import UNNAMED, alias_line
from bnlang.formats.family import tidy
from bnlang.formats.notes import Notes
from bnlang.formats.positions import in_layers, parents_first
from bnlang.limits import MAX_EXPORTED_ENTRIES
from bnlang.model import ANY, Floats, Network, Node
from bnlang.model.layout import centres
from bnlang.model.scales import just_above
from bnlang.model.tables import fits_table
from bnlang.wording import numeral

_SIGNS = {"<=": "le", ">=": "ge", "<": "lt", ">": "gt", "+": "plus", "%": "pct", "-": "minus"}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffd\ufffe\uffff]")


def identifier(name: str, keywords: Collection[str] = ()) -> str:
    """A letter, then ASCII letters, digits and underscores: `lt_5` for `<5`."""
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        worded = re.sub(r"[<>]=?|[+%]|^-", lambda sign: f" {_SIGNS[sign[0]]} ", name)
        unaccented = "".join(each for each in unicodedata.normalize("NFKD", worded) if not unicodedata.combining(each))
        word = "_".join(re.findall("[A-Za-z0-9]+", unaccented))
        name = word if word[:1].isalpha() else f"x{word}"
    return f"{name}_" if name in keywords else name


def original_states(identifiers: Iterable[str], titles: Iterable[str], target: "Target") -> tuple[str, ...]:
    """The titles, if the identifiers are what an export makes of them and data could not match both: `x0` for `0`."""
    names = tuple(map(tidy, titles))
    is_lost = any(
        not re.fullmatch(r"[A-Za-z][\w ]*", name, re.ASCII) or len(name) > (target.longest or 1e9) for name in names
    )
    is_export = all(names) and rename(names, target.state, target.longest) == list(identifiers)
    return names if is_lost and is_export and len(set(names)) == len(names) else ()


def printable(text: str) -> str:
    """Without control characters, which XML forbids, and without white space at the ends, which it loses."""
    return _UNPRINTABLE.sub(" ", text).strip()


def any_text(name: str) -> str:
    return printable(name) or "x"


@dataclass(frozen=True)
class Target:
    """What a format holds. `node` and `state` turn a name into one that it allows."""

    name: str
    node: Callable[[str], str]
    state: Callable[[str], str]
    longest: int | None = None
    docs: bool = False
    cuts: bool = False
    ess: bool = False
    aliases: bool = False  # whether a changed name is kept in the node's comment
    groups: bool = False
    keeps_noisy_max: Callable[[Node], bool] = lambda node: False


@dataclass(frozen=True)
class ExportedNode:
    original: Node
    name: str
    states: list[str]
    parents: list[str]
    parent_states: list[list[str]]
    doc: str
    position: tuple[int, int]

    @property
    def title(self) -> str:
        return printable(self.original.title or self.original.name)

    @property
    def bounds(self) -> list[float]:
        """Of the intervals, rising. An interval that is a single point has two equal bounds."""
        low, high = self.original.ends
        bounds = [-math.inf if low is None else low]
        for cut in self.original.cuts:
            bounds.append(bounds[-1] if cut == just_above(bounds[-1]) else cut)
        return [*bounds, math.inf if high is None else high]

    @property
    def dense(self) -> Floats:
        return self.original.distribution.dense

    @property
    def experience(self) -> Floats | None:
        """The ess of each configuration of the parents, if any is finite."""
        table = self.original.distribution
        if table.rows_combine or np.isinf(table.ess).all():
            return None
        return np.asarray(table.ess[table.assignment])


@dataclass(frozen=True)
class Exported:
    identifier: str
    title: str
    doc: str
    nodes: list[ExportedNode]  # parents first, which GeNIe and Netica need
    notes: list[str]


def export(network: Network, target: Target) -> Exported:
    _check_size(network, target)
    order = parents_first(network)
    names = dict(zip(network.nodes, rename(network.nodes, target.node, target.longest), strict=True))
    states = {name: rename(node.states, target.state, target.longest) for name, node in network.nodes.items()}
    positions = centres(network.nodes, network.layout, network.groups) or in_layers(network)
    nodes = [
        ExportedNode(
            node,
            names[node.name],
            states[node.name],
            [names[parent] for parent in node.parents],
            [states[parent] for parent in node.parents],
            _doc(node, names[node.name], target),
            (round(positions[node.name][0]), round(positions[node.name][1])),
        )
        for node in order
    ]
    word = target.node(network.name)[: target.longest] if network.name else UNNAMED
    notes = [*_renamings(nodes), *_losses(network, target)]
    if network.name and word != network.name and not target.docs:
        notes.insert(0, f"the net `{network.name}` is written as `{word}`")
    return Exported(word, printable(network.name), printable(network.doc), nodes, notes)


def _doc(node: Node, name: str, target: Target) -> str:
    alias = printable(node.name).replace("\n", " ")
    has_alias = target.aliases and alias and name != node.name
    return "\n".join(filter(None, (printable(node.doc), alias_line(name, alias) if has_alias else "")))


def listed_rows(dense: Floats, separator: str) -> Iterator[str]:
    return (separator.join(map(numeral, row.tolist())) for row in dense.reshape(-1, dense.shape[-1]))


def nested(items: Iterable[str], shape: tuple[int, ...], separator: str) -> str:
    """The items in brackets, one level for each axis of `shape`."""
    groups = list(items)
    for size in reversed(shape):
        groups = [f"({separator.join(groups[start : start + size])})" for start in range(0, len(groups), size)]
    return groups[0]


def _check_size(network: Network, target: Target) -> None:
    entries = 0
    for node in network.nodes.values():
        if not target.keeps_noisy_max(node):
            entries += math.prod(network.shape(node.family))
            if not fits_table(network.shape(node.parents), len(node.states)) or entries > MAX_EXPORTED_ENTRIES:
                raise BnlangError(
                    f"{target.name} needs a full table for `{node.name}`, which takes the net past the limit of "
                    f"{MAX_EXPORTED_ENTRIES:,} entries for another tool's format"
                )


def rename(names: Iterable[str], allowed: Callable[[str], str], longest: int | None) -> list[str]:
    """Names that are allowed stay. The others get a number if they would collide."""
    wanted = {name: allowed(name)[:longest] for name in names}
    taken = {name for name, word in wanted.items() if name == word}
    counters: dict[str, Iterator[int]] = {}
    for name, stem in wanted.items():
        if name != stem:
            while wanted[name] in taken:
                suffix = f"_{next(counters.setdefault(stem, itertools.count(2)))}"
                wanted[name] = stem[: longest and longest - len(suffix)] + suffix
            taken.add(wanted[name])
    return list(wanted.values())


def _renamings(nodes: list[ExportedNode]) -> Iterator[str]:
    """Each in full, since data that use the old names will need them."""
    for node in nodes:
        if node.name != node.original.name:
            yield f"the node `{node.original.name}` is written as `{node.name}`"
        pairs = zip(node.original.states, node.states, strict=True)
        if changed := [f"`{old}` as `{new}`" for old, new in pairs if old != new]:
            yield f"states of `{node.original.name}` are renamed: {', '.join(changed)}"


def _losses(network: Network, target: Target) -> list[str]:
    notes, lacks = Notes(), f"{target.name} does not keep"
    for name, node in network.nodes.items():
        table = node.distribution
        is_noisy, has_ess = table.rows_combine, np.isfinite(table.ess)
        if is_noisy and not target.keeps_noisy_max(node):
            notes.add(f"{table.keyword.replace('-or', '-max')} nodes are written as full tables", name)
        if has_ess.any() and (is_noisy or not target.ess):
            notes.add(f"{lacks} the ess of", name)
        elif (table.patterns[has_ess] == ANY).any():
            notes.add("the ess of a `*` or `else` row is repeated for each row that it covers", name)
        if node.table_from is not None:
            notes.add("`table from` is written as the numbers that the cases give", name)
        if node.cuts and not target.cuts:
            notes.add(f"{lacks} the cuts of", name)
        if (node.doc or node.title) and not target.docs:
            notes.add(f"{lacks} the documentation of", name)
        if any(table.blended):
            notes.add(f"{lacks} the record of the cases blended into", name)
    plain = Network({})
    declared = {
        "documentation": network.doc and not target.docs,
        "alpha": network.alpha != plain.alpha,
        "tolerance": network.tolerance != plain.tolerance,
        "sources": network.sources,
        "groups": network.groups and not target.groups,
        "layout": network.layout and not target.docs,
        "tiers": network.tiers,
        "forbidden links": network.prohibitions,
        "queries": network.query_sets,
        "assertions": network.assertions,
        "proposals": network.proposals,
        "accepted findings": network.acceptances,
    }
    if lost := [what for what, present in declared.items() if present]:
        notes.add(f"{lacks} the net's {', '.join(lost)}")
    return notes.lines()
