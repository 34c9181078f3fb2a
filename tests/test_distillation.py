import json

import pytest
from toy import FAST, corpus, torchrun, triples, write_jsonl
from transformers import pipeline

from gance_hf import DataError, UsageError, distill, extraction, score
from gance_hf.data.held_out import HeldOut
from gance_hf.data.unlabelled import read_test_sets
from gance_hf.training import distillation

IN_SMALL_CHUNKS = """
import sys
import gance_hf

gance_hf.extraction._CHUNK_RECORDS = 30
teacher, texts, output, encoder = sys.argv[1:]
gance_hf.distill(teacher, texts, output_dir=output, encoder=encoder, **SETTINGS)
"""


def test_a_student_learns_from_text_alone(checkpoint, backbone_of, tmp_path):
    texts = [record["text"] for record in corpus(200, seed=3)]
    distill(checkpoint, texts, output_dir=tmp_path / "student", encoder=backbone_of("bert"), **FAST)
    student, test = pipeline("joint-extraction", model=str(tmp_path / "student")), corpus(40, seed=4)
    assert student.model.config.encoder_config.model_type == "bert"
    assert score(student(test), test)["relations_strict"]["micro"]["f1"] > 0.8
    assert "text labelled by a model" in (tmp_path / "student" / "README.md").read_text()


def test_the_command_adds_gold_data_and_keeps_test_sentences_out(gance, checkpoint, backbone, tmp_path, monkeypatch):
    runs = []
    monkeypatch.setattr(distillation, "fit", lambda data, *rest: runs.append(data))
    gold, dev = corpus(2), corpus(3, seed=5)[2:]
    for name, rows in {"gold": gold, "dev": dev}.items():
        write_jsonl(tmp_path / f"{name}.jsonl", rows)
    (tmp_path / "test.json").write_text(
        json.dumps([{"tokens": ["Kepler", "lives", "in", "Lima", "."], "entities": []}])
    )
    (tmp_path / "test.txt").write_text("Darwin works for Nokia.")
    sentences = [
        "Euler lives in Oslo.",
        "Kepler lives in Lima.",
        dev[0]["text"],
        "DARWIN works for Nokia!",
        "It rained.",
    ]
    (tmp_path / "text.txt").write_text(" ".join(sentences))
    monkeypatch.chdir(tmp_path)
    options = "text.txt --train gold.jsonl --dev dev.jsonl --exclude test.json --exclude test.txt --output out"
    gance("distill", checkpoint, *options.split(), "--encoder", backbone)
    (data,) = runs
    assert (data.training[:2], data.development) == (gold, dev)
    assert [(record["text"].strip(), triples(record)) for record in data.training[2:]] == [
        ("Euler lives in Oslo.", {("Euler", "lives_in", "Oslo")}),
        ("It rained.", set()),
    ]


def test_resuming_labels_nothing_twice(checkpoint, backbone, tmp_path, monkeypatch):
    texts, read, runs = [record["text"] for record in corpus(30, seed=3)], [], []
    extract = extraction.Extractor.extract

    def stopped_once(teacher, records):
        read.append(len(records))
        if len(read) == 2:
            raise KeyboardInterrupt
        return extract(teacher, records)

    def run(texts, output="student", **options):
        distill(checkpoint, texts, output_dir=tmp_path / output, encoder=backbone, **options)

    monkeypatch.setattr(extraction, "_CHUNK_RECORDS", 12)
    monkeypatch.setattr(extraction.Extractor, "extract", stopped_once)
    monkeypatch.setattr(distillation, "fit", lambda data, *rest: runs.append(data))
    with pytest.raises(KeyboardInterrupt):
        run(texts)
    with pytest.raises(UsageError, match="pass --resume"):
        run(texts)
    with pytest.raises(UsageError, match="have changed: text"):
        run(texts[1:], resume=True)
    run(texts, resume=True)
    assert read == [12, 12, 12, 6]
    run(texts, "unbroken")
    assert runs[0] == runs[1]
    assert list(tmp_path.iterdir()) == []


def test_a_sentence_is_held_out_even_where_the_splitter_cuts_it():
    held_out = HeldOut([{"text": "Yes. No. Perhaps so."}], "en")
    assert list(held_out.removed_from({"text": "Yes . No . Perhaps so ."})) == []
    assert list(held_out.removed_from({"text": "Yes. It is."})) == [{"text": "Yes. It is."}]


def test_distilling_refuses_what_would_lose_the_teacher_or_learn_nothing(checkpoint, tmp_path):
    with pytest.raises(UsageError, match="is the teacher"):
        distill(checkpoint, ["A text."], output_dir=checkpoint, overwrite=True)
    with pytest.raises(DataError, match="no text to label"):
        distill(checkpoint, corpus(5), corpus(5), output_dir=tmp_path / "out")


@pytest.mark.parametrize("setting", ["A headline\n{}", 'She said: "Well. {} So it goes."', "He left the U.S. {}"])
def test_a_sentence_is_held_out_wherever_it_stands(setting):
    sentence = "Emmy Noether works for Siemens."
    parts = HeldOut([{"text": sentence}], "en").removed_from(
        {"text": f"It rained.\n\n{setting.format(sentence)}\n\nYes."}
    )
    kept = "".join(part["text"] for part in parts)
    assert (kept[:10], "Noether" in kept, kept[-4:]) == ("It rained.", False, "Yes.")


def test_one_test_set_needs_no_list_around_it():
    test = corpus(3)
    assert read_test_sets(test) == read_test_sets([test])
    assert {record["text"] for record in read_test_sets(test)} == {record["text"] for record in test}
    with pytest.raises(DataError, match='"text" is missing'):
        read_test_sets([{"test": test}])


def test_two_processes_share_the_labelling(checkpoint, backbone, tmp_path):
    script, texts = tmp_path / "script.py", tmp_path / "texts.jsonl"
    script.write_text(IN_SMALL_CHUNKS.replace("SETTINGS", repr(FAST)))
    write_jsonl(texts, [{"text": record["text"]} for record in corpus(200, seed=3)])
    torchrun(script, checkpoint, texts, tmp_path / "student", backbone)
    summary = json.loads((tmp_path / "student" / "config.json").read_text())["training_summary"]
    assert summary["training"]["records"] + summary["development"]["records"] == 200
    assert not list(tmp_path.glob("*.partial"))
