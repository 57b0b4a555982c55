"""`bnlang fit`."""

from collections.abc import Sequence
from dataclasses import replace

from bnlang.analysis import open_sources
from bnlang.analysis.blending import Ask, NewCases
from bnlang.analysis.fitting import fitted
from bnlang.api.net import Net
from bnlang.progress import Progress


def fit(
    net: Net, data: object, has_prior: bool, new: Sequence[str], progress: Progress, ask: Ask | None = None
) -> tuple[Net, list[str], int]:
    """The fitted net, the notes, and the number of cases. It names the same sources as the given one."""
    network, sources = open_sources(net.network, net.file, net.data if data is None else data, progress)
    counted, notes = [cases for source in sources if (cases := source.as_cases())], list[str]()
    answers = NewCases(new, counted, ask, by_lines=True)
    result = fitted(network, counted, answers, has_prior=has_prior, say=notes.append, progress=progress)
    return Net(replace(result, sources=net.network.sources), net.path), notes, sum(each.size for each in counted)
