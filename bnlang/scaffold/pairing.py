"""Which unused column records which node.

Each pair gets points for the names, the values, the frequencies, and for depending on the other columns as the node
depends on its neighbours in cases drawn from the net. The best one-to-one assignment wins. Since the net may be wrong,
which is what the audit is for, no one kind of disagreement rules a pair out.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache

import numpy as np

from bnlang.data.spelling import fold
from bnlang.data.states import StateReader
from bnlang.data.survey import SAMPLE_ROWS, Column
from bnlang.data.unmatched import nearest_state
from bnlang.inference import sample
from bnlang.model import DataSource, Floats, Ints, Network, Node
from bnlang.progress import Progress

ENOUGH = 2.0  # points: more than the frequencies alone, or a weak likeness of names alone, can give
CLOSE_NAME = 2.25
CLOSE = 0.2  # between rivals
SHORTLIST = 20  # columns that are tried in full for each node
LOOKALIKES = 10
ROUNDS = 8

SYNONYMS = (
    frozenset(("yes", "y", "true", "t", "1", "1.0", "present", "positive", "pos", "on")),
    frozenset(("no", "n", "false", "f", "0", "0.0", "absent", "negative", "neg", "off")),
)


@dataclass(frozen=True)
class Reading:
    """A column's values as a node's states."""

    lookup: Ints  # the code of each distinct text in the sample
    guessed: tuple[tuple[str, str], ...]  # (text, state)
    unmatched: tuple[str, ...]
    share: float  # of the cells with a value, those that find a state
    frequencies: Floats


@dataclass
class Pair:
    node: str
    column: int
    reading: Reading
    points: dict[str, float]  # by the kind of evidence
    rivals: list[int] = field(default_factory=list)  # columns that would do about as well

    @property
    def score(self) -> float:
        """A close name is enough even if the net disagrees: that is the node that the audit should look at."""
        total = sum(self.points.values())
        return max(total, ENOUGH + max(total, 0) / 100) if self.points["name"] >= CLOSE_NAME else total


class Pairing:
    def __init__(
        self, network: Network, source: DataSource, columns: Sequence[Column], weights: Floats, decimal: str
    ) -> None:
        self._network, self._source, self._columns, self._decimal = network, source, columns, decimal
        self._weights = weights / max(weights.sum(), 1)
        self._size = min(weights.sum(), SAMPLE_ROWS)
        self._drawn = sample(network, SAMPLE_ROWS, 0)
        self._masses = [np.bincount(column.sample.indices, self._weights) for column in columns]
        self._readings: dict[object, Reading] = {}
        self._dependences: dict[object, tuple[float, float, float]] = {}

    def read(self, node: Node, index: int, given: tuple[tuple[str, str], ...] = ()) -> Reading:
        values = (*given, *(pair for pair in self._source.values_of(node.name) if pair[1] is None))
        key = (node.states, node.cuts, node.descending, index, values)
        if key not in self._readings:
            column, size = self._columns[index], len(node.states)
            reader = StateReader(node, values, self._source.missing, self._decimal)
            is_wide = not column.counts and not node.cuts
            lookup = np.full(len(column.sample.values), size + 1) if is_wide else reader.lookup(column.sample.values)
            unread = [text for text, _ in column.counts.most_common() if reader.code(text) == reader.unmatched]
            few = unread if len(unread) <= 3 * size + 10 else []
            guessed = {text: state for text in few if (state := guess_state(text, node.states))}
            for at, text in enumerate(column.sample.values if guessed else ()):
                if text in guessed:
                    lookup[at] = node.states.index(guessed[text])
            masses = np.bincount(lookup, self._masses[index], size + 2)
            found = max(masses[:size].sum(), 1e-300)
            unmatched = tuple(text for text in unread if text not in guessed)
            share = found / (found + masses[-1]) if masses[:size].any() else 0.0
            self._readings[key] = Reading(lookup, tuple(guessed.items()), unmatched, share, masses[:size] / found)
        return self._readings[key]

    def pair(
        self, nodes: Sequence[str], free: Sequence[int], known: Mapping[str, Pair], progress: Progress
    ) -> list[Pair]:
        """Columns among the `free` ones for as many of the nodes as the evidence allows."""
        options = {}
        for done, node in enumerate(nodes):
            progress("comparing columns with nodes", done / len(nodes))
            options[node] = self._options(self._network[node], free)
        fitting = Counter(pair.column for pairs in options.values() for pair in pairs if pair.reading.share == 1)
        for node, pairs in options.items():
            fits = [pair for pair in pairs if pair.reading.share == 1 and not pair.reading.guessed]
            states = self._network[node].states
            is_telling = len(fits) == 1 and fitting[fits[0].column] == 1 and not self._network[node].cuts
            if is_telling and not any(guess_state(word, states) for word in ("1", "0")):
                fits[0].points["values"] = 1.0 if any(map(str.isalpha, "".join(states))) else 0.0
        chosen = _assign(options, 0.0)
        for done in range(ROUNDS):
            anchors = {**known, **chosen}
            for pairs in options.values():
                progress("comparing dependences", done / ROUNDS)
                for pair in pairs:
                    pair.points["dependences"] = self._agreement(pair, anchors)
            # The first rounds keep doubtful pairs too, as a foothold for their neighbours.
            chosen = _assign(options, ENOUGH * min(2 * done / ROUNDS, 1))
        _name_rivals(chosen, options)
        return list(chosen.values())

    def _options(self, node: Node, free: Sequence[int]) -> list[Pair]:
        expected = np.bincount(self._drawn[node.name], minlength=len(node.states)) / SAMPLE_ROWS
        pairs = []
        for index in free:
            reading = self.read(node, index)
            points = {"name": 3 * name_likeness(self._columns[index].name, node.name)}
            if reading.share >= 0.8:
                distance = np.linalg.norm(np.sqrt(expected) - np.sqrt(reading.frequencies))
                excess = max(float(distance) - (len(expected) / max(self._size, 1)) ** 0.5 / 2, 0)
                points |= {"frequencies": max(1 - 6 * excess, -0.5), "values": -0.25 * bool(reading.guessed)}
            if reading.share >= 0.8 or points["name"] >= CLOSE_NAME:
                pairs.append(Pair(node.name, index, reading, points))
        pairs.sort(key=lambda pair: -pair.score)
        # Among many columns that look alike, one would have the right dependences by chance.
        if len(pairs) > LOOKALIKES and pairs[0].score - pairs[LOOKALIKES].score < 0.5:
            pairs = [pair for pair in pairs if pair.points["name"] >= 1]
        return pairs[:SHORTLIST]

    def _agreement(self, pair: Pair, anchors: Mapping[str, Pair]) -> float:
        """From -1 to 2.5: how alike the node's and the column's correlations with the neighbours are."""
        network = self._network
        neighbours = (*network[pair.node].parents, *network.children[pair.node])
        others = [anchors[node] for node in neighbours if node in anchors and anchors[node].column != pair.column]
        if not others or pair.reading.share < 0.8:
            return 0.0
        shared, spread, noise = np.sum([self._dependence(pair, other) for other in others], axis=0)
        strength = spread / (spread + 20 * noise)
        return float(strength * np.clip(5 * (2 * shared / max(spread, 1e-12) - 0.5), -1, 2.5))

    def _dependence(self, pair: Pair, other: Pair) -> tuple[float, float, float]:
        """With a in the net and b in the data: a·b, |a|² + |b|², and what chance alone adds to that."""
        key = (pair.node, pair.column, other.node, other.column)
        if key not in self._dependences:
            shape = self._network.shape((pair.node, other.node))
            recorded = [each.reading.lookup[self._columns[each.column].sample.indices] for each in (pair, other)]
            a = _correlations(self._drawn[pair.node], self._drawn[other.node], shape, None)
            b = _correlations(recorded[0], recorded[1], shape, self._weights)
            self._dependences[key] = (a * b).sum(), (a * a + b * b).sum(), a.size / max(self._size, 1)
        return self._dependences[key]


def _correlations(first: Ints, second: Ints, shape: tuple[int, ...], weights: Floats | None) -> Floats:
    """Pearson's residuals of the joint table, for one case."""
    rows, columns = shape
    cells = np.bincount(first.astype(np.intp) * (columns + 2) + second, weights, (rows + 2) * (columns + 2))
    joint = cells.reshape(rows + 2, columns + 2)[:rows, :columns]
    joint = joint / max(joint.sum(), 1e-300)
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    return np.asarray((joint - independent) / np.sqrt(np.maximum(independent, 1e-300)))


def _assign(options: Mapping[str, list[Pair]], least: float) -> dict[str, Pair]:
    lists = [{pair.column: pair for pair in pairs if pair.score >= least} for pairs in options.values()]
    gains = np.zeros((len(lists), max((column + 1 for pairs in lists for column in pairs), default=0)))
    for row, pairs in enumerate(lists):
        gains[row, list(pairs)] = [pair.score - least + 1e-9 for pair in pairs.values()]
    from scipy.optimize import linear_sum_assignment  # slow to import, and `init` has no use for it

    picks = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    return {pair.node: pair for row, column in picks if (pair := lists[row].get(int(column)))}


def _name_rivals(chosen: Mapping[str, Pair], options: Mapping[str, list[Pair]]) -> None:
    """The columns that a node could have instead, by a swap if another node has them, at little loss."""
    owners = {pair.column: pair for pair in chosen.values()}
    scores = {(pair.node, pair.column): pair.score for pairs in options.values() for pair in pairs}
    for node, pair in chosen.items():
        for other in options[node]:
            loss = pair.score - other.score
            if owner := owners.get(other.column):
                loss += owner.score - scores.get((owner.node, pair.column), 0.0)
            if other is not pair and loss < CLOSE:
                pair.rivals.append(other.column)


@lru_cache(maxsize=4096)
def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def name_likeness(column: str, node: str) -> float:
    """From 0 for unrelated names to 1: a misspelling, an abbreviation, or a shared word."""
    few, many = sorted(map(_words, (column, node)), key=lambda words: sum(map(len, words)))
    short, long = "".join(few), "".join(many)
    if not short:
        return 0.0
    sureness = min(0.4 + 0.15 * len(short), 1.0)  # a letter or two abbreviate many things
    letters = iter(long)
    if long.startswith(short):
        return sureness * (0.85 + 0.15 * len(short) / len(long))
    if short == "".join(word[0] for word in many) or (len(short) > 2 and short in long):
        return 0.8 * sureness
    if short[0] == long[0] and all(letter in letters for letter in short):
        return sureness * (0.65 + 0.3 * len(short) / len(long))
    if short[0] == long[0] or short[-3:] == long[-3:]:
        matcher = SequenceMatcher(None, short, long)
        if matcher.quick_ratio() >= 0.75 and (ratio := matcher.ratio()) >= 0.75:
            return 0.9 * ratio
    shared = sum(len(word) for word in few if len(word) > 1 and any(other.startswith(word) for other in many))
    return 0.8 * shared / len(short)


def guess_state(text: str, states: Sequence[str]) -> str | None:
    """The state that a value stands for, if it is a usual synonym, a misspelling or a prefix. Never a position."""
    for synonyms in SYNONYMS:
        if fold(text) in synonyms and len(found := [state for state in states if fold(state) in synonyms]) == 1:
            return found[0]
    return nearest_state(text, states) if any(map(str.isalpha, text)) else None
