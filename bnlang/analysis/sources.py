"""Opening the sources that a net names, and keeping them open from one edit to the next."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from bnlang import formats
from bnlang.errors import BnlangError
from bnlang.limits import MAX_FOLDER_ENTRIES
from bnlang.model import DataSource, Network, Opinion
from bnlang.progress import Progress, silent
from bnlang.sources.source import Source

if TYPE_CHECKING:
    from bnlang.data import Cases
    from bnlang.sources.cases import CaseSource

Part = Callable[["CaseSource"], "CaseSource"]  # keeps some of a source's cases, such as those outside a fold


@dataclass(frozen=True)
class Opened:
    key: Hashable  # all that the source depends on
    source: Source
    cases: "Cases | None" = None  # None for an opinion
    unselected: "CaseSource | None" = None  # before `selected by` weighs its cases by the net's numbers


def with_data(network: Network, net: Path, data: object) -> tuple[Network, dict[str, object]]:
    """The net with `data` in place of its only data source's path, or as a new source; and any frame, by source.

    `data` is a path, relative to the working folder, or a data frame.
    """
    if data is None:
        return network, {}
    declared = [source for source in network.sources if isinstance(source, DataSource)]
    if len(declared) > 1:
        names = ", ".join(f"`{source.name}`" for source in declared)
        raise BnlangError(f"the given data could replace any of several sources: {names}", path=net)
    file = Path(data) if isinstance(data, str | PathLike) else None
    if file and not file.exists():
        raise BnlangError("no such file", path=file)
    path, name = (str(file.absolute()), file.absolute().name) if file else ("", "data")
    if declared:
        given = replace(declared[0], path=path)
        sources = tuple(given if source is declared[0] else source for source in network.sources)
    else:
        name = next((node.table_from for node in network.nodes.values() if node.table_from is not None), name)
        while any(source.name == name for source in network.sources):
            name += "'"
        given = DataSource(name, path)
        sources = (*network.sources, given)
    return replace(network, sources=sources), {} if file else {given.name: data}


def open_source(
    declared: DataSource | Opinion,
    network: Network,
    folder: Path,
    progress: Progress,
    frame: object = None,
    known: Mapping[Hashable, Opened] | None = None,
    part: Part | None = None,
) -> Opened:
    """Read a source, unless one of those known is still current. Raises BnlangError."""
    path = folder / declared.path
    if isinstance(declared, Opinion):
        from bnlang.sources.opinion.source import OpinionSource

        key: Hashable = (declared, stamp(path))
        return (known or {}).get(key) or Opened(key, OpinionSource(declared.name, read_numbered(path)))

    from bnlang.data import binding_key, open_cases

    # A frame may have been changed in place, so it is never taken for the same again.
    key = (binding_key(declared, network), declared.name, stamp(path)) if frame is None else object()
    if (opened := (known or {}).get(key)) is None:
        cases = open_cases(declared, network, folder, frame=frame, progress=progress)
        from bnlang.sources.sampling import sampled

        source = sampled(declared, cases, progress)
        source = part(source) if part else source
        opened = Opened(key, source, cases, source)
    if opened.unselected and declared.selected_by is not None:
        from bnlang.sources.selection import selected

        return replace(opened, source=selected(opened.unselected, network, declared.selected_by))
    return opened


def load(path: Path, data: object = None, progress: Progress = silent) -> tuple[Network, list[Source]]:
    """A saved net of any format. `data` is a path or a frame that replaces or supplies its data."""
    network, sources = open_sources(formats.read(path), path, data, progress)
    return numbered(network, path, sources=sources), sources


def read_numbered(path: Path) -> Network:
    """A saved net that can answer. Of its sources, only those that its tables come from are read."""
    return numbered(formats.read(path), path)


def numbered(network: Network, path: Path, data: object = None, sources: Sequence[Source] = ()) -> Network:
    """The net with the numbers of each `table from`, or a BnlangError. `sources` are those that are already open."""
    if not network.without_numbers:
        return network
    from bnlang.sources.estimation import with_tables

    wanted = {network[name].table_from for name in network.without_numbers} - {source.name for source in sources}
    given, frames = with_data(network, path, data)
    for declared in given.sources:
        if declared.name in wanted:
            try:
                sources = [*sources, _open_sound(declared, network, path, silent, frames.get(declared.name))]
            except BnlangError as error:
                with_tables(network, sources).require_numbers(str(error))
    return with_tables(network, sources).require_numbers()


def open_sources(
    network: Network, path: Path, data: object = None, progress: Progress = silent
) -> tuple[Network, list[Source]]:
    """The sources of a net, relative to the file at `path`. Its `table from` nodes are left as they are."""
    network, frames = with_data(network, path, data)
    return network, [_open_sound(each, network, path, progress, frames.get(each.name)) for each in network.sources]


def _open_sound(
    declared: DataSource | Opinion, network: Network, path: Path, progress: Progress, frame: object
) -> Source:
    opened = open_source(declared, network, path.parent, progress, frame)
    if opened.cases:
        from bnlang.data.problems import refuse_errors

        refuse_errors(opened.cases.problems, opened.cases.path)
    return opened.source


def stamp(path: Path) -> Hashable:
    """Changes when the file does, or any file in the folder. None if there is nothing to read."""
    try:
        files = sorted(islice(path.rglob("*"), MAX_FOLDER_ENTRIES + 1)) if path.is_dir() else [path]
        states = ((file.name, file.stat()) for file in files)
        return tuple(
            (name, state.st_ino, state.st_mtime_ns, state.st_ctime_ns, state.st_size) for name, state in states
        )
    except (OSError, ValueError):
        return None
