import json
import logging
import shutil
from itertools import product

import pytest
import torch
from toy import PATTERNS, annotated, assert_same_result, corpus, triples, write_jsonl
from transformers import AutoModelForTokenClassification, AutoTokenizer, BertTokenizer, pipeline

import gance_hf
from gance_hf import DataError, GanceForJointExtraction, UsageError, build_model
from gance_hf.cli import main
from gance_hf.data.segmentation import segment
from gance_hf.decoders import DECODERS
from gance_hf.encoders import ENCODERS
from gance_hf.subwords import Subwords
from gance_hf.taggers import load_tagger
from gance_hf.training.backbone_choice import choose_encoder
from gance_hf.training.presets import PRESETS

TEXTS = ["Nokia employs Euler, who lives in New York.", "", "Euler \ud83d [SEP] 中文 😀\u200b", "a b " * 200]
TWO_SUBJECTS = (
    "{Person} lives in {Place} and {Person} works for {Company}.",
    [(0, 1, "lives_in"), (2, 3, "works_for")],
)
QUICK = {"epochs": 8, "batch_tokens": 96, "encoder_learning_rate": 3e-3, "precision": "fp32"}
SMALL = {"hidden_size": 64, "dropout": 0.1}
GANCE = {"preset": "gance", "epochs": 12, "batch_tokens": 48, "precision": "fp32", "model_settings": {"dropout": 0.1}}


def extractor(model, processor):
    return pipeline("joint-extraction", model=model, processor=processor, precision="fp32")


@pytest.mark.parametrize(("encoder", "decoder"), list(product(ENCODERS, DECODERS)))
def test_any_encoder_works_with_any_decoder(backbone, tagger, tmp_path, encoder, decoder):
    data = corpus(160, patterns=[*PATTERNS, TWO_SUBJECTS])
    settings = {"model_settings": SMALL | {"encoder_type": encoder, "decoder_type": decoder, "fan_in_init": True}}
    settings["model_settings"] |= {"lstm_layers": 1} if encoder == "bilstm" else {}
    settings |= {"taggers": [tagger, "rjieba"]} if encoder == "tagged" else {}
    settings |= QUICK | {"encoder": backbone, "adversarial_norm": 0, "head_learning_rate": 5e-3, "epochs": 12}
    result = gance_hf.train(data[:130], data[130:], output_dir=tmp_path / "model", **settings)
    assert result.scores["relations_strict"]["micro"]["f1"] > 0.8

    extract = pipeline("joint-extraction", model=str(result.output_dir), precision="fp32")
    assert gance_hf.score(extract(data[130:]), data[130:])["relations_strict"] == result.scores["relations_strict"]
    extract.save_pretrained(tmp_path / "again")
    reloaded = pipeline("joint-extraction", model=str(tmp_path / "again"), precision="fp32")
    together = extract(TEXTS)
    assert reloaded(TEXTS) == together
    for text, record in zip(TEXTS, together, strict=True):
        assert_same_result(extract(text), record)
    assert triples(extract(data[2], given_entities=True)) == triples(data[2])
    assert triples(extract(data[2]["text"], precision="bf16")) == triples(extract(data[2]["text"]))

    labels = {"entity_types": ["Zoo", "Place", "Person", "Company"], "relation_types": ["works_for", "x", "lives_in"]}
    changed = extractor(extract.model.with_labels(**labels), extract.processor)
    assert triples(changed(TEXTS[0])) == triples(together[0])

    examples = extract.processor.training_examples(data[:6], extract.model.config)
    losses = [extract.model(**extract.processor.collate(part)).loss for part in (examples, *zip(examples))]
    assert losses[0].item() == pytest.approx(sum(losses[1:]).item() / 6, abs=1e-3)


def test_the_cascade_learns_untyped_triples_and_finds_every_subject(backbone, tagger, tmp_path):
    rows = [{"text": r["text"], "triple_list": sorted(triples(r))} for r in corpus(170, patterns=[TWO_SUBJECTS])]
    # Where one person is named twice, the closer mention would teach that the second subject lives in the place.
    rows = [row for row in rows if len({subject for subject, _, _ in row["triple_list"]}) == 2]
    source = shutil.copytree(tagger, tmp_path / "tagger")
    command = ["train", write_jsonl(tmp_path / "triples.jsonl", rows), "--output", tmp_path / "model", "--epochs", 16]
    command += ["--preset", "cascade", "--encoder", backbone, "--tagger", source, "--batch-tokens", 96]
    command += ["--set", "xception=True", "--set", "recurrent_unit=gru", "--set", "hidden_size=64"]
    assert main([*map(str, command), "--set", "dropout=0.1", "--head-learning-rate", "5e-3"]) == 0
    shutil.rmtree(source)

    record = pipeline("joint-extraction", model=str(tmp_path / "model"))(
        "Euler lives in Lima and Darwin works for Nokia."
    )
    assert triples(record) == {("Euler", "lives_in", "Lima"), ("Darwin", "works_for", "Nokia")}
    assert {entity["type"] for entity in record["entities"]} == {"Entity"}
    assert not any(str(tmp_path) in path.read_text() for path in (tmp_path / "model").rglob("*.json"))


def test_latin_words_in_chinese_text_keep_their_offsets(backbone_of, tmp_path):
    pairs = product(["王芳", "Euler", "李明", "Ada"], ["IBM", "华为", "Nokia", "腾讯"], ["", "😀 ", "据说，"])
    data = [annotated(f"{lead}[{who}|人]在[{where}|公司]工作。", (0, 1, "就职")) for who, where, lead in pairs]
    settings = QUICK | {"encoder": backbone_of("roberta"), "model_settings": SMALL, "head_learning_rate": 5e-3}
    result = gance_hf.train(data * 2, data, output_dir=tmp_path / "model", preset="cascade", **settings)
    extract = pipeline("joint-extraction", model=str(result.output_dir))
    assert [tagger.name for tagger in extract.processor.taggers] == ["rjieba"]
    entities = extract("😀 Euler在IBM工作。")["entities"]
    assert [(entity["start"], entity["end"], entity["type"]) for entity in entities] == [(2, 7, "人"), (8, 11, "公司")]


def test_jieba_marks_each_character_s_word_and_part_of_speech():
    jieba = load_tagger("rjieba")
    (tags,) = jieba.tag([segment({"text": "😀 周杰伦在IBM"}, "zh")])
    names = list(jieba.numbers)
    assert [(names[tag // 2], tag % 2) for tag in tags[1:]] == [("nr", 0), ("nr", 1), ("nr", 1), ("p", 0), ("eng", 0)]


def test_tags_come_from_the_raw_text_and_cover_long_sentences(backbone, tagger):
    model, processor = build_model(corpus(5), preset="cascade", encoder=backbone, taggers=tagger)
    (labelled,) = processor.training_examples(corpus(1), model.config)
    assert processor(corpus(1)[0]["text"])["word_tags"][0].tolist() == list(map(list, labelled["word_tags"]))
    text = "Darwin lives in Ohio"
    inputs = AutoTokenizer.from_pretrained(tagger)(f" {text}", return_tensors="pt")
    best = AutoModelForTokenClassification.from_pretrained(tagger)(**inputs).logits.argmax(2)[0]
    short, long = processor.taggers[0].tag([segment({"text": item}, "en") for item in (text, f"{text} " * 100)])
    assert short == [best[inputs.word_ids().index(word)] for word in range(4)]
    assert len(long) == 400


def test_chinese_gets_the_chinese_backbone_and_its_capitals_are_read():
    encoders = PRESETS["cascade"].encoders
    assert choose_encoder([segment({"text": "鲁迅出生于绍兴。"}, "en")], "en", encoders).endswith("bert-base-chinese")
    vocabulary = {token: number for number, token in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ibm"])}
    assert Subwords(BertTokenizer(vocabulary, do_lower_case=False)).tokenize(["IBM", "X"]) == {"IBM": [5], "X": [1]}


def test_frozen_features_are_computed_once_and_change_nothing(backbone, tmp_path, monkeypatch):
    from gance_hf.encoders import bilstm

    windows, word_states = [], bilstm.word_states

    def counted(model, batch, **options):
        windows.extend(batch.input_ids)
        return word_states(model, batch, **options)

    monkeypatch.setattr(bilstm, "word_states", counted)
    data = list({record["text"]: record for record in corpus(100)}.values())
    settings = GANCE | {"encoder": backbone, "feature_cache": tmp_path / "features"}
    for runs, name in enumerate(("first", "second"), 1):
        gance_hf.train(data[10:], data[:10], output_dir=tmp_path / name, **settings)
        assert len(windows) == len(data) + runs * 2 * 10  # calibrating reads as users will, without the cache
    next((tmp_path / "features").rglob("*.npy")).write_bytes(b"")
    assert len({(tmp_path / name / "model.safetensors").read_bytes() for name in ("first", "second")}) == 1

    extract = pipeline("joint-extraction", model=str(tmp_path / "first"), precision="fp32")
    untouched = build_model(data, preset="gance", encoder=backbone)[0].encoder.backbone.state_dict()
    assert all(torch.equal(value, untouched[key]) for key, value in extract.model.encoder.backbone.state_dict().items())
    cached = GanceForJointExtraction.from_pretrained(tmp_path / "first")
    cached.encoder.cache_features(tmp_path / "features")
    for found, wanted in zip(extractor(cached, extract.processor)(data), extract(data), strict=True):
        assert_same_result(found, wanted, tolerance=0.01)


@pytest.mark.parametrize("frozen", [True, False])
def test_the_backbone_learns_only_if_it_is_not_frozen(backbone, frozen):
    model, processor = build_model(
        corpus(5), preset="gance", encoder=backbone, model_settings={"freeze_backbone": frozen}
    )
    model(**processor.collate(processor.training_examples(corpus(5), model.config))).loss.backward()
    assert model.encoder.backbone.training != frozen
    assert {weights.grad is None for weights in model.encoder.backbone.parameters()} == {frozen}
    assert model.encoder.mix.logits.grad.any()


@pytest.mark.parametrize(
    "content",
    [
        "the 1 0 0\n\xa0 2 2 2\n\x85 3 3 3\nOhio 0 1 0\n. . . 5 5 5\nlives 0 0 1e0\n",
        "4 3\nthe 1 0 0 \nOhio 0 1 0 \n. . . 5 5 5 \nlives 0 0 1 \n",
        "\ufeff4 3\r\nthe\t1\t0\t0\r\n\r\nOhio 0  1 0\r\n. . . 5 5 5\r\nlives 0 0 1",
    ],
    ids=["glove", "word2vec", "windows"],
)
def test_word_vectors_come_from_a_file(tmp_path, content):
    (tmp_path / "vectors.txt").write_text(content, encoding="utf-8", newline="")
    model, processor = build_model(corpus(20), preset="gance", encoder="none", word_vectors=tmp_path / "vectors.txt")
    vectors = model.get_input_embeddings()(processor("The cat lives Ohio")["word_ids"])
    assert vectors.tolist() == [[[1, 0, 0], [0, 0, 0], [0, 0, 1], [0, 1, 0]]]
    model(**processor.collate(processor.training_examples(corpus(5), model.config))).loss.backward()
    assert model.get_input_embeddings().weight.grad is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"in 1 2\nof 1\n", "line 2: expected a word and 2"),
        (b"in 1,5\n", "line 1"),
        (b"zzz 1\n", "none of the"),
        (b"", "none"),
    ],
)
def test_broken_word_vectors_are_refused(tmp_path, content, message):
    (tmp_path / "vectors.txt").write_bytes(content)
    with pytest.raises(DataError, match=message):
        build_model(corpus(20), preset="gance", encoder="none", word_vectors=tmp_path / "vectors.txt")


def test_a_model_without_a_backbone_trains_and_is_fine_tuned_as_its_preset(tmp_path, caplog):
    caplog.set_level(logging.WARNING)
    gance_hf.train(corpus(100), output_dir=tmp_path / "first", encoder="none", **GANCE)
    result = gance_hf.train(corpus(100), output_dir=tmp_path / "second", checkpoint=tmp_path / "first", epochs=4)
    assert not caplog.text
    assert result.scores["relations_strict"]["micro"]["f1"] > 0.8
    config = json.loads((tmp_path / "second" / "config.json").read_text())
    assert config["training_summary"]["settings"].items() >= {"preset": "gance", **PRESETS["gance"].training}.items()
    assert "without a backbone" in (tmp_path / "second" / "README.md").read_text()
    with pytest.raises(UsageError, match="has the preset gance"):
        build_model(corpus(5), checkpoint=tmp_path / "first", preset="cascade")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_settings": {"label_gate": False}}, "no settings"),
        ({"preset": "gance", "model_settings": {"label_gate": "no"}}, "label_gate"),
        ({"preset": "gance", "model_settings": {"lstm_layers": 0}}, "more than 0"),
        ({"model_settings": {"dropout": 1}}, "under 1"),
        ({"model_settings": {"decoder_type": "other"}}, "must be one of"),
        ({"word_vectors": "vectors.txt"}, "only the gance"),
        ({"preset": "gance", "word_vectors": "vectors.txt", "model_settings": {"word_size": 5}}, "their own width"),
        ({"taggers": "rjieba"}, "only the cascade"),
        ({"encoder": "none"}, "needs a transformer"),
    ],
)
def test_settings_that_a_model_would_ignore_are_refused(backbone, settings, message):
    with pytest.raises(UsageError, match=message):
        build_model(corpus(5), **{"encoder": backbone} | settings)


def test_the_cascade_refuses_data_without_relations_and_an_untrained_tagger(backbone):
    with pytest.raises(UsageError, match="no relation types"):
        build_model([annotated("[Ohio|Place]")], preset="cascade", encoder=backbone, taggers=[])
    with pytest.raises(UsageError, match="not a trained token classifier"):
        build_model(corpus(5), preset="cascade", encoder=backbone, taggers=backbone)
