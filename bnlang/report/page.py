"""The report: everything that its page shows, gathered from one analysis."""

import hashlib
import math
from contextlib import suppress
from itertools import islice
from pathlib import PurePath

from bnlang.analysis import Analysis
from bnlang.analysis.coverage import REASONS
from bnlang.analysis.marks import written_links
from bnlang.audit.movement import moves
from bnlang.audit.rules import rule
from bnlang.errors import BnlangError
from bnlang.model import DataSource
from bnlang.progress import Progress, silent
from bnlang.report import plots
from bnlang.report.calibration import Calibration, calibrate, queried_states
from bnlang.report.evidence import FEW_CASES, behind, moved_questions, rare_rows
from bnlang.report.figures import inline
from bnlang.report.graph import SMALLEST_SCALE, Marks, Picture
from bnlang.report.items import Items
from bnlang.report.queries import AnswerBlock, answer_blocks
from bnlang.report.templating import render
from bnlang.report.unread import unread
from bnlang.scoring.advice import Advice, advise
from bnlang.scoring.answers import AGREEMENT
from bnlang.scoring.expansion import declared, weights_of
from bnlang.scoring.validation import Validation, validate
from bnlang.sources.cases import CaseSource
from bnlang.sources.provenance import OVERLAPS, overlap

MOST_PLOTTED = 50  # findings
BUDGET = 1000  # new cases that the advice spends


def report(analysis: Analysis, progress: Progress = silent, folds: int | None = None, data: object = None) -> str:
    """`data` is what the analysis was given, which the `folds` read again."""
    network, items = analysis.network, Items(analysis)
    network.require_numbers(*islice((each.message for each in analysis.diagnostics if each.severity == "error"), 1))
    sources = {source.name: source for source in analysis.sources}
    cases = {name: own for name, source in sources.items() if (own := source.as_cases())}
    progress("answering the queries", 0)
    asked = declared(network)
    weights = weights_of(asked)
    for item in items:
        if item.finding and (item.finding.repair or item.finding.misread):
            item.moved = moves(network, item.finding, weights)
    blocks = answer_blocks(analysis, items)
    _illustrate(analysis, items, blocks, progress)
    overlaps = {name: overlap(network, source, network.nodes) for name, source in sources.items()}
    files = [each for each in network.sources if isinstance(each, DataSource) and each.name in cases]
    least = (node.distribution.ess.min(initial=math.inf) for node in network.nodes.values() if node.table_from is None)
    return render(
        "report.html",
        overlaps={name: OVERLAPS[found] for name, found in overlaps.items() if found in OVERLAPS},
        network=network,
        file=analysis.path.name,
        fingerprint=hashlib.sha256(analysis.compilation.text.encode()).hexdigest()[:12],
        sources=sources,
        files={source.name: PurePath(source.path).name for source in network.sources},
        cases=cases,
        coverage=analysis.coverage,
        links=written_links(analysis),
        reasons=REASONS,
        unread={each.name: found for each in files if (found := unread(network, each, cases[each.name]))},
        **{name: getattr(items, name) for name in ("problems", "accepted", "hidden", "untested", "remarks")},
        disputes=[item for item in items.problems if item.is_dispute],
        questions={item: moved_questions(item.moved, asked) for item in items},
        graph=_graphs(analysis, items),
        blocks=blocks,
        agreement=max(AGREEMENT, network.tolerance),
        calibrations=_calibrations(analysis, cases, progress),
        curves=plots.CURVES,
        validations=_validations(analysis, cases, progress, folds, data),
        advice=_advice(analysis, cases),
        rare={name: rare_rows(network, source) for name, source in cases.items()},
        least_ess=min((ess for ess in least if ess < math.inf), default=None),
        few=FEW_CASES,
        budget=BUDGET,
    )


def _illustrate(analysis: Analysis, items: Items, blocks: list[AnswerBlock], progress: Progress) -> None:
    sources = {source.name: source for source in analysis.sources}
    answers = {place: panels for block in blocks for place, panels in block.panels.items()}
    for rank, item in (*enumerate(items.problems[:MOST_PLOTTED]), *enumerate(items.accepted[:MOST_PLOTTED])):
        if item.finding and (item.is_dispute or rule(item.found.rule).plotted(item.finding)):
            progress("plotting the findings", rank / MOST_PLOTTED)
            with suppress(BnlangError):  # too wide to compute; the finding's own figures remain
                own = answers.get(item.finding.place)
                item.panels = own or behind(item.finding, analysis.network, sources[item.source])


def _graphs(analysis: Analysis, items: Items) -> dict[str, tuple[str, float]]:
    """The whole net as a `picture`. If a page cannot hold that, as a `poster`, with the `part` that is disputed.

    Each comes with its width.
    """
    network = analysis.network
    marks = Marks.of(analysis, {id(item.finding): (item.number, f"#{item.anchor}") for item in items})
    pictures = {}
    with suppress(BnlangError):  # too large to draw at all
        whole = Picture(network, marks)
        pictures["picture" if whole.scale >= SMALLEST_SCALE else "poster"] = whole
    if "picture" not in pictures and (near := marks.surroundings(network)):
        with suppress(BnlangError):
            pictures["part"] = Picture(network, marks, near)
    return {kind: (inline(picture.draw()), picture.width) for kind, picture in pictures.items()}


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
