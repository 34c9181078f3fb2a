import runpy
import sys

import pytest
from toy import ROOT, corpus, run_python, write_jsonl

from gance_hf import GanceConfig, GanceForJointExtraction, load_annotations

EXAMPLES = ROOT / "examples"


@pytest.fixture
def run_example(monkeypatch, capsys):
    def run_example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__"), capsys.readouterr().out

    return run_example


def test_finetune_under_accelerate_launch(backbone, tmp_path):
    data = write_jsonl(tmp_path / "train.jsonl", corpus(300))
    launch = ["-m", "accelerate.commands.accelerate_cli", "launch", "--cpu", EXAMPLES / "finetune.py"]
    printed = run_python(*launch, data, tmp_path / "model", "--encoder", backbone, "--epochs", 30)
    scores = GanceConfig.from_pretrained(tmp_path / "model").training_summary["scores"]
    assert float(printed.split()[-1]) == pytest.approx(scores["relations_strict"]["micro"]["f1"], abs=1e-3)


def test_predict(run_example, checkpoint):
    assert "Euler --works_for--> Nokia" in run_example("predict.py", checkpoint, "Euler works for Nokia.")[1]


def test_finetune_with_trainer(run_example, backbone, tmp_path):
    data = write_jsonl(tmp_path / "train.jsonl", corpus(100))
    options = ["--encoder", backbone, "--epochs", 5, "--learning-rate", 3e-3]
    trainer = run_example("finetune_with_trainer.py", data, tmp_path / "model", *options)[0]["trainer"]
    f1 = [row["eval_entities_f1"] for row in trainer.state.log_history if "eval_loss" in row]
    config = GanceForJointExtraction.from_pretrained(tmp_path / "model").config
    assert config.relation_types == ["lives_in", "works_for"]
    assert f1[0] < f1[-1] == pytest.approx(config.training_summary["scores"]["entities"]["micro"]["f1"])


def test_the_sample_is_clean_and_lacks_the_demo_s_names(run_example, checkpoint, caplog):
    sample = load_annotations(EXAMPLES / "sample.jsonl")
    assert "sample.jsonl" not in caplog.text
    paragraph = run_example("predict.py", checkpoint)[0]["PARAGRAPH"]
    for name in ("Hopper", "Remington", "Kamprad", "IKEA", "Maathai", "Nyeri", "Delft"):
        assert name in paragraph
        assert not any(name in text for text in sample["text"])
