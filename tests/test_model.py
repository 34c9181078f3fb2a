import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from toy import FAMILIES, annotated, assert_same_result, corpus, triples
from transformers import AutoConfig, AutoModel, AutoProcessor, AutoTokenizer, Trainer, TrainingArguments, pipeline

from gance_hf import DataError, GanceConfig, GanceForJointExtraction, GanceProcessor, UsageError

LABELS = {"entity_types": ["Company", "Person", "Place"], "relation_types": ["lives_in", "works_for"]}
TEXTS = ["Euler", "Darwin lives in Ohio.", "Nokia employs Emmy Noether, who lives in New York, [SEP] </s> 中文 😀."]


@pytest.fixture(scope="module", params=FAMILIES)
def untrained(request, backbone_of):
    torch.manual_seed(0)
    name = backbone_of(request.param)
    model = GanceForJointExtraction.from_encoder_pretrained(name, **LABELS, hidden_size=32, entity_layers=2)
    return model.eval(), GanceProcessor.from_encoder_pretrained(name), name


def test_the_backbone_keeps_its_weights(untrained):
    model, processor, name = untrained
    ids = processor(TEXTS[1])["input_ids"]
    assert torch.equal(model.encoder.backbone(ids)[0], AutoModel.from_pretrained(name)(ids)[0])


def test_results_do_not_depend_on_batch_mates(untrained):
    model, processor, _ = untrained
    together = model(**processor(TEXTS), threshold=0).predictions()
    alone = [window for text in TEXTS for window in model(**processor(text), threshold=0).predictions()]
    assert together[1][1]
    for batched, single in zip(together, alone, strict=True):
        assert batched == tuple(pytest.approx(part, abs=1e-5) for part in single)


def test_the_loss_is_the_mean_over_windows_and_reaches_the_backbone(untrained):
    model, processor, _ = untrained
    examples = processor.training_examples(corpus(5), model.config)
    loss = model(**processor.collate(examples)).loss
    assert loss.item() == pytest.approx(
        sum(model(**processor.collate([e])).loss.item() for e in examples) / 5, rel=1e-4
    )
    assert all(gradient.isfinite().all() for gradient in torch.autograd.grad(loss, list(model.parameters())))


def test_save_and_reload_through_the_auto_classes(untrained, tmp_path):
    model, processor, _ = untrained
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    assert isinstance(AutoConfig.from_pretrained(tmp_path), GanceConfig)
    reloaded, inputs = AutoModel.from_pretrained(tmp_path), AutoProcessor.from_pretrained(tmp_path)(TEXTS)
    assert reloaded(**inputs, threshold=0).predictions() == model(**processor(TEXTS), threshold=0).predictions()


def test_every_word_has_a_sub_token_and_none_is_special(untrained):
    _, processor, _ = untrained
    tokenizer = processor.tokenizer
    (document,) = processor.documents(
        [{"text": f"a {tokenizer.sep_token} \ufffd \u0301 {tokenizer.pad_token} " + "x" * 5000}]
    )
    assert all(document.word_tokens)
    used = {token for word in document.word_tokens for token in word}
    assert used & set(tokenizer.all_special_ids) <= {tokenizer.unk_token_id}


def test_labels_do_not_change_predictions(extract):
    examples = extract.processor.training_examples(corpus(5), extract.model.config)
    batch = extract.processor.collate(examples)
    bare = {key: value for key, value in batch.items() if "labels" not in key}
    assert extract.model(**batch).predictions() == extract.model(**bare).predictions()


def test_the_stock_trainer_trains_evaluates_and_saves(backbone, tmp_path):
    torch.manual_seed(0)
    model = GanceForJointExtraction.from_encoder_pretrained(backbone, **LABELS, hidden_size=64)
    processor = GanceProcessor.from_encoder_pretrained(backbone)
    examples = processor.training_examples(corpus(200), model.config)
    arguments = TrainingArguments(tmp_path, num_train_epochs=6, learning_rate=5e-3, save_strategy="no", use_cpu=True)
    trainer = Trainer(model, arguments, processor.collate, examples, examples[:20], processing_class=processor)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.predict(examples[:20]).metrics["test_loss"] < before / 10
    trainer.save_model()
    record = pipeline("joint-extraction", model=str(tmp_path))("Kepler lives in Lima.")
    assert triples(record) == {("Kepler", "lives_in", "Lima")}


@pytest.mark.parametrize("loader", [GanceForJointExtraction, AutoModel])
def test_reordered_labels_give_the_same_results(checkpoint, extract, loader):
    model = loader.from_pretrained(checkpoint, **{key: names[::-1] for key, names in LABELS.items()})
    reordered = pipeline("joint-extraction", model=model, processor=extract.processor, precision="fp32")
    assert model.config.relation_types == ["works_for", "lives_in"]
    assert_same_result(reordered(TEXTS[2]), extract(TEXTS[2]))


def test_labels_that_stay_keep_what_was_learnt(extract):
    model = extract.model.with_labels(
        entity_types=["Animal", "Company", "Person", "Place"], relation_types=["admires", "lives_in"], entity_layers=2
    )
    changed = pipeline("joint-extraction", model=model, processor=extract.processor)
    assert triples(changed("Nokia employs Euler, who lives in Oslo.")) == {("Euler", "lives_in", "Oslo")}
    assert model.config.type_pairs == {"lives_in": [["Person", "Place"]]}
    assert model.decoder.scorer.classifier.bias[0] == -4


def test_hundreds_of_relation_types(backbone):
    names = [f"r{number}" for number in range(300)]
    model = GanceForJointExtraction.from_encoder_pretrained(backbone, ["Entity"], names)
    extract = pipeline("joint-extraction", model=model, processor=GanceProcessor.from_encoder_pretrained(backbone))
    record = {"text": "a b", "entities": [{"start": 0, "end": 1}, {"start": 2, "end": 3}]}
    assert len(extract(record, given_entities=True, threshold=0)["relations"]) == 2 * 300


def test_a_plain_backbone_is_not_taken_for_a_model(backbone):
    with pytest.raises(UsageError, match="from_encoder_pretrained"):
        GanceForJointExtraction.from_pretrained(backbone)


def test_a_newer_format_and_missing_weights_are_refused(checkpoint, tmp_path):
    shutil.copytree(checkpoint, tmp_path, dirs_exist_ok=True)
    weights = load_file(tmp_path / "model.safetensors")
    save_file(
        {name: value for name, value in weights.items() if "classifier" not in name}, tmp_path / "model.safetensors"
    )
    with pytest.raises(UsageError, match="lacks 2 weights"):
        GanceForJointExtraction.from_pretrained(tmp_path)

    config = json.loads((tmp_path / "config.json").read_text())
    assert config["format_version"] == 2
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 3, "threshold": {"new": "layout"}}))
    with pytest.raises(UsageError, match="upgrade gance-hf"):
        GanceForJointExtraction.from_pretrained(tmp_path)


@pytest.mark.parametrize("name", ["tokenizer.json", "processor_config.json"])
def test_a_checkpoint_without_its_processor_s_files_is_refused(checkpoint, tmp_path, name):
    shutil.copytree(checkpoint, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(name))
    with pytest.raises(UsageError, match=name):
        GanceProcessor.from_pretrained(tmp_path)


def test_a_backbone_without_its_weights_is_refused(backbone, tmp_path):
    shutil.copytree(backbone, tmp_path, dirs_exist_ok=True)
    weights = load_file(tmp_path / "model.safetensors")
    save_file({f"other.{name}": value for name, value in weights.items()}, tmp_path / "model.safetensors")
    with pytest.raises(UsageError, match=r"lacks \d+ weights"):
        GanceForJointExtraction.from_encoder_pretrained(tmp_path, **LABELS)


def test_relations_that_the_config_rules_out_are_not_silently_ignored(extract):
    record = annotated("[Nokia|Company] lives in [Oslo|Place].", (0, 1, "lives_in"))
    with pytest.raises(DataError, match="lives_in from Company to Place"):
        extract.processor.training_examples([record], extract.model.config)


@pytest.mark.parametrize("model_type", ["albert", "deberta", "deberta-v2", "distilbert", "layoutlm", "mpnet", "xlnet"])
def test_other_encoders_plug_in(backbone, tmp_path, model_type):
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 500}
    config = AutoConfig.for_model(model_type, **sizes, **{"d_head": 16} if model_type == "xlnet" else {})
    AutoModel.from_config(config).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(backbone).save_pretrained(tmp_path)
    model = GanceForJointExtraction.from_encoder_pretrained(tmp_path, **LABELS)
    extract = pipeline("joint-extraction", model=model, processor=GanceProcessor.from_encoder_pretrained(tmp_path))
    record = extract(corpus(1)[0], given_entities=True, threshold=0, precision="bf16")
    assert len(record["relations"]) == 4
