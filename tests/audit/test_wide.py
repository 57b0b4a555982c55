"""A noisy-or node with so many parents that few cases share a configuration, and nodes with very many states."""

import numpy as np
import pytest

from tests.audit.mill import check, of_rule, warned

CAUSES = [f"C{i}" for i in range(20)]
NET = "".join(f"node {name} {{\n states y, n\n table {{ 0.1, 0.9 }}\n}}\n" for name in (*CAUSES, "Other")) + (
    f"node E {{\n states y, n\n parents {', '.join(CAUSES)}\n noisy-or {{\n"
    + "".join(f"  {name} = y: 0.25\n" for name in CAUSES)
    + "  leak: 0.05\n }\n}\n"
)


def draw(leak=0.05, other=0.0, cases=4000):
    rng = np.random.default_rng(0)
    present = rng.random((len(CAUSES) + 1, cases)) < 0.1
    acting = present & (rng.random(present.shape) < np.r_[np.full(len(CAUSES), 0.25), other][:, None])
    effect = acting.any(0) | (rng.random(cases) < leak)
    return dict(zip((*CAUSES, "Other", "E"), np.where([*present, effect], "y", "n"), strict=True))


def test_a_wrong_leak_is_not_taken_for_a_superfluous_cause(tmp_path):
    checked = check(tmp_path, NET, draw(leak=0.2))
    assert warned(checked) == [("disputed-table", "E")]
    assert "leak" in checked.diagnostics[0].message


@pytest.mark.parametrize("accept", ["", 'accept missing-link Other -> E because "known"'])
def test_a_missing_cause_is_not_taken_for_an_effect(tmp_path, accept):
    checked = check(tmp_path, NET + accept, draw(other=0.5))
    assert warned(checked) == ([] if accept else [("missing-link", "Other", "E")])
    assert not of_rule(checked, "stale-accept")


def test_a_missing_effect_is_not_taken_for_a_cause(tmp_path):
    columns = draw()
    is_present = np.random.default_rng(1).random(4000) < np.where(columns["E"] == "y", 0.22, 0.01)
    columns["Other"] = np.where(is_present, "y", "n")
    assert warned(check(tmp_path, NET, columns)) == [("missing-link", "E", "Other")]


def test_a_family_that_is_seldom_complete_does_not_pass_in_silence(tmp_path):
    rng = np.random.default_rng(1)
    columns = {name: np.where(rng.random(1000) < 0.2, None, cells) for name, cells in draw(cases=1000).items()}
    (note,) = of_rule(check(tmp_path, NET, columns), "untested")
    assert list(note.nodes) == ["E"]


def test_two_nodes_with_too_many_states_to_cross_are_refused_by_name(tmp_path):
    states = [f"s{i}" for i in range(10_000)]
    node = f" {{\n states {', '.join(states)}\n table {{ {', '.join(['0.0001'] * len(states))} }}\n}}\n"
    checked = check(tmp_path, f"node A{node}node B{node}", {"A": np.array(states), "B": np.array(states[::-1])})
    (refusal,) = of_rule(checked, "audit-refused")
    assert "`A` against `B` takes 100,000,000 counts" in refusal.message
