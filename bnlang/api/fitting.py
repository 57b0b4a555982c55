"""`bnlang fit` and `bnlang revise`: the net that the cases make of this one."""

from collections.abc import Sequence
from dataclasses import replace

from bnlang.analysis import open_sources
from bnlang.analysis.blending import Ask, NewCases, blend_all
from bnlang.analysis.crossvalidation import read_once
from bnlang.analysis.fitting import fitted
from bnlang.analysis.revision import Revision
from bnlang.api.net import Net
from bnlang.api.storage import dumps
from bnlang.errors import BnlangError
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


def revise(net: Net, data: object, blend: bool, fade: float, new: Sequence[str]) -> Net:
    if not 0 < fade <= 1 or ((fade < 1 or new) and not blend):
        raise BnlangError("`fade` and `new` go with `blend`, and `fade` must be above 0 and at most 1")
    revision = Revision(net.file, dumps(net), read_once(net.data if data is None else data))
    if blend:
        revision.edit(blend_all(revision.analysis, fade, new, lambda line: None))
    else:
        revision.take()
    return Net(revision.analysis.compilation.network, net.path, data=net.data, text=revision.text)
