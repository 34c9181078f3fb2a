import signal
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from toy import FAST, corpus, run_python, torchrun, write_jsonl
from transformers import pipeline

from gance_hf import GanceForJointExtraction, UsageError, score, train
from gance_hf.staging import StagedOutput

SETTINGS = FAST | {"epochs": 6, "adversarial_norm": 0.1}

# Dies, with no chance to clean up, right after it has written half of a model file of the given kind, not the first.
KILLED_WHILE_SAVING = """
import os, signal, sys
from pathlib import Path
import gance_hf, torch

data, output, encoder, kind = sys.argv[1:]
owner, name = {
    "state": (torch, "save"),
    "best": (gance_hf.GanceForJointExtraction, "save_pretrained"),
}[kind]
save, saves = getattr(owner, name), []

def save_and_die(self, path, **options):
    save(self, path, **options)
    saves.append(path)
    if len(saves) == {"state": 4, "best": 2}[kind]:
        os.truncate(path if kind == "state" else Path(path) / "model.safetensors", 1000)
        os.kill(os.getpid(), signal.SIGKILL)

setattr(owner, name, save_and_die)
gance_hf.train(data, data, output_dir=output, encoder=encoder, **SETTINGS)
"""

# Without randomness in the model, two processes must do what one does that accumulates the same two batches.
WITHOUT_NOISE = """
import sys, torch, gance_hf

torch.nn.Dropout.forward = lambda self, inputs: inputs
data, output, checkpoint, steps = sys.argv[1:]
gance_hf.train(data, data, output_dir=output, checkpoint=checkpoint, gradient_accumulation_steps=int(steps), **SETTINGS)
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("data") / "train.jsonl", corpus(101))


@pytest.fixture(scope="module")
def uninterrupted(data, backbone, tmp_path_factory):
    return train(data, data, output_dir=tmp_path_factory.mktemp("whole") / "model", encoder=backbone, **SETTINGS)


@pytest.mark.parametrize("kind", ["state", "best"])
def test_a_run_killed_during_a_save_resumes_to_the_same_weights(data, backbone, uninterrupted, tmp_path, kind):
    output = tmp_path / "model"
    script = KILLED_WHILE_SAVING.replace("SETTINGS", repr(SETTINGS))
    killed = subprocess.run(
        [sys.executable, "-c", script, data, output, backbone, kind], capture_output=True, text=True
    )
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert not output.exists()
    survivors = [GanceForJointExtraction.from_pretrained(path) for path in tmp_path.glob("model.partial/best-*")]
    assert survivors

    settings = SETTINGS | {"output_dir": output, "encoder": backbone}
    with pytest.raises(UsageError, match="--resume"):
        train(data, data, **settings)
    with pytest.raises(UsageError, match="have changed: seed"):
        train(data, data, **settings, seed=5, resume=True)
    with pytest.raises(UsageError, match="have changed: training data"):
        train(corpus(100), data, **settings, resume=True)

    assert train(data, data, **settings, resume=True).scores == uninterrupted.scores
    assert (output / "model.safetensors").read_bytes() == (uninterrupted.output_dir / "model.safetensors").read_bytes()
    assert list(tmp_path.iterdir()) == [output]


def test_two_processes_equal_one_that_accumulates(data, checkpoint, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(WITHOUT_NOISE.replace("SETTINGS", repr(SETTINGS | {"epochs": 2})))
    torchrun(script, data, tmp_path / "two", checkpoint, 1)
    run_python(script, data, tmp_path / "one", checkpoint, 2)

    start, one, two = (
        torch.cat([weights.flatten() for weights in load_file(f"{folder}/model.safetensors").values()])
        for folder in (checkpoint, tmp_path / "one", tmp_path / "two")
    )
    assert (one - two).norm() < 0.02 * (one - start).norm()
    extract = pipeline("joint-extraction", model=str(tmp_path / "two"))
    summary = extract.model.config.training_summary
    assert summary["settings"]["processes"] == 2
    assert summary["scores"] == score(extract(corpus(101)), data)


def test_two_runs_cannot_share_an_output(tmp_path):
    with StagedOutput(tmp_path / "out").working({}), pytest.raises(UsageError, match="another run"):
        StagedOutput(tmp_path / "out", overwrite=True).working({}).__enter__()


def test_a_folder_of_the_user_s_is_not_taken_for_unfinished_work(tmp_path):
    (tmp_path / "out.partial" / "mine").mkdir(parents=True)
    with pytest.raises(UsageError, match="in the way"):
        StagedOutput(tmp_path / "out", overwrite=True).check()
