"""A net and its sources without an audit, for questions that need them whole. Any error raises BnlangError."""

from pathlib import Path

from bnlang import formats
from bnlang.analysis.sources import open_source, with_data
from bnlang.model import Network
from bnlang.progress import Progress, silent
from bnlang.sources.source import Source


def load(path: Path, data: object = None, progress: Progress = silent) -> tuple[Network, list[Source]]:
    """A saved net of any format. `data` is a path or a frame that replaces or supplies its data."""
    return open_sources(formats.read(path), path, data, progress)


def open_sources(
    network: Network, path: Path, data: object = None, progress: Progress = silent
) -> tuple[Network, list[Source]]:
    """Like `load`, for a net that is already read. Its sources are relative to the file at `path`."""
    network, frames = with_data(network, path, data)
    sources = []
    for declared in network.sources:
        opened = open_source(declared, network, path.parent, progress, frames.get(declared.name))
        if opened.cases:
            from bnlang.data.problems import refuse_errors

            refuse_errors(opened.cases.problems, opened.cases.path)
        sources.append(opened.source)
    return network, sources
