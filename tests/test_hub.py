import json
import os
import shutil
import threading

import pytest
import torch
from huggingface_hub import ModelCard
from loopback_hub import LoopbackHub
from toy import ROOT, corpus, run_python, write_jsonl
from transformers import pipeline

from gance_hf import GanceForJointExtraction, UsageError
from gance_hf.model_card import model_card

TEXT = "Nokia employs Euler, who lives in Oslo."
FILES = {"README.md", "config.json", "gance_stub.py", "model.safetensors", "processor_config.json"}
FILES |= {"tokenizer.json", "tokenizer_config.json"}


@pytest.fixture
def hub(tmp_path):
    with LoopbackHub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.environment = os.environ | {
            "HF_ENDPOINT": server.url,
            "HF_HOME": str(tmp_path / "home"),
            "HF_TOKEN": "dummy",
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
        }
        yield server
        server.shutdown()


def test_publish_in_one_commit_and_load_by_name(hub, checkpoint, extract, tmp_path):
    shutil.copytree(checkpoint, tmp_path / "model")
    (tmp_path / "model" / "private-notes.txt").write_text("not for the Hub")
    run_python(ROOT / "examples" / "publish.py", tmp_path / "model", "me/first", "--private", env=hub.environment)
    (commit,) = hub.commits["me/first"]
    assert set(commit) == FILES
    assert hub.private == {"me/first"}
    assert 'model="me/first"' in commit["README.md"].decode()

    script = f"""
import json, gance_hf, transformers
extract = transformers.pipeline("joint-extraction", model="me/first", precision="fp32")
print(json.dumps(extract({TEXT!r})))
extract.push_to_hub("second")
"""
    assert json.loads(run_python("-c", script, env=hub.environment)) == extract(TEXT)
    assert hub.commits["me/second"][0]["model.safetensors"] == commit["model.safetensors"]


def test_a_tagger_is_published_with_its_model(hub, backbone, tagger):
    script = f"""
import gance_hf, transformers
model, processor = gance_hf.build_model({corpus(5)!r}, preset="cascade", encoder={backbone!r}, taggers={str(tagger)!r})
model.push_to_hub("me/cascade", processor)
loaded = transformers.pipeline("joint-extraction", model="me/cascade").processor
print(loaded({TEXT!r})["word_tags"].equal(processor({TEXT!r})["word_tags"]))
"""
    assert run_python("-c", script, env=hub.environment).strip() == "True"
    assert "tagger_0/model.safetensors" in hub.commits["me/cascade"][0]


def test_training_can_publish(hub, checkpoint, tmp_path):
    data = write_jsonl(tmp_path / "train.jsonl", corpus(40))
    options = ["--from", checkpoint, "--epochs", 1, "--output", tmp_path / "model", "--push-to-hub", "me/trained"]
    run_python("-m", "gance_hf", "train", data, *options, env=hub.environment)
    (commit,) = hub.commits["me/trained"]
    assert set(commit) == FILES
    assert commit["model.safetensors"] == (tmp_path / "model" / "model.safetensors").read_bytes()
    assert "| Training | train.jsonl |" in commit["README.md"].decode()


def test_remote_code_needs_no_import_and_saves_again(checkpoint, extract, tmp_path):
    script = f"""
import json
from transformers import AutoModel, AutoProcessor, pipeline
model = AutoModel.from_pretrained({checkpoint!r}, trust_remote_code=True)
processor = AutoProcessor.from_pretrained({checkpoint!r}, trust_remote_code=True)
extract = pipeline("joint-extraction", model={checkpoint!r}, trust_remote_code=True, precision="fp32")
print(json.dumps(extract({TEXT!r})))
model.save_pretrained({str(tmp_path)!r})
processor.save_pretrained({str(tmp_path)!r})
"""
    assert json.loads(run_python("-c", script)) == extract(TEXT)
    assert {path.name for path in tmp_path.iterdir()} == FILES - {"README.md"}


def test_remote_code_serves_a_pipeline_on_its_own(checkpoint, extract):
    script = f"""
import json, transformers
extract = transformers.pipeline("joint-extraction", model={checkpoint!r}, trust_remote_code=True, precision="fp32")
print(json.dumps(extract({TEXT!r})))
"""
    assert json.loads(run_python("-c", script)) == extract(TEXT)


def test_a_saved_pipeline_loses_nothing(checkpoint, extract, tmp_path):
    in_bf16 = pipeline("joint-extraction", model=checkpoint, precision="bf16")
    in_bf16(TEXT)
    in_bf16.save_pretrained(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == FILES
    assert pipeline("joint-extraction", model=str(tmp_path), precision="fp32")(TEXT) == extract(TEXT)


def test_the_card_gives_labels_data_scores_and_usage(trained):
    card = ModelCard.load(trained.output_dir / "README.md")
    assert card.data.eval_results[1].metric_value == round(trained.scores["relations_strict"]["micro"]["f1"], 4)
    for part in ("| lives_in | Person → Place |", "| Training | unnamed | 200 | 360 | 160 |", '"joint-extraction"'):
        assert part in card.text
    assert card.data.base_model is None  # a folder is no Hub repository


def test_the_card_names_a_hub_backbone_and_keeps_labels_as_text(extract):
    model = extract.model.with_labels(relation_types=["<b>a|b</b>"])
    model.config.encoder_is_local, model.config.encoder_config.name_or_path = False, "FacebookAI/roberta-base"
    card = model_card(model, extract.processor, "me/model")
    assert card.data.base_model == "FacebookAI/roberta-base"
    assert r"| \<b\>a\|b\</b\> |" in card.text


def test_the_card_drops_scores_of_earlier_weights(checkpoint, extract):
    model = GanceForJointExtraction.from_pretrained(checkpoint)
    assert "## Scores" in model_card(model, extract.processor, "m").text
    with torch.no_grad():
        model.decoder.scorer.classifier.bias += 1
    assert "## Scores" not in model_card(model, extract.processor, "m").text


def test_a_model_is_not_published_without_a_processor(backbone):
    with pytest.raises(UsageError, match="processor="):
        GanceForJointExtraction.from_encoder_pretrained(backbone, ["A"]).push_to_hub("me/model")
