import json

import numpy as np
import pytest

import bnlang
from bnlang.sources.folds import Folds
from tests.learning.test_fit import COIN, roughened, world
from tests.support import ROOT, run


def folds_of(block, frame, count=4):
    [source] = bnlang.loads(f'{COIN}data d from "d.csv" {{ {block} }}').with_sources(frame).sources
    return source, Folds(source, count)


def test_clusters_stay_whole():
    who = np.random.default_rng(0).integers(30, size=400)
    source, folds = folds_of('cluster "who"', {"A": ["a", "b"] * 200, "who": who})
    held = [next(folds.held_out(source, fold)).lines - 1 for fold in range(4)]
    assert sorted(np.concatenate(held)) == list(range(400))
    assert sum(len(set(who[rows])) for rows in held) == 30
    assert [folds.training(source, fold).size for fold in range(4)] == [400 - len(rows) for rows in held]


def test_a_tally_is_shared_out():
    source, folds = folds_of('weight "n"', {"A": ["a", "b"], "n": [700, 300]})
    held = [next(folds.held_out(source, fold)).weights for fold in range(4)]
    assert np.sum(held, axis=0).tolist() == [700, 300]
    assert folds.training(source, 0).size == 1000 - held[0].sum() == pytest.approx(750, abs=50)


def test_leaving_one_out_matches_the_count_by_hand():
    [result] = bnlang.loads(COIN.replace("100", "2")).validate("A", {"A": list("aaaaab")}, folds=6)
    assert result.log_loss == pytest.approx(np.log(2))
    assert result.fitted.log_loss == pytest.approx(-(5 * np.log(5 / 7) + np.log(1 / 7)) / 6)


def test_fitting_helps_a_rough_net_and_revising_a_wrong_one():
    truth, frame = world(2, 1500)
    target = next(name for name, node in truth.nodes.items() if len(node.parents) == 2)
    [rough] = roughened(truth).validate(target, frame, folds=3)
    assert (rough.fitted.verdict, rough.revised.verdict) == ("better than", "better than")
    [cut] = truth.with_node(target, parents=[], table="data").validate(target, frame, folds=3)
    assert (cut.fitted.verdict, cut.revised.verdict) == ("not clearly different from", "better than")


def test_a_net_that_has_seen_the_cases_is_fitted_afresh():
    truth, frame = world(2, 60)
    [result] = truth.fit(frame, prior=False).validate("N3", frame, folds=3)
    assert result.overlap == "seen"
    assert result.fitted.log_loss > result.log_loss


def test_the_command_and_the_report(tmp_path):
    net = ROOT / "examples" / "plant" / "plant.bn"
    [found] = json.loads(run("validate", net, "--target", "MotorCurrent", "--folds", 2, "--format", "json").stdout)[
        "targets"
    ]
    assert found["revised"]["gain"] == pytest.approx(found["log_loss"] - found["revised"]["log_loss"])
    assert found["revised"]["gain_interval"][0] > 0
    run("report", net, "--folds", 2, "-o", tmp_path / "report.html")
    assert "split into 2 parts" in (tmp_path / "report.html").read_text()


def test_a_stream_that_can_be_read_only_once():
    truth = world(2, 1)[0]
    cases = roughened(truth).sample(300)
    [once], [whole] = (truth.validate("N3", each, folds=2) for each in (cases.to_reader(), cases))
    assert once.revised.log_loss == whole.revised.log_loss
    assert bnlang.dumps(truth.revise(cases.to_reader())) == bnlang.dumps(truth.revise(cases))
