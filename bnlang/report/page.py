"""The report: everything that its page shows, gathered from one analysis."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath

from bnlang.analysis import Analysis
from bnlang.analysis.messages import messages
from bnlang.audit.finding import Finding
from bnlang.audit.rules import rule
from bnlang.diagnostics import FAILING, Diagnostic
from bnlang.errors import BnlangError
from bnlang.model import Place, Query
from bnlang.progress import Progress, silent
from bnlang.report import plots
from bnlang.report.calibration import Calibration, calibrate, queried_states
from bnlang.report.evidence import FEW_CASES, behind, largest_move, rare_rows
from bnlang.report.figures import inline
from bnlang.report.graph import SMALLEST_SCALE, Marks, Picture
from bnlang.report.queries import answer_blocks
from bnlang.report.templating import render
from bnlang.scoring.advice import Advice, advise
from bnlang.scoring.validation import Validation, validate
from bnlang.sources.cases import CaseSource
from bnlang.sources.provenance import OVERLAPS, overlap

MOST_PLOTTED = 50  # findings
BUDGET = 1000  # new cases that the advice spends


@dataclass(frozen=True)
class Item:
    """A finding as the page shows it."""

    found: Diagnostic | Finding
    place: Place | None  # None for the compiler's messages
    source: str = ""
    line: int | None = None
    excerpt: str = ""  # of that line
    plots: Sequence[str] = ()
    move: tuple[Query, float, float] | None = None


def is_dispute(found: Diagnostic | Finding) -> bool:
    """By its rule, whatever severity the settings give it. A query that another finding explains is none."""
    return rule(found.rule).role == "dispute" and "explained_by" not in found.evidence


def is_untested(found: Diagnostic | Finding) -> bool:
    return rule(found.rule).role == "untested" or found.rule == "unbound-node"


def report(analysis: Analysis, progress: Progress = silent, folds: int | None = None, data: object = None) -> str:
    """`data` is what the analysis was given, which the `folds` read again."""
    network, audit = analysis.network, analysis.audit
    assert audit is not None, "a report needs an audit"
    unread = (each.message for each in analysis.diagnostics if each.severity == "error")
    network.require_numbers(*islice(unread, 1))
    sources = {source.name: source for source in analysis.sources}
    cases = {name: own for name, source in sources.items() if (own := source.as_cases())}
    progress("answering the queries", 0)
    blocks = answer_blocks(analysis)
    answers: dict[Place, list[plots.Panel]] = {place: block.panels[place] for block in blocks for place in block.panels}

    def illustrated(item: Item, finding: Finding | None, rank: int) -> Item:
        if not (finding and is_dispute(finding) and rank < MOST_PLOTTED):
            return item
        progress("plotting the findings", rank / MOST_PLOTTED)
        try:
            panels = answers.get(finding.place) or behind(finding, network, sources[finding.source])
        except BnlangError:  # too wide to compute; the finding's own figures remain
            return item
        return replace(item, plots=list(plots.comparisons(panels)), move=largest_move(finding, network))

    problems: list[Item] = []
    untested: list[Item] = []
    remarks: list[Item] = []
    for message in messages(analysis):
        found, finding = message.diagnostic, analysis.finding_of(message.diagnostic)
        line = None if message.is_converted or not message.excerpt else message.location.line
        place, source = (finding.place, finding.source) if finding else (None, "")
        item = Item(found, place, source, line, "".join(message.excerpt or ()).strip())
        if found.severity in FAILING or is_dispute(found):
            problems.append(illustrated(item, finding, len(problems)))
        elif "explained_by" not in found.evidence:
            (untested if is_untested(found) else remarks).append(item)

    shown = {id(finding) for finding in analysis.findings.values()}
    ignored = [found for found in audit.findings if id(found) not in shown]  # by the settings
    untested += [Item(found, found.place, found.source) for found in ignored if is_untested(found)]
    overlaps = {name: overlap(network, source, network.nodes) for name, source in sources.items()}
    return render(
        "report.html",
        overlaps={name: OVERLAPS[found] for name, found in overlaps.items() if found in OVERLAPS},
        network=network,
        file=analysis.path.name,
        fingerprint=hashlib.sha256(analysis.compilation.text.encode()).hexdigest()[:12],
        sources=sources,
        files={source.name: PurePath(source.path).name for source in network.sources},
        cases={name: source.cases for name, source in cases.items()},
        problems=problems,
        disputes=[item for item in problems if is_dispute(item.found)],
        hidden=[found for found in ignored if found.severity in FAILING],
        graph=_graphs(analysis, Marks.of(item.found for item in problems)),
        blocks=[
            (block, list(plots.comparisons([panel for panels in block.panels.values() for panel in panels])))
            for block in blocks
        ],
        calibrations=_calibrations(analysis, cases, progress),
        validations=_validations(analysis, cases, progress, folds, data),
        accepted=[
            illustrated(Item(found, found.place, found.source), found, rank)
            for rank, found in enumerate(audit.accepted)
        ],
        untested=untested,
        remarks=remarks,
        advice=_advice(analysis, cases),
        rare={name: rare_rows(network, source) for name, source in cases.items()},
        few=FEW_CASES,
        budget=BUDGET,
    )


def _graphs(analysis: Analysis, marks: Marks) -> dict[str, str]:
    """The whole net as a `picture`. If a page cannot hold that, as a `poster`, with the `part` that is disputed."""
    network = analysis.network
    pictures = {}
    with suppress(BnlangError):  # too large to draw at all
        whole = Picture(network, marks)
        pictures["picture" if whole.scale >= SMALLEST_SCALE else "poster"] = whole
    if "picture" not in pictures and (near := marks.surroundings(network)):
        with suppress(BnlangError):
            pictures["part"] = Picture(network, marks, near)
    return {kind: inline(picture.draw(numbered=True)) for kind, picture in pictures.items()}


def _calibrations(
    analysis: Analysis, cases: dict[str, CaseSource], progress: Progress
) -> list[tuple[str, str, Calibration | str, str]]:
    """The node, the source, the calibration or why there is none, and the plot."""
    network, found = analysis.network, list[tuple[str, str, Calibration | str, str]]()
    targets = queried_states(network)
    for number, (node, states) in enumerate(targets.items()):
        progress("calibrating", number / len(targets))
        for name, source in cases.items():
            try:
                result = calibrate(network, source, node, states)
            except BnlangError as error:
                found.append((node, name, error.message, ""))
            else:
                found.append((node, name, result, plots.calibration(result)))
    return found


def _validations(
    analysis: Analysis, cases: dict[str, CaseSource], progress: Progress, folds: int | None, data: object
) -> list[Validation]:
    """Of the queries' targets. Errors leave stand-ins in the net, whose predictions would be nobody's."""
    found = []
    for node in () if analysis.compilation.errors else queried_states(analysis.network):
        for source in cases.values():
            with suppress(BnlangError):  # not recorded, or too wide
                found.append(validate(analysis.network, source, node, progress=progress))
    if folds is None:
        return found
    if not found:
        raise BnlangError("folds need a net without errors, and a query about a node that the cases record")
    from bnlang.analysis.crossvalidation import cross_validate

    path, text = analysis.path, analysis.compilation.text
    targets = {name: [each.node for each in found if each.source == name] for name in cases}
    return [
        each
        for name, nodes in targets.items()
        for each in (cross_validate(path, text, data, name, nodes, None, folds, progress) if nodes else ())
    ]


def _advice(analysis: Analysis, cases: dict[str, CaseSource]) -> dict[str, Advice | str]:
    """For each file of cases, or for none: the advice, or why there is none."""
    advice: dict[str, Advice | str] = {}
    for name in (cases or [""]) if analysis.network.query_sets else ():
        try:
            advice[name] = advise(analysis.network, cases.get(name), BUDGET)
        except BnlangError as error:
            advice[name] = error.message
    return advice
