import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import corpus, triples
from transformers import pipeline

from gance_hf import DataError, calibrate, score
from gance_hf.evaluation.calibration import Scaling, calibration_error, fit_scaling, reliability
from gance_hf.loading import load_checkpoint
from gance_hf.training import calibrating


def overconfident(count, seed):
    rng, truth = random.Random(seed), Scaling(0.4, -0.5)
    scores = [Scaling(4.0, 3.0).applied(rng.random()) for _ in range(count)]
    return [(raw, rng.random() < truth.applied(raw)) for raw in scores]


def test_a_scaling_cures_overconfidence_on_new_outcomes():
    scaling, new = fit_scaling(overconfident(3000, seed=0)), overconfident(3000, seed=1)
    assert calibration_error(reliability(new)) > 0.12
    assert calibration_error(reliability((scaling.applied(raw), right) for raw, right in new)) < 0.03


def test_a_few_outcomes_move_scores_little():
    scaling = fit_scaling([(0.99, True), (0.95, True), (1.0, True)])
    assert [scaling.applied(raw) for raw in (0.01, 0.5, 0.99)] == pytest.approx([0.01, 0.5, 0.99], abs=0.03)
    assert fit_scaling([(0.999, True)] * 7 + [(0.999, False)] * 3).undone(0.5) < 0.75
    assert fit_scaling([]) is None
    assert fit_scaling([(0.9, False)] * 50) is None


def test_scores_that_tell_nothing_fall_to_the_share_that_is_right():
    scaling = fit_scaling([(0.999, False), (0.99, True), (0.98, False), (0.97, True), (0.96, False)] * 200)
    assert 0.3 < scaling.applied(0.96) < 0.4 < scaling.applied(0.999) < 0.5


@given(st.floats(1e-9, 1), st.floats(0.1, 2), st.floats(-4, 4))
def test_a_scaling_can_be_undone(raw, slope, bias):
    scaling = Scaling(slope, bias)
    assert scaling.undone(scaling.applied(raw)) == pytest.approx(raw)


def test_the_calibration_error_weighs_bins_by_their_size():
    bins = reliability([(1.0, True), (0.9, True), (0.95, False), (0.25, False)])
    assert [(row.lowest, row.size) for row in bins] == [(0.9, 3), (0.2, 1)]
    assert calibration_error(bins) == pytest.approx((0.85 + 0.25) / 4)


def test_the_threshold_applies_to_calibrated_scores(checkpoint):
    extract, text = pipeline("joint-extraction", model=checkpoint), "Euler lives in Oslo."
    extract.model.config.calibration = {}
    raw = extract(text)
    extract.model.config.calibration = {"entities": [0.5, -3.0], "relations": [0.2, -1.0]}
    record = extract(text, threshold=0.3)
    ((relation,), entity) = record["relations"], record["entities"][0]
    assert relation["score"] == pytest.approx(Scaling(0.2, -1.0).applied(raw["relations"][0]["score"]))
    assert entity["score"] == pytest.approx(Scaling(0.5, -3.0).applied(raw["entities"][0]["score"]))
    assert triples(extract(text, threshold=relation["score"])) == {("Euler", "lives_in", "Oslo")}
    assert extract(text, threshold=relation["score"] + 1e-7)["relations"] == []
    unscored = record | {"entities": [{key: e[key] for key in ("start", "end", "type")} for e in record["entities"]]}
    assert {e["score"] for e in extract(unscored, given_entities=True)["entities"]} == {1.0}


def test_calibrating_a_model_of_ones_own_loop(checkpoint, tmp_path):
    model, processor = load_checkpoint(checkpoint)
    model.config.training_summary = None
    # Three in ten of the relations that the model finds are not in this gold.
    dev = [record | {"relations": []} if n % 10 < 3 else record for n, record in enumerate(corpus(300, seed=7))]
    scores = calibrate(model, processor, dev)
    pipeline("joint-extraction", model=model, processor=processor).save_pretrained(tmp_path)

    found = pipeline("joint-extraction", model=str(tmp_path))(dev)
    assert score(found, dev) == scores
    stated = [relation["score"] for record in found for relation in record["relations"]]
    assert sum(stated) / len(stated) == pytest.approx(scores["relations_strict"]["micro"]["precision"], abs=0.05)
    assert "| Development | unnamed | 300 |" in (tmp_path / "README.md").read_text()
    with pytest.raises(DataError, match="no relations of the model's types"):
        calibrate(model, processor, [record | {"relations": []} for record in dev])


def test_calibration_never_silences_a_weak_model(checkpoint, monkeypatch):
    monkeypatch.setattr(calibrating, "fit_scaling", lambda observed: Scaling(0.1, -5.0))
    model, processor = load_checkpoint(checkpoint)
    assert calibrate(model, processor, corpus(20))["relations_strict"]["micro"]["f1"] > 0.9
    assert model.config.calibration.keys() == {"entities"}


def test_a_flat_scaling_does_not_let_every_pair_through():
    assert Scaling(0.15, 0.0).undone(0.01) > 1e-4


def test_training_calibrates(extract):
    assert extract.model.config.calibration.keys() == {"entities", "relations"}
