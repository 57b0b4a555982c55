"""A `Net`'s calls, which hand their work to the modules beside this. Only numpy is imported until one needs more."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from bnlang.api.evidence import check_costs, find_node, likelihoods, read_evidence, read_states, several
from bnlang.errors import BnlangError
from bnlang.files import protect
from bnlang.inference import Engine
from bnlang.model import Floats, Link, Network, Node
from bnlang.progress import Progress, silent

if TYPE_CHECKING:
    from bnlang.api.links import LinkTests
    from bnlang.api.prediction import Predicted
    from bnlang.api.tables import LabelledTable
    from bnlang.scoring.answers import Answer
    from bnlang.scoring.difference import Difference
    from bnlang.scoring.information import Observation
    from bnlang.scoring.validation import Validation
    from bnlang.sources.cases import CaseSource
    from bnlang.sources.source import Source

Evidence = Mapping[str, Any] | None


class Explanation(NamedTuple):
    states: dict[str, str]  # of every node that was not observed
    probability: float  # of those states together, given the evidence
    log_probability: float  # which does not underflow in a large net


@dataclass(frozen=True, eq=False, repr=False)
class Net:
    """`Net()` is empty, and `with_node` builds on it. No call changes a net."""

    network: Network = field(default_factory=lambda: Network({}))
    path: Path | None = None  # where it was read from, which the paths of its sources are relative to
    sources: "tuple[Source, ...]" = ()  # those that `with_sources` opened
    data: object = None  # what `with_sources` was given in place of the net's own cases
    text: str | None = None  # the .bn text that it was compiled from

    def __repr__(self) -> str:
        name = f" {self.network.name!r}" if self.network.name else ""
        return f"<Net{name}: {len(self.nodes):,} nodes, {len(self.network.links):,} links>"

    def _repr_svg_(self) -> str | None:
        from bnlang.report.notebook import net_svg

        return net_svg(self.network)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Leaves the engine's caches behind, so that a net can be sent to another process."""
        return Net, (self.network, self.path, self.sources, self.data, self.text)

    @property
    def nodes(self) -> Mapping[str, Node]:
        """By name, in the order of declaration. Each has `.states`, `.parents`, `.cuts`, `.descending` and `.doc`."""
        return MappingProxyType(self.network.nodes)

    @property
    def links(self) -> tuple[Link, ...]:
        """Pairs of `.parent` and `.child`."""
        return self.network.links

    @property
    def file(self) -> Path:
        """Its path, or one in the working folder for a net that has none."""
        return self.path or Path("net")

    @cached_property
    def _numbered(self) -> Network:
        """With the numbers of each `table from`, which are read when they are first needed."""
        if not self.network.without_numbers:
            return self.network
        from bnlang.analysis.sources import numbered

        return numbered(self.network, self.file, self.data, self.sources)

    def _opened(self, data: object, progress: Progress) -> "tuple[Network, Sequence[Source]]":
        from bnlang.analysis.sources import numbered, open_sources

        if self.sources and data is None:
            return self._numbered, self.sources
        network, sources = open_sources(self.network, self.file, self.data if data is None else data, progress)
        return numbered(network, self.file, sources=sources), sources

    def _counted(self, data: object, progress: Progress) -> "tuple[Network, list[CaseSource]]":
        network, sources = self._opened(data, progress)
        return network, [cases for source in sources if (cases := source.as_cases())]

    def table(self, node: str) -> "LabelledTable":
        """The node's full table, with `.values`, `.dims`, `.coords` and `.ess`; `.to_pandas()` gives a frame."""
        from bnlang.api.tables import labelled

        return labelled(self._numbered, find_node(self._numbered, node))

    def with_node(
        self,
        name: str,
        states: Sequence[str] | None = None,
        parents: str | Sequence[str] | None = None,
        table: object = None,
        *,
        ess: object = None,
        cuts: Sequence[float] | None = None,
        doc: str | None = None,
    ) -> "Net":
        """A net with this node added, or changed in what is given.

        `table` is an array with the parents' axes and then the node's, a dict from the parents' states to rows, or
        what `Net.table` gives, or its frame. A string names the data for a `table from`. `ess` is one number, or one
        for each row.
        """
        from bnlang.api.building import with_node

        return Net(with_node(self.network, name, states, parents, table, ess, cuts, doc), self.path, data=self.data)

    def without_node(self, name: str) -> "Net":
        """A net without this node, which no other node and no declaration may need."""
        from bnlang.api.building import without_node

        return Net(without_node(self.network, find_node(self.network, name).name), self.path, data=self.data)

    def fit(
        self, data: object = None, *, prior: bool = True, new: str | Sequence[str] = (), progress: Progress = silent
    ) -> "Net":
        """The net that this one's numbers and the cases give together; without the `prior`, the cases' numbers alone.

        `data` is as in `bnlang.check`, and `new` as in `revise --new`. What was left unfitted comes as one warning.
        """
        from bnlang.api.fitting import fit

        fitted, notes, _ = fit(self, data, prior, several(new), progress)
        if notes:
            warnings.warn("\n".join(notes), stacklevel=2)
        return fitted

    def revise(
        self, data: object = None, *, blend: bool = False, fade: float = 1.0, new: str | Sequence[str] = ()
    ) -> "Net":
        """The net that `revise --take` writes, or `revise --blend`. A net from text keeps its comments and layout."""
        from bnlang.api.fitting import revise

        return revise(self, data, blend, fade, several(new))

    def diff(self, new: "Net | str | os.PathLike[str]") -> "Difference":
        """From this net to the new one: the `.changes`, and the `.movements` of the declared queries' answers."""
        from bnlang.api.storage import as_net
        from bnlang.scoring.difference import difference

        return difference(self._numbered, as_net(new)._numbered)

    def score(
        self,
        data: object = None,
        *,
        against: "Net | str | os.PathLike[str] | None" = None,
        top: int = 10,
        limit: int = 1000,
        seed: int = 0,
        progress: Progress = silent,
    ) -> list[dict[str, Any]]:
        """How far the net is from each source, or from a second net: the `scores` of the command's JSON."""
        from bnlang.api.scores import held_against, score

        network, sources = held_against(self, data, against, progress)
        return [score(network, source, top, limit, seed, progress) for source in sources]

    def link_tests(
        self, data: object = None, *, candidates: int = 10, nodes: str | Sequence[str] = (), progress: Progress = silent
    ) -> "LinkTests":
        """`bnlang links`, with the `.links` and `.nodes` of its JSON."""
        from bnlang.api.links import link_tests

        return link_tests(*self._counted(data, progress), candidates, several(nodes), progress)

    def sensitivity(self, query: str | Sequence[str] = (), *, top: int = 10) -> dict[str, list[dict[str, Any]]]:
        """The numbers that these queries, or the net's own, depend on most, as in the command's JSON."""
        from bnlang.api.queries import sensitivity

        return sensitivity(self._numbered, several(query), top)

    def advise(
        self,
        query: str | Sequence[str] = (),
        data: object = None,
        *,
        cases: int = 1000,
        source: str | None = None,
        progress: Progress = silent,
    ) -> dict[str, Any]:
        """Which cases to `collect`, and which rows to `ask` the expert about, as in the command's JSON."""
        from bnlang.api.advice import advice

        return advice(*self._counted(data, progress), several(query), cases, source)

    def bind(self, data: str | os.PathLike[str], *, sheet: str | None = None, encoding: str | None = None) -> str:
        """The `data` block that `bnlang bind` proposes for a file."""
        from bnlang.api.starting import bind

        return bind(self, data, sheet, encoding, silent)[0].text

    def draw(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write an .svg, .png or .pdf picture of the net alone. The result of `check` draws its disputes too."""
        from bnlang.api.pictures import draw

        draw(self.network, Path(path), force)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._numbered)

    @overload
    def posterior(self, target: str, evidence: Evidence = None) -> dict[str, float]: ...
    @overload
    def posterior(
        self, target: list[str] | tuple[str, ...], evidence: Evidence = None
    ) -> dict[tuple[str, ...], float]: ...
    def posterior(self, target: str | Sequence[str], evidence: Evidence = None) -> dict[Any, float]:
        """P(target | evidence) by state. A list of targets gives their joint distribution, by tuples of states.

        A value of the evidence is a state, a number for a node with cuts, None for unobserved, or soft evidence:
        a likelihood for each state, as a list or a dict.
        """
        names: Any = target if isinstance(target, list | tuple) else [target]
        states = [find_node(self.network, name).states for name in names]
        if not states:
            raise BnlangError("there is no target")
        joint = self._engine.posterior(names, read_evidence(self.network, evidence))
        return dict(zip(product(*states) if names is target else states[0], joint.ravel().tolist(), strict=True))

    def posteriors(self, target: str, frame: object) -> Floats:
        """An array of cases by states: P(target | each row's cells). Missing cells are unobserved.

        The frame is from pandas, Polars or Arrow, or is a dict of columns. The target's own column is left out.
        """
        from bnlang.data import frame_codes

        node = find_node(self.network, target)
        cases, columns = frame_codes(self.network, frame, node.name)
        return self._engine.posteriors(node.name, columns)[:cases]

    def predict(self, cases: object, target: str | Sequence[str] = ()) -> Any:
        """The cases, a path or a frame, with each target's probabilities and likeliest state added to them.

        Without a target, their empty cells are filled in. A pandas frame gives one, and all else an Arrow table.
        Cases that have no answer are marked in a column of notes, with one warning.
        """
        from bnlang.api.prediction import Prediction

        prediction = Prediction(self._numbered, self.file.parent, cases, target)
        frame, tally = prediction.frame(), prediction.tally
        if tally.unknown or tally.impossible or tally.notes:
            warnings.warn("\n".join([str(tally), *tally.notes]), stacklevel=2)
        return frame

    def write_predictions(
        self,
        cases: object,
        path: str | os.PathLike[str],
        target: str | Sequence[str] = (),
        *,
        force: bool = False,
        progress: Progress = silent,
    ) -> "Predicted":
        """Like `predict`, streamed to a .csv, .csv.gz or .parquet file. Returns the counts of the cases."""
        from bnlang.api.prediction import Prediction

        protect(Path(path), force)
        prediction = Prediction(self._numbered, self.file.parent, cases, target, progress)
        prediction.write(Path(path))
        return prediction.tally

    def validate(
        self,
        target: str | Sequence[str] = (),
        data: object = None,
        *,
        given: str | Sequence[str] | None = None,
        folds: int | None = None,
        progress: Progress = silent,
    ) -> "list[Validation]":
        """How well the net predicts each target, or those of its queries, in each data source that records it.

        `data` is as in `bnlang.check`. The evidence is the nodes `given`, or else every other column. With
        `folds`, each result also has the cross-validated figures of the `.fitted` and the `.revised` net.
        """
        from bnlang.api.validation import validate_all

        return validate_all(self, data, target, given, folds, progress)

    def observe_next(
        self, target: str, evidence: Evidence = None, *, costs: Mapping[str, float] | None = None
    ) -> "list[Observation]":
        """The unobserved nodes, by the information in bits that each would give about the target.

        With `costs`, only the nodes that have one, by their bits for each unit of it.
        """
        from bnlang.scoring.information import rank_observations

        known = read_evidence(self.network, evidence)
        if isinstance(known.get(find_node(self.network, target).name), int):
            raise BnlangError(f"`{target}` is in the evidence, so there is nothing to learn about it")
        check_costs(self.network, costs or {})
        return rank_observations(self._engine, target, known, costs)

    def marginals(self) -> dict[str, dict[str, float]]:
        """Every node's distribution without evidence."""
        found = self._engine.marginals()
        return {name: dict(zip(self.nodes[name].states, found[name].tolist(), strict=True)) for name in found}

    def most_probable(self, evidence: Evidence = None) -> Explanation:
        """The most probable explanation: the states of all unobserved nodes that are likeliest together."""
        states, log = self._engine.most_probable(read_evidence(self.network, evidence))
        return Explanation({name: self.nodes[name].states[states[name]] for name in states}, math.exp(log), log)

    def query(self, text: str, *, soft: Evidence = None) -> "Answer":
        """One probability, such as `P(BP = LOW | HR = HIGH)`, with `.probability` and `.interval()`.

        `soft` gives some nodes a likelihood for each state, as in `posterior`.
        """
        answers = self.answers(text, soft=soft)
        if len(answers) != 1:
            raise BnlangError(f"this stands for {len(answers):,} queries: give each node a state, or call `answers`")
        return answers[0]

    def answers(self, text: str, *, soft: Evidence = None) -> "list[Answer]":
        """Like `query`, where a bare node stands for each of its states."""
        from bnlang.compiler import compile_query
        from bnlang.scoring.answers import answer

        weights = {name: likelihoods(find_node(self.network, name), given) for name, given in (soft or {}).items()}
        return answer(self._numbered, compile_query(self.network, text), self.sources, weights)

    def with_sources(self, data: object = None) -> "Net":
        """The net with its sources read, so that answers have `.by_source`. `data` is as in `bnlang.check`."""
        from bnlang.analysis import open_sources

        _, sources = open_sources(self.network, self.file, data)
        given = Path(data).absolute() if isinstance(data, str | os.PathLike) else data
        return replace(self, sources=tuple(sources), data=given)

    def sample(self, cases: int, seed: int | None = 0, *, evidence: Evidence = None, do: Evidence = None) -> Any:
        """An Arrow table of cases drawn from the net; `.to_pandas()` converts it. A seed of None is a fresh one.

        Every case has the states of the `evidence`, as observed, and those of `do`, as set by an intervention.
        """
        from bnlang.data.writing import as_table
        from bnlang.inference import sample

        observed, forced = read_states(self.network, evidence), read_states(self.network, do)
        return as_table(self.network, sample(self._numbered, cases, seed, observed, forced))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> list[str]:
        """Write the format that the extension names, and return a note on each thing that it cannot hold.

        Only `force` overwrites a file, unless that is a compiled net.
        """
        from bnlang.api.storage import save

        return save(self, Path(path), force)

    def to_pgmpy(self) -> Any:
        from bnlang.formats import peers

        return peers.to_pgmpy(self._numbered)

    def to_pyagrum(self) -> Any:
        from bnlang.formats import peers

        return peers.to_pyagrum(self._numbered)
