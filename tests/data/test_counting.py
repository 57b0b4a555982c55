"""Counts against a tally made one case at a time."""

from collections import Counter

import numpy as np
import pytest

from bnlang.data import batched_counts
from bnlang.data import cases as cases_module
from bnlang.errors import BnlangError, CancelledError
from tests.data.helpers import net, read


def random_cases(folder, rng, sizes, rows, blank, heaviest):
    names = [f"N{index}" for index in range(len(sizes))]
    table = np.stack([rng.choice(size, rows, p=rng.dirichlet(np.full(size, 0.5))) for size in sizes], axis=1)
    table[rng.random(table.shape) < blank] = -1
    weights = rng.integers(0, heaviest, rows) if heaviest else np.ones(rows, int)
    text = [",".join([*names, "n"])]
    text += [
        ",".join([*(f"s{c}" if c >= 0 else "" for c in row), str(n)]) for row, n in zip(table, weights, strict=True)
    ]
    network = net(**{name: [f"s{i}" for i in range(size)] for name, size in zip(names, sizes, strict=True)})
    return read(folder, "\n".join(text), network, weight="n" if heaviest else None), table, weights


def tally(table, weights, columns):
    found = Counter()
    for row, weight in zip(table[:, columns].tolist(), weights.tolist(), strict=True):
        if weight and min(row) >= 0:
            found[tuple(row)] += weight
    return found


def listed(configs, counts):
    return {(*configs[at[0]].tolist(), *at[1:]): int(counts[tuple(at)]) for at in np.argwhere(counts).tolist()}


def assert_counts(cases, table, weights, requests):
    named = [
        (f"N{child}", [f"N{i}" for i in parents], [f"N{i}" for i in others]) for child, parents, others in requests
    ]
    answers = sorted(cases.crossed(named), key=lambda answer: named.index(answer[0]))
    for (child, parents, others), (_, crossed) in zip(requests, answers, strict=True):
        family, counts, offsets = crossed.family, crossed.dense(), crossed.offsets
        expected = tally(table, weights, [*parents, child])
        assert listed(*family) == expected
        assert list(map(tuple, family.configs.tolist())) == sorted({key[:-1] for key in expected})
        assert counts.dtype == np.int64
        for other, start, end in zip(others, offsets[:-1], offsets[1:], strict=True):
            assert listed(family.configs, counts[..., start:end]) == tally(table, weights, [*parents, child, other])


@pytest.mark.parametrize("storage", ["one batch", "batches", "read again"])
@pytest.mark.parametrize("heaviest", [0, 5, 2**40])
@pytest.mark.parametrize("blank", [0, 0.3])
def test_counts_agree_with_a_tally(tmp_path, monkeypatch, storage, heaviest, blank):
    if storage != "one batch":
        monkeypatch.setattr(cases_module, "BATCH_CASES", 700)
        monkeypatch.setattr(cases_module, "THREADED_BITS", 0)
    if storage == "read again":
        monkeypatch.setattr(cases_module, "RESIDENT_BYTES", 50_000)
        monkeypatch.setattr(cases_module, "CROSSED_BYTES", 500_000)
    rng = np.random.default_rng([heaviest, len(storage)])
    cases, table, weights = random_cases(tmp_path, rng, [2, 3, 1, 5, 70, 256, 2, 4, 255], 1500, blank, heaviest)
    assert cases.in_memory == (storage != "read again")
    assert cases.total == weights.sum()
    assert cases.missing["N1"] == weights[table[:, 1] < 0].sum()
    requests = [
        (0, [], [8, 1, 2]),
        (1, [3, 0], [4, 7]),
        (5, [], [0]),
        (8, [2], [1]),
        (7, [4, 5, 3], [0, 6]),
        (2, [], []),
    ]
    assert_counts(cases, table, weights, [*requests, (5, [2], [0]), (2, [5], [0])])


@pytest.mark.parametrize("storage", ["batches", "read again"])
@pytest.mark.parametrize("heaviest", [0, 2**40])
@pytest.mark.parametrize("blank", [0, 0.3, 0.97])
def test_families_that_are_counted_together_agree_with_a_tally(tmp_path, monkeypatch, storage, heaviest, blank):
    monkeypatch.setattr(batched_counts, "_CASES_PER_CELL", 1)
    monkeypatch.setattr(cases_module, "BATCH_CASES", 300)
    if storage == "read again":
        monkeypatch.setattr(cases_module, "RESIDENT_BYTES", 0)
    rng = np.random.default_rng([heaviest, len(storage)])
    cases, table, weights = random_cases(tmp_path, rng, [2, 3, 1, 5, 2, 2, 4, 70], 601, blank, heaviest)
    orders = [rng.permutation(8).tolist() for _ in range(20)]
    requests = [(order[0], order[1 : 1 + index % 4], order[4:]) for index, order in enumerate(orders)]
    families = [[f"N{i}" for i in (child, *parents)] for child, parents, _ in requests]
    assert len(
        batched_counts.group_families(families, {node: size + 1 for node, size in cases.sizes.items()}, 300)
    ) < len(requests)
    assert_counts(cases, table, weights, requests)


@pytest.mark.parametrize("batch", [300, 1000])
@pytest.mark.parametrize("heaviest", [0, 2**40])
@pytest.mark.parametrize("blank", [0, 0.3])
def test_margins_of_earlier_counts_agree_with_a_tally(tmp_path, monkeypatch, batch, heaviest, blank):
    monkeypatch.setattr(batched_counts, "_CASES_PER_CELL", 1)
    monkeypatch.setattr(cases_module, "BATCH_CASES", batch)
    rng = np.random.default_rng([heaviest, batch])
    cases, table, weights = random_cases(tmp_path, rng, [2, 3, 4, 2, 70], 601, blank, heaviest)
    assert_counts(cases, table, weights, [(0, [1, 2], [3, 4]), (3, [1], [0])])
    monkeypatch.setattr(cases_module, "count_group", None)  # so that another pass over the cases would fail
    monkeypatch.setattr(cases_module.Indicators, "cross", None)
    assert_counts(cases, table, weights, [(2, [], [4, 0]), (1, [3, 0], [4]), (0, [2, 1, 3], [4])])
    for columns in [4], [4, 1], [2, 4, 0]:
        *parents, child = (f"N{i}" for i in columns)
        assert listed(*cases.family(child, parents)) == tally(table, weights, columns)


def test_no_cases_give_no_counts(tmp_path):
    cases = read(tmp_path, "A,B\nx,y\n", net(A="xy", B="xy")).within([])
    assert next(cases.crossed([("A", [], ["B"])]))[1].dense().shape == (0, 2, 2)


def test_long_runs_do_not_overflow_a_lane(tmp_path):
    cases = read(tmp_path, "A,B\n" + "x,x\n" * 70_000 + "y,x\n" * 66_000, net(A="xy", B="xy"))
    assert next(cases.crossed([("A", [], ["B"])]))[1].dense().tolist() == [[[70_000, 0], [66_000, 0]]]


def test_a_family_of_a_hundred_parents_is_counted_where_it_has_cases(tmp_path):
    cases, table, weights = random_cases(tmp_path, np.random.default_rng(1), [3] * 102, 300, 0.002, 0)
    assert_counts(cases, table, weights, [(100, list(range(100)), [101])])


def test_a_family_that_is_never_complete_has_no_rows(tmp_path):
    cases = read(tmp_path, "A,B,C\nx,,x\n,y,y\n", net(A="xy", B="xy", C="xy"))
    assert next(cases.crossed([("A", ["B"], ["C"])]))[1].dense().shape == (0, 2, 2)


def test_weights_are_exact_up_to_the_limit(tmp_path):
    network = net(A="xy", B="xy")
    cases = read(tmp_path, f"A,B,n\nx,y,{2**53 - 3}\ny,y,1\ny,x,2\n", network, weight="n")
    assert next(cases.crossed([("A", [], ["B"])]))[1].dense().tolist() == [[[0, 2**53 - 3], [2, 1]]]
    with pytest.raises(BnlangError, match="limit of 2\\^53"):
        read(tmp_path, f"A,B,n\nx,y,{2**53}\ny,y,1\n", network, weight="n")


def test_cancelled_work_leaves_the_cases_usable(tmp_path):
    def cancel(task, share):
        raise CancelledError

    cases = read(tmp_path, "A,B\nx,y\ny,y\n", net(A="xy", B="xy"))
    for _ in range(2):
        with pytest.raises(CancelledError):
            list(cases.crossed([("A", [], ["B"])], cancel))
        assert cases.family("A", []).counts.tolist() == [[1, 1]]
    assert next(cases.crossed([("A", [], ["B"])]))[1].dense().tolist() == [[[0, 1], [0, 1]]]


def test_a_file_that_changes_between_passes_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(cases_module, "RESIDENT_BYTES", 0)
    cases = read(tmp_path, "A\nx\n", net(A="xy"))
    (tmp_path / "cases.csv").write_text("A\ny\ny\n")
    with pytest.raises(BnlangError, match="changed"):
        cases.family("A", [])
