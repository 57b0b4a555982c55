"""Bucket elimination of each case's own gaps, for all the cases at once.

The cases share the order and nothing else. A variable's bucket holds only the cases in which it is a gap, each with a
clique of only its own gaps, over only their domains. The cliques lie end to end in flat arrays, as logarithms.

An entry is a state of a clique without the bucket's variable, and so one number of its message. A row is an entry
with a state of that variable.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bnlang.inference.contraction import log
from bnlang.inference.domains import Domain, Marks, places_of, strides_of
from bnlang.model import Floats, Ints

LARGEST = 2**24  # entries of one case's message; the layout stops there, so such a case must not be run
WORK_OF_ROW = 4  # where each leaf of its bucket adds 1


class Leaf(NamedTuple):
    """A table, and the cases that it is multiplied into."""

    family: str
    strides: list[int]
    logs: Floats  # flat, with a last 0 for the cases that it is absent from
    used: Marks | None  # None for all
    node: str | None  # whose family this is, if its posterior is wanted


class Posterior(NamedTuple):
    """States of some cases' cliques, with their chances. Several of one case may share a place in a table."""

    cases: Ints
    chances: Floats
    places: list[tuple[str, Ints]]  # in each node's flat table; just past its end if the clique does not hold it


class _Messages(NamedTuple):
    """At most one from each case of a sender. The receiver's variable has stride 1, and is not in the scope."""

    cases: Ints
    starts: Ints  # among all entries
    scope: Sequence[str]
    strides: Ints  # (scope, cases); 0 where a case's message lacks the variable


class _Bucket(NamedTuple):
    variable: str
    cases: Ints
    scope: list[str]  # the other variables of any case's clique, the first to go first
    radices: Ints  # (scope, cases); 1 where a case's clique lacks the variable
    sizes: Ints  # of each case's message
    start: int  # of the first message, among all entries
    leaves: list[tuple[int, Marks]]
    received: _Messages | None  # with positions in `cases`, and this scope


class _Rows(NamedTuple):
    """What the way back needs of a bucket's possible rows."""

    given_entry: Posterior
    entries: Ints
    states: Ints
    received: tuple[Ints, Ints] | None  # rows, and the entries of the messages that they took in


def leaf(table: Floats, family: str, used: Marks | None = None, node: str | None = None) -> Leaf:
    return Leaf(family, strides_of(table.shape), np.append(log(table), 0.0), used, node)


class Elimination:
    """Making one only lays it out. `work` then says how much time and memory each case would take."""

    def __init__(self, leaves: Sequence[Leaf], domains: Mapping[str, Domain], order: Sequence[str], cases: int) -> None:
        self._leaves, self._domains, self._cases = leaves, domains, cases
        self._rank = {variable: rank for rank, variable in enumerate(order)}.__getitem__
        self._entries = self._widest = 0
        self.work = np.zeros(cases)
        self._goes_back = any(each.node is not None for each in leaves)
        self._buckets: list[_Bucket] = []
        self._kept: list[_Rows] = []
        self._unclaimed = [np.ones(cases, bool) if each.used is None else each.used.copy() for each in leaves]
        holding = defaultdict(list)
        for index, each in enumerate(leaves):
            for member in each.family:
                holding[member].append(index)
        inbox: dict[str, list[_Messages]] = defaultdict(list)
        for variable in order:
            if bucket := self._lay_out(variable, holding[variable], inbox.pop(variable, [])):
                self._buckets.append(bucket)
                self._entries += int(bucket.sizes.sum())
                for receiver, messages in _sent(bucket):
                    inbox[receiver].append(messages)

    @property
    def held(self) -> float:
        """The work that is in memory at once."""
        return float(self.work.sum()) if self._goes_back else self._entries + self._widest

    def _lay_out(self, variable: str, holding: list[int], inbox: list[_Messages]) -> _Bucket | None:
        domain = self._domains[variable]
        is_member = np.zeros(self._cases, bool)
        for index in holding:
            is_member |= self._unclaimed[index]
        is_member &= domain.codes >= domain.size
        for messages in inbox:
            is_member[messages.cases] = True
        if not len(cases := is_member.nonzero()[0]):
            return None
        leaves, joined = [], dict[str, Marks]()
        for index in holding:
            if (marks := self._unclaimed[index].take(cases)).any():
                self._unclaimed[index][cases] = False
                leaves.append((index, marks))
                for member in self._leaves[index].family:
                    if self._rank(member) > self._rank(variable):
                        joined[member] = joined[member] | marks if member in joined else marks
        scope = sorted({*joined, *(member for messages in inbox for member in messages.scope)}, key=self._rank)
        has = np.zeros((len(scope), len(cases)), bool)
        for member, marks in joined.items():
            has[scope.index(member)] = marks
        received = _merged(inbox, scope, cases, self._cases) if inbox else None
        if received:
            members, messages_of = received.strides.nonzero()
            has[members, received.cases[messages_of]] = True
        radices = np.ones(has.shape, np.intp)
        for row, member in enumerate(scope):
            np.copyto(radices[row], self._domains[member].lengths_in(cases), where=has[row])
        with np.errstate(over="ignore"):
            sizes = np.minimum(radices.prod(axis=0, dtype=float), LARGEST)
        self.work[cases] += (work := sizes * domain.lengths_in(cases) * (WORK_OF_ROW + len(leaves)))
        self._widest = max(self._widest, int(work.sum()))
        return _Bucket(variable, cases, scope, radices, sizes.astype(np.intp), self._entries, leaves, received)

    def forward(self) -> Floats:
        """The logarithm of each case's total."""
        totals, pool = np.zeros(self._cases), np.empty(self._entries)
        for each, marks, places in self._without_gaps():
            totals += each.logs.take(np.where(marks, places, -1))
        for bucket in self._buckets:
            self._eliminate(bucket, pool, keep=self._goes_back or bucket is self._buckets[-1])
            ends = bucket.sizes == 1
            totals[bucket.cases[ends]] += pool.take(bucket.start + _starts(bucket.sizes)[ends])
        return totals

    def _without_gaps(self) -> Iterator[tuple[Leaf, Marks, Ints]]:
        """Each leaf with the cases in which no bucket took it, and their places."""
        for each, marks in zip(self._leaves, self._unclaimed, strict=True):
            if marks.any():
                yield each, marks, places_of([self._domains[member].codes for member in each.family], each.strides)

    def _eliminate(self, bucket: _Bucket, pool: Floats, *, keep: bool) -> None:
        """Writes the bucket's messages into the pool."""
        clique = _Cliques(bucket, self._domains)
        logs, places = np.zeros(len(clique.states)), []
        if received := bucket.received and clique.meeting(bucket.received):
            np.add.at(logs, received[0], pool.take(received[1]))
        for index, marks in bucket.leaves:
            each = self._leaves[index]
            logs += each.logs.take(place := clique.places(each, marks))
            if each.node is not None:
                places.append((each.node, place))
        is_possible = logs > -np.inf
        rows = slice(None) if is_possible.all() else np.flatnonzero(is_possible)
        logs, entries, top = logs[rows], clique.entry_of[rows], np.full(len(clique.case_of), -np.inf)
        np.maximum.at(top, entries, logs)
        chances, sums = np.exp(logs - top.take(entries)), np.zeros(len(top))
        np.add.at(sums, entries, chances)
        pool[bucket.start : bucket.start + len(top)] = log(sums) + top
        if not keep:
            return
        if received and len(logs) < len(is_possible):
            kept = np.flatnonzero(is_possible.take(received[0]))
            received = (is_possible.cumsum() - 1).take(received[0].take(kept)), received[1].take(kept)
        cases, places = bucket.cases.take(clique.case_of).take(entries), [(node, each[rows]) for node, each in places]
        posterior = Posterior(cases, chances / sums.take(entries), places)
        self._kept.append(_Rows(posterior, entries + bucket.start, clique.states[rows], received))

    def posterior(self, last: str) -> Floats:
        """(cases, states): after `forward`, that of the order's last variable. Arbitrary in an impossible case."""
        size, codes = self._domains[last].size, self._domains[last].codes
        shares: Floats = (codes[:, None] == np.arange(size)).astype(float)
        if self._buckets and self._buckets[-1].variable == last:
            rows = self._kept[-1]
            shares[rows.given_entry.cases, rows.states] = rows.given_entry.chances
        return shares

    def backward(self, is_counted: Marks) -> Iterator[Posterior]:
        """After `forward`, and once: every wanted posterior in these cases, in parts."""
        beliefs = np.zeros(self._entries)
        for bucket in reversed(self._buckets) if self._goes_back else ():
            rows, ends = self._kept.pop(), bucket.sizes == 1
            beliefs[bucket.start + _starts(bucket.sizes)[ends]] = is_counted.take(bucket.cases[ends])
            chances = rows.given_entry.chances * beliefs.take(rows.entries)
            if rows.received:
                np.add.at(beliefs, rows.received[1], chances.take(rows.received[0]))
            yield rows.given_entry._replace(chances=chances)
        for each, marks, places in self._without_gaps():
            if each.node is not None:
                cases = (marks & is_counted).nonzero()[0]
                yield Posterior(cases, np.ones(len(cases)), [(each.node, places.take(cases))])


class _Cliques:
    """A bucket's entries and rows, listed."""

    def __init__(self, bucket: _Bucket, domains: Mapping[str, Domain]) -> None:
        self._bucket, self._domains = bucket, domains
        self._first_entry = _starts(bucket.sizes)
        self.case_of = np.arange(len(bucket.cases)).repeat(bucket.sizes)  # of each entry, in the bucket's cases
        self._digits = np.zeros((len(bucket.scope), len(self.case_of)), np.int32)  # positions in the domains
        if len(wide := np.flatnonzero(bucket.sizes.take(self.case_of) > 1)):
            owners = self.case_of.take(wide)
            rest = (wide - self._first_entry.take(owners)).astype(np.int32)
            for row, radices in enumerate(bucket.radices.astype(np.int32)):
                rest, self._digits[row, wide] = np.divmod(rest, radices.take(owners))
        domain = domains[bucket.variable]
        self._widths = domain.lengths_in(bucket.cases).take(self.case_of)
        self._first_row = _starts(self._widths)
        self.entry_of = np.arange(len(self.case_of)).repeat(self._widths)  # of each row
        shifts = domain.starts_in(bucket.cases).take(self.case_of) - self._first_row
        self.states = domain.states.take(np.arange(len(self.entry_of)) + shifts.take(self.entry_of))  # of each row
        self._others: dict[str, Ints] = {}  # the other variables' states in each entry

    def meeting(self, received: _Messages) -> tuple[Ints, Ints]:
        """Each row, once for each message to its case, and that message's entry."""
        message_of = np.arange(len(received.cases)).repeat(lengths := self._bucket.sizes.take(received.cases))
        shifts = self._first_entry.take(received.cases) - _starts(lengths)
        entries, starts = np.arange(len(message_of)) + shifts.take(message_of), received.starts.take(message_of)
        for row in np.flatnonzero(received.strides.any(axis=1)).tolist():
            starts += received.strides[row].take(message_of) * self._digits[row].take(entries)
        entry = np.arange(len(entries)).repeat(lengths := self._widths.take(entries))
        digit = np.arange(len(entry)) - _starts(lengths).take(entry)
        return self._first_row.take(entries).take(entry) + digit, starts.take(entry) + digit

    def places(self, leaf: Leaf, marks: Marks) -> Ints:
        """Of each row in the leaf, which only the marked cases hold."""
        variable, absent = self._bucket.variable, len(leaf.logs) - 1
        base = np.where(marks, 0, absent).take(self.case_of)
        for member, stride in zip(leaf.family, leaf.strides, strict=True):
            if member != variable:
                base += self._states_of(member) * stride
        places: Ints = base.take(self.entry_of)
        places += self.states * leaf.strides[leaf.family.index(variable)]
        return np.minimum(places, absent, out=places)

    def _states_of(self, member: str) -> Ints:
        if member not in self._others:
            domain, scope = self._domains[member], self._bucket.scope
            starts = domain.starts_in(self._bucket.cases).take(self.case_of)
            digits = self._digits[scope.index(member)] if member in scope else 0
            self._others[member] = domain.states.take(starts + digits)
        return self._others[member]


def _starts(lengths: Ints) -> Ints:
    starts: Ints = lengths.cumsum() - lengths
    return starts


def _sent(bucket: _Bucket) -> Iterator[tuple[str, _Messages]]:
    """Each case's message goes to the first of its own variables."""
    if not len(senders := ((bucket.sizes > 1) & (bucket.sizes < LARGEST)).nonzero()[0]):
        return
    radices = bucket.radices.take(senders, axis=1)
    has, strides = radices > 1, np.ones_like(radices)
    for row in range(1, len(radices)):
        np.multiply(strides[row - 1], radices[row - 1], out=strides[row])
    strides *= has
    cases, starts = bucket.cases.take(senders), bucket.start + _starts(bucket.sizes).take(senders)
    is_sent = np.zeros(len(senders), bool)
    for row, receiver in enumerate(bucket.scope):
        if len(chosen := (has[row] > is_sent).nonzero()[0]):
            is_sent |= has[row]
            later = strides[row + 1 :].take(chosen, axis=1)
            needed = later.any(axis=1).nonzero()[0]
            scope = [bucket.scope[row + 1 + index] for index in needed.tolist()]
            yield receiver, _Messages(cases.take(chosen), starts.take(chosen), scope, later.take(needed, axis=0))


def _merged(inbox: list[_Messages], scope: list[str], cases: Ints, everyone: int) -> _Messages:
    position = np.empty(everyone, np.intp)
    position[cases] = np.arange(len(cases))
    senders = position.take(np.concatenate([messages.cases for messages in inbox]))
    strides, done = np.zeros((len(scope), len(senders)), np.intp), 0
    for messages in inbox:
        if messages.scope:
            strides[[*map(scope.index, messages.scope)], done : done + len(messages.cases)] = messages.strides
        done += len(messages.cases)
    return _Messages(senders, np.concatenate([messages.starts for messages in inbox]), scope, strides)
