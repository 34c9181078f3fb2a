import functools
import json
import logging
import shutil

import pytest
import torch
from accelerate.tracking import GeneralTracker
from safetensors.torch import load_file
from toy import FAST, PATTERNS, annotated, corpus, triples
from transformers import AutoModel, pipeline

from gance_hf import DataError, GanceProcessor, TrainingError, UsageError, train
from gance_hf.data.segmentation import segment
from gance_hf.training import backbone_choice
from gance_hf.training.batching import BatchPlan
from gance_hf.training.optimization import EmbeddingAdversary, build_optimizer
from gance_hf.training.progress import Progress


@pytest.fixture
def fit(backbone, tmp_path):
    def fit(records, name="model", **settings):
        start = {} if "checkpoint" in settings else {"encoder": backbone}
        result = train(records, records[:30], output_dir=tmp_path / name, **(FAST | start | settings))
        return pipeline("joint-extraction", model=str(result.output_dir))

    return fit


def test_the_checkpoint_is_whole_and_holds_nothing_else(trained, backbone):
    assert trained.scores["relations_strict"]["micro"]["f1"] > 0.95
    assert [path.name for path in trained.output_dir.parent.iterdir()] == ["model"]
    files = list(trained.output_dir.iterdir())
    assert {path.suffix for path in files} == {".safetensors", ".json", ".md", ".py"}
    assert len({path.stat().st_mode for path in files}) == 1
    assert json.loads((trained.output_dir / "config.json").read_text())["threshold"] == trained.threshold
    assert not any(backbone.encode() in path.read_bytes() for path in files)


def test_nested_symmetric_multiple_and_self_relations_are_learnt(fit):
    patterns = [
        ("{Person} founded and runs [Bank of {Place}|Company].", [(0, 1, "founded"), (0, 1, "runs"), (1, 2, "in")]),
        ("{Person} married {Person}.", [(0, 1, "married"), (1, 0, "married")]),
        ("{Person} praised self.", [(0, 0, "praised")]),
    ]
    extract = fit(corpus(150, patterns=patterns))
    bank, wedding, praise = extract(
        ["Euler founded and runs Bank of Oslo.", "Kepler married Darwin.", "Euler praised self."]
    )
    assert triples(bank) == {
        ("Euler", "founded", "Bank of Oslo"),
        ("Euler", "runs", "Bank of Oslo"),
        ("Bank of Oslo", "in", "Oslo"),
    }
    assert [(r["head"], r["tail"], r["type"], r["symmetric"]) for r in wedding["relations"]] == [
        (0, 1, "married", True)
    ]
    assert triples(praise) == {("Euler", "praised", "Euler")}


def test_relations_across_sentences_are_learnt_and_decided_once(fit):
    patterns = [("It rained all day. {Person} moved. She lives in {Place}. It rained all day.", [(0, 1, "lives_in")])]
    extract = fit(corpus(40, patterns=patterns))
    record = extract("It rained all day. Euler moved. She lives in Oslo. " * 3)
    assert extract.processor.window_sentences == 2
    assert [(r["head"], r["tail"]) for r in record["relations"]] == [(0, 1), (2, 3), (4, 5)]


def test_untyped_entities_without_relations(fit):
    records = [{"text": r["text"], "entities": [e | {"type": None} for e in r["entities"]]} for r in corpus(100)]
    record = fit(records)("Euler lives in Oslo.")
    assert [(entity["text"], entity["type"]) for entity in record["entities"]] == [
        ("Euler", "Entity"),
        ("Oslo", "Entity"),
    ]
    assert record["relations"] == []


def test_fine_tuning_on_new_labels_starts_from_what_was_known(fit, checkpoint):
    patterns = [*PATTERNS, ("{Person} founded {Company}.", [(0, 1, "founded")])]
    frozen = {"epochs": 1, "encoder_learning_rate": 0, "head_learning_rate": 0}
    extract = fit(corpus(30, patterns=patterns), checkpoint=checkpoint, **frozen)
    assert extract.model.config.relation_types == ["founded", "lives_in", "works_for"]
    assert triples(extract("Euler lives in Oslo.", threshold=0.5)) == {("Euler", "lives_in", "Oslo")}


def test_a_seed_repeats(fit, checkpoint):
    settings = {"checkpoint": checkpoint, "epochs": 1, "adversarial_norm": 1, "gradient_accumulation_steps": 2}
    runs = [
        fit(corpus(30), f"run{n}", seed=seed, **settings | {"precision": "bf16"}) for n, seed in enumerate([1, 1, 2])
    ]
    first, again, other = (run.model.fingerprint() for run in runs)
    assert first == again != other


def test_trackers_get_the_loss_and_the_scores(fit, checkpoint):
    logged = []

    class Tracker(GeneralTracker):
        name, requires_logging_directory, tracker = "list", False, None

        def log(self, values, step=None):
            logged.extend(values)

    fit(corpus(30), checkpoint=checkpoint, epochs=1, report_to=[Tracker()])
    assert {"train/loss", "dev/relations_strict_f1"} <= set(logged)
    with pytest.raises(UsageError, match="not installed"):
        fit(corpus(30), "other", report_to=["nonesuch"])


def test_a_nan_loss_is_explained_and_nothing_is_saved(fit, tmp_path):
    with pytest.raises(TrainingError, match=r"NaN.*learning rate"):
        fit(corpus(50), encoder_learning_rate=1e30, head_learning_rate=1e30)
    assert not list(tmp_path.iterdir())


def test_zero_f1_is_explained_and_the_old_model_stays(fit, checkpoint, tmp_path):
    shutil.copytree(checkpoint, tmp_path / "model")
    with pytest.raises(TrainingError, match=r"stayed at zero.*--epochs"):
        fit(corpus(30), epochs=2, encoder_learning_rate=0, head_learning_rate=0, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    old, kept = (load_file(f"{folder}/model.safetensors") for folder in (checkpoint, tmp_path / "model"))
    assert all(torch.equal(old[name], kept[name]) for name in old)


def test_only_a_checkpoint_is_overwritten_and_only_on_request(fit, checkpoint, tmp_path):
    shutil.copytree(checkpoint, tmp_path / "model")
    (tmp_path / "model" / "vocab.csv").write_text("mine")
    with pytest.raises(UsageError, match="--overwrite"):
        fit(corpus(30))
    with pytest.raises(UsageError, match="not a gance-hf checkpoint"):
        fit(corpus(30), ".", overwrite=True)
    extract = fit(corpus(30), checkpoint=tmp_path / "model", epochs=1, overwrite=True)
    assert extract.model.config.training_summary["training"]["records"] == 30
    assert (tmp_path / "model" / "vocab.csv").read_text() == "mine"


def test_data_that_cannot_work_is_refused_at_once(tmp_path):
    with pytest.raises(DataError, match="no entities"):
        train([annotated("Nothing.")], output_dir=tmp_path / "model")
    with pytest.raises(DataError, match=r"its own types are \['PER'\]"):
        train(corpus(10), [annotated("[Euler|PER]")], output_dir=tmp_path / "model")


def test_what_cannot_be_learnt_is_reported(fit, checkpoint, caplog):
    odd = annotated("[Eul|Person]er left. He lives in [Oslo|Place].", (0, 1, "lives_in"))
    fit([*corpus(30), odd], checkpoint=checkpoint, epochs=1)
    assert "1 entities start or end inside a word" in caplog.text
    assert "1 relations fit in no window" in caplog.text


@pytest.mark.parametrize("text", ["Пушкин родился в Москве.", "鲁迅出生于绍兴。"])
def test_unreadable_data_gets_a_multilingual_backbone_or_a_warning(backbone, caplog, text):
    choose = functools.partial(backbone_choice.choose_encoder, encoders={"en": backbone, "*": "multilingual"})
    caplog.set_level(logging.WARNING)
    english, foreign = [segment(record, "en") for record in corpus(20)], [segment({"text": text}, "en")]
    processor = GanceProcessor.from_encoder_pretrained(backbone)
    assert choose(english, "en") == backbone
    backbone_choice.warn_if_unreadable(processor, english)
    assert not caplog.text
    assert choose(foreign, "en") == choose(english, "de") == "multilingual"
    backbone_choice.warn_if_unreadable(processor, foreign)
    assert "Using the multilingual backbone" in caplog.text
    assert "cannot read 100%" in caplog.text


def test_batches_keep_the_budget_and_cover_each_epoch():
    lengths = [3 + index * 7 % 40 for index in range(200)] + [500]
    plan = BatchPlan(lengths, budget=100, batches_per_update=4, epochs=2, seed=0, usual_epochs=12)
    batches = [batch for update in plan.epoch(0) for batch in update]
    assert {index for batch in batches for index in batch} == set(range(201))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= 100 for batch in batches)
    assert [len(update) for update in plan.updates()] == [4] * plan.total_updates
    assert plan.epoch(0) != plan.epoch(1)


def test_rates_fall_from_the_heads_down_through_the_backbone(checkpoint):
    model = AutoModel.from_pretrained(checkpoint)
    rates = {
        w: group["peak_lr"] for group in build_optimizer(model, 1e-4, 1e-3, 0.01).param_groups for w in group["params"]
    }
    layers = [layer.output.dense for layer in model.encoder.backbone.encoder.layer]
    modules = [model.decoder.scorer.classifier, *layers[::-1], model.get_input_embeddings()]
    assert [rates[module.weight] for module in modules] == pytest.approx([1e-3, 1e-4, 0.95e-4, 0.9025e-4])


def test_the_adversarial_pass_raises_the_loss(checkpoint, extract):
    model = AutoModel.from_pretrained(checkpoint)
    batch = extract.processor.collate(extract.processor.training_examples(corpus(5), model.config))
    adversary = EmbeddingAdversary(model.get_input_embeddings().requires_grad_(False), 0.1)
    with adversary.watching():
        (clean := model(**batch).loss).backward()
    with adversary.pushing():
        assert model(**batch).loss > clean
    assert model(**batch).loss == clean


def test_letter_case_reaches_a_model_whose_backbone_ignores_it(fit, backbone_of, extract):
    patterns = [("{Person} saw [Rose|Person].", [(0, 1, "saw")]), ("{Person} saw rose.", [])]
    uncased = fit(corpus(100, patterns=patterns), encoder=backbone_of("bert"))
    name, flower = uncased(["Euler saw Rose.", "Euler saw rose."])
    assert (triples(name), triples(flower)) == ({("Euler", "saw", "Rose")}, set())
    assert (uncased.model.config.case_embedding, extract.model.config.case_embedding) == (True, False)


def test_chinese_is_saved_as_chinese_unless_another_language_is_named():
    records = [{"text": "曹雪芹是清代的作家。"}]
    assert [backbone_choice.segmented(records, named)[0] for named in (None, "ja")] == ["zh", "ja"]


@pytest.mark.parametrize(
    ("gold", "f1", "kept"),
    [
        (400, [0.5, 0.7, 0.68], 2),
        (25, [0.5, 0.7, 0.68], 3),
        (25, [0.7, 0.4], 1),
        (25, [0.7, 0.63, 0.56], 2),
        (1, [0.7, 0.0], 1),
    ],
)
def test_a_later_model_is_kept_unless_it_trails_the_best_by_more_than_chance(gold, f1, kept):
    progress = Progress()
    for value in f1:
        progress.update += 1
        progress.record({key: {"micro": {"f1": value, "gold": gold}} for key in ("entities", "relations_strict")}, True)
    assert progress.best_update == kept
