"""The way in: a `data` block and a net to their cases."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from bnlang.data.batch import join
from bnlang.data.cases import Cases
from bnlang.data.coding import Coder
from bnlang.data.columns import Header
from bnlang.data.kinds import open_file
from bnlang.data.problems import Problem, refuse_errors, show
from bnlang.data.profile import Vocabulary
from bnlang.data.spelling import fold, squeeze
from bnlang.data.table import TextTable
from bnlang.diagnostics import Severity
from bnlang.errors import BnlangError, located
from bnlang.limits import MAX_COLUMNS
from bnlang.model import DataSource, Ignore, Ints, Network, Node
from bnlang.model.names import spell
from bnlang.progress import Progress, silent
from bnlang.wording import listed

TICKS = frozenset(("yes", "y", "true", "1", "present", "x"))
LEAST_TICKS = 10  # with fewer cases, or gaps, a column may show one state by chance


def open_cases(
    source: DataSource, network: Network, folder: Path, *, frame: object = None, progress: Progress = silent
) -> Cases:
    """Read the source's file, which is relative to `folder`, or else the frame that stands in for it."""
    table = open_table(source, network.nodes, folder, frame)
    with located(table.path):
        cases = _read(table, source, network, progress, search=not source.is_random)
        coder = cases.coder
        if not cases.total:
            raise BnlangError("there are no cases, only a header" if source.weight is None else "there are no cases")
        problems = coder.problems()
        if frame is not None:
            from bnlang.data.lost_states import lost_states

            def occurs(node: str, code: int) -> bool:
                return bool(cases.missing[node]) if code == cases.sizes[node] else cases.where({node: code}) is not None

            problems = (*lost_states(coder, source, network, occurs), *problems)
        cases.problems = (*problems, *_ticked(cases, source, network, {problem.node for problem in problems}))
        if min(cases.missing.values()) == cases.total and all(found.severity != "error" for found in cases.problems):
            raise BnlangError("every cell of every node's column is missing")
    return cases


def _read(table: TextTable, source: DataSource, network: Network, progress: Progress, *, search: bool) -> Cases:
    coder = Coder(table, source, network)
    side = coder.follow_design(search=search)
    is_searching = bool(side.followed - set(side.declared.values()))
    try:
        return Cases(coder, coder.scan, progress)
    except BnlangError:
        if not is_searching:
            raise
    return _read(table, source, network, progress, search=False)  # the fault may lie in a column that nothing needs


def binding_key(source: DataSource, network: Network) -> Hashable:
    """All that the cases depend on, beside the file's content."""
    return replace(source, doc=""), tuple(node.domain for node in network.nodes.values())


def frame_codes(network: Network, frame: object, without: str | None = None) -> tuple[int, dict[str, Ints]]:
    """The number of rows, and the codes of each node that has a column. A value that matches no state is an error.

    The net's `missing` markers apply, and its `column` lines wherever the frame has that column. The column of the node
    `without` is not read.
    """
    from bnlang.data.lost_states import lost_states

    table = open_table(DataSource("frame", ""), {}, Path(), frame)
    source = borrowed_source(network.sources, table, () if without is None else (Ignore((without,)),))
    coder = Coder(table, source, network)
    batches = list(coder.scan(silent))
    columns = dict(join(batches).columns) if batches else {}
    lost = lost_states(coder, source, network, lambda node, code: code in columns.get(node, ()))
    problems = (*lost, *coder.problems())
    refuse_errors(problems)
    warn_of_near_misses(problems)
    return sum(map(len, batches)), columns


def borrowed_source(sources: Iterable[object], table: TextTable, ignores: Iterable[Ignore]) -> DataSource:
    """For new cases: the markers of these sources, and their `column` lines wherever the table has that column."""
    header = Header(table.header)
    declared = [source for source in sources if isinstance(source, DataSource)]
    bindings = {each.node: each for source in reversed(declared) for each in source.columns if header.find(each.column)}
    return DataSource(
        "cases",
        "",
        missing=tuple(marker for each in declared for marker in each.missing),
        missing_in=tuple(marker for each in declared for marker in each.missing_in),
        columns=tuple(bindings.values()),
        ignores=tuple(each for each in ignores if all(c in bindings or header.find(c) for c, _ in each.conditions)),
    )


def warn_of_near_misses(problems: Iterable[Problem]) -> None:
    """Of each unused column whose name is close to that of a node without one."""
    for found in (found for each in problems if each.rule == "unbound-node" for found in each.evidence["nodes"]):
        if found["nearest"]:
            unused = f"column {show(found['nearest'])} matches no node and is not used"
            warnings.warn(f"{unused}: is it `{spell(found['node'])}`?", stacklevel=4)


def open_table(source: DataSource, nodes: Mapping[str, Node], folder: Path, frame: object = None) -> TextTable:
    if frame is not None:
        from bnlang.data.frames import Frame

        return Frame(frame)
    path = folder / source.path
    try:
        if not path.is_file() and not path.is_dir():
            raise BnlangError("not a regular file or a folder" if path.exists() else "no such file", path=path)
    except OSError as error:
        raise BnlangError(f"cannot be read: {error.strerror}", path=path) from error
    with located(path):
        table = open_file(path, source, _vocabulary(source, nodes))
        if not table.header:
            raise BnlangError("there are no columns")
        if len(table.header) > MAX_COLUMNS:
            raise BnlangError(f"more columns than the limit of {MAX_COLUMNS:,}")
    return table


def _vocabulary(source: DataSource, nodes: Mapping[str, Node]) -> Vocabulary:
    given = {binding.node: binding.column for binding in source.columns}
    texts = {name: [*node.states, *source.missing] for name, node in nodes.items()}
    for binding in source.columns:
        texts.setdefault(binding.node, []).extend(text for text, _ in binding.values)
    for name, text in source.missing_in:
        texts.setdefault(name, []).append(text)
    columns = {squeeze(given.get(name, name)): set(map(fold, own)) - {""} for name, own in texts.items()}
    names = {*columns, *map(squeeze, [*nodes, *filter(None, [source.weight]), *source.design_columns.values()])}
    return Vocabulary(names, set(map(fold, filter(None, source.missing))).union(*columns.values()), columns)


def _ticked(cases: Cases, source: DataSource, network: Network, doubtful: set[str | None]) -> Iterator[Problem]:
    """People tick a column for yes and leave it empty for no."""
    passed = doubtful | {node for ignore in source.ignores for node in ignore.nodes}
    unseen = [
        (node, state)
        for node, missing in cases.missing.items()
        if 0 < missing < cases.total and len(network[node].states) == 2 and node not in passed
        for code, state in enumerate(network[node].states)
        if cases.where({node: code}) is None
    ]
    declared = {node for node, _ in unseen if "" in (*source.missing, *dict(source.values_of(node)))}
    ticked = {
        node
        for node, state in unseen
        if LEAST_TICKS <= cases.missing[node] <= cases.total - LEAST_TICKS
        and any(fold(other) in TICKS for other in network[node].states if other != state)
    }
    for is_ticked in (True, False):
        if found := [(node, state) for node, state in unseen if node not in declared and (node in ticked) == is_ticked]:
            node, state = found[0]
            named = listed((f"`{spell(node)} = {spell(state)}`" for node, state in found), word="or")
            message = f"no case has {named}, and empty cells count as not recorded"
            advice = f'if an empty cell means that state, say so: column {spell(node)} {{ {spell(state)}: "" }}'
            advice += f'; if it does not: missing "" in {spell(node)}'
            evidence = {"source": source.name, "nodes": [{"node": node, "state": state} for node, state in found]}
            severity: Severity = "error" if is_ticked else "info"
            yield Problem("one-value", severity, message, node, cases.columns[node], None, evidence, advice)
