"""`bnlang fit`: which rows learn from which cases."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bnlang.analysis.blending import NewCases, Unseen
from bnlang.audit.acceptance import covering
from bnlang.audit.rules import disputed_table, drift, rule
from bnlang.audit.sampling import examined
from bnlang.errors import BnlangError
from bnlang.inference import TooWideError
from bnlang.learning.counts import Counts
from bnlang.learning.fit import fit
from bnlang.model import Network, Node
from bnlang.progress import Progress, silent
from bnlang.sources.cases import CaseSource
from bnlang.sources.estimation import with_tables
from bnlang.wording import listed

Say = Callable[[str], None]


def fitted(
    network: Network,
    sources: Sequence[CaseSource],
    answers: NewCases,
    *,
    has_prior: bool = True,
    say: Say = lambda note: None,
    progress: Progress = silent,
) -> Network:
    """The net's `table from` nodes must still be without numbers."""
    if not sources:
        raise BnlangError("there are no cases to fit the net to: give --data, or declare data in the net")
    sources = list(_as_judged(network, sources, say)) if has_prior else sources
    unseen = Unseen(answers, say)
    rows: dict[CaseSource, dict[str, np.ndarray]] = {}
    seen, overruled = [], []
    for name, node in network.nodes.items():
        used: set[str] = set()
        for source in sources:
            if node.table_from not in (None, source.name):
                continue
            if not (trusted := _trusted(network, node, source)).all():
                overruled.append(name)
            # Two sources with one fingerprint may be copies, or parts of one file that each ignores the rest.
            is_twin = source.cases.fingerprint in used and source.covers(name)
            used |= {source.cases.fingerprint} if source.covers(name) else set()
            marks = node.distribution.marks if has_prior else ((),) * len(trusted)
            for kind in dict.fromkeys(marks):
                if (own := trusted & [each == kind for each in marks]).any():
                    part = unseen(source, kind)
                    part = unseen.asked(source) if is_twin and part.cases.total else part
                    if part.cases.total:
                        rows.setdefault(part, {})[name] = own | rows.get(part, {}).get(name, False)
                    else:
                        seen.append(name)
    parts = [Counts(network, source, own) for source, own in rows.items()]
    informed = {name for part in parts for name in (*part.complete, *part.inferred)}
    for name in network.without_numbers:
        if name not in informed:
            raise BnlangError(f"`{name}` has no numbers, and no cases of `{network[name].table_from}` bear on it")
    too_large = [name for part in parts for name in part.too_large]
    try:
        result = fit(network, parts, has_prior, progress)
    except TooWideError:
        parts = [Counts(network, source, own, may_infer=False) for source, own in rows.items()]
        too_large = [name for part in parts for name in part.too_large]
        result = fit(network, parts, has_prior, progress)
    idle = [name for name in network.nodes if name not in informed and name not in seen and name not in overruled]
    blank = set(network.without_numbers)
    unnamed = [
        name
        for name in network.without_numbers
        if blank.issuperset(network.children[name]) and not any(source.covers(name) for source in sources)
    ]
    for names, note in (
        (unnamed, "with no column, and no numbers to say what its states mean, nothing is learned of"),
        (seen, "rows that already rest on these cases stay as they are, in"),
        (overruled, "rows whose dispute is accepted do not learn from that source, in"),
        (idle, "no case bears on"),
        (too_large, "inference is too wide, so only the cases that record the whole family count for"),
    ):
        if names:
            say(f"{note} {listed([f'`{name}`' for name in dict.fromkeys(names)])}")
    return result


def _as_judged(network: Network, sources: Sequence[CaseSource], say: Say) -> Iterator[CaseSource]:
    """With the design that the audit finds in them, so that selected cases do not bias the numbers."""
    numbered = with_tables(network, sources)
    for source in sources:
        judged, findings = examined(numbered, source, network.alpha / len(sources))
        for found in findings:
            if found.acceptance is None:
                outcome = "takes the average of both periods" if found.rule == drift.NAME else "allows for that"
                say(f"{found.message}; the fit {outcome}, and `check` says what to declare")
        yield judged.as_cases() or source


def _trusted(network: Network, node: Node, source: CaseSource) -> np.ndarray:
    """The rows for which the expert has not overruled this source."""
    patterns = node.distribution.patterns
    if node.table_from is not None or not network.acceptances:
        return np.ones(len(patterns), bool)
    blaming = [each for each in network.acceptances if rule(each.rule).blames_columns]
    named = (network.groups.get(each.group or "", each.nodes) for each in blaming if each.source in (None, source.name))
    if any(not set(columns).isdisjoint(node.family) for columns in named):
        return np.zeros(len(patterns), bool)
    accepted = (covering(network, source.name, disputed_table.NAME, [node.name], row) for row in patterns.tolist())
    return np.array([index is None for index in accepted])
