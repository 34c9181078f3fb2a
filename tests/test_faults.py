"""Broken models, full disks and outputs in the wrong place: a short message, and nothing lost or run."""

import errno
import io
import json
import shutil
import stat
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import torch
from toy import FAST, corpus, write_jsonl
from transformers import AutoModel, pipeline

import gance_command
import gance_hf
from gance_hf import UsageError, hub
from gance_hf.training.run_folder import RunFolder


@pytest.fixture
def model(checkpoint, tmp_path):
    return Path(shutil.copytree(checkpoint, tmp_path / "model"))


@pytest.fixture
def data(tmp_path):
    return write_jsonl(tmp_path / "data.jsonl", corpus(60))


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def plant_code(folder, monkeypatch):
    """Return a file that the folder's code would make, with consent waiting on standard input."""
    (folder / "mark.py").write_text(f"open({str(folder / 'ran')!r}, 'w')\nclass K: pass")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Yes\nYes\n")))
    return folder / "ran"


def test_a_tokenizer_s_code_is_not_run(model, data, gance, monkeypatch):
    ran = plant_code(model, monkeypatch)
    own_class = {"tokenizer_class": "K", "auto_map": {"AutoTokenizer": ["mark.K", "mark.K"]}}
    edit(model / "tokenizer_config.json", lambda config: config.update(own_class))
    assert "code of its own" in gance("extract", model, data, status=1)
    with pytest.raises(UsageError, match="code of its own"):
        pipeline("joint-extraction", model=str(model))
    assert not ran.exists()


@pytest.mark.parametrize("command", ["inspect", "train"])
def test_a_backbone_s_code_is_not_run(backbone, data, gance, tmp_path, monkeypatch, command):
    folder = Path(shutil.copytree(backbone, tmp_path / "backbone"))
    ran = plant_code(folder, monkeypatch)
    edit(folder / "config.json", lambda config: config.update(model_type="own", auto_map={"AutoConfig": "mark.K"}))
    output = ["--output", tmp_path / "out"] * (command == "train")
    assert "code of its own" in gance(command, data, "--encoder", folder, *output, status=1)
    assert not ran.exists()


def test_a_planted_resume_state_runs_no_code(tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    folder = RunFolder(tmp_path / "out")
    with folder.working({}):
        folder.save_state({"progress": Planted()}, update=1, best_update=0)
    with pytest.raises(UsageError, match="damaged"):
        folder.load_state()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda config: config["relation_types"].append("more"), "do not have the shapes"),
        (lambda config: config["encoder_config"].update(num_hidden_layers=1), "has no place for"),
        (lambda config: config.update(format_version="3.0"), "upgrade gance-hf"),
        (lambda config: config.update(threshold="high"), "threshold"),
        (lambda config: config["encoder_config"].update(model_type="future"), "future"),
    ],
)
def test_a_config_that_does_not_fit(model, data, gance, change, cause):
    edit(model / "config.json", change)
    message = gance("extract", model, data, status=1)
    assert cause in message and len(message) < 800


def test_what_is_no_checkpoint(model, backbone, data, gance):
    assert "no such folder" in gance("extract", "./mistyped", data, status=1)
    with pytest.raises(UsageError, match="not a gance-hf checkpoint"):
        pipeline("joint-extraction", model=backbone)
    AutoModel.from_pretrained(model).save_pretrained(model / "alone")
    with pytest.raises(UsageError, match=r"processor\.save_pretrained"):
        pipeline("joint-extraction", model=str(model / "alone"))


def test_another_model_s_tokenizer(model, data, gance):
    edit(model / "tokenizer.json", lambda content: content["model"]["vocab"].update({"ĠOslo": 9999}))
    assert "another model's" in gance("extract", model, data, status=1)


def test_a_processor_that_fails_to_load_is_not_replaced_by_another(checkpoint):
    with pytest.raises(UsageError, match="no processor could be loaded"):
        pipeline("joint-extraction", model=checkpoint, processor="./no/such")


def test_saving_over_a_checkpoint_keeps_other_files_and_permissions(model, extract):
    (model / "vocab.txt").write_text("mine")
    (model / "model.safetensors").chmod(0o600)
    names = set(model.iterdir())
    extract.save_pretrained(model)
    assert set(model.iterdir()) == names
    assert stat.S_IMODE((model / "model.safetensors").stat().st_mode) == 0o600


def test_too_little_room_shows_before_training(backbone, data, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1000))
    with pytest.raises(UsageError, match="make room"):
        gance_hf.train(data, output_dir=tmp_path / "out", encoder=backbone)
    assert list(tmp_path.iterdir()) == [data]


def test_a_disk_that_fills_in_training_is_named(checkpoint, data, tmp_path, monkeypatch):
    settings = FAST | {"output_dir": tmp_path / "out", "checkpoint": checkpoint, "epochs": 2}
    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"out\.partial.*disk is full.*--resume"):
        patch.setattr(torch, "save", Mock(side_effect=RuntimeError("unexpected pos 1307008 vs 1306896")))
        gance_hf.train(data, **settings)
    assert gance_hf.train(data, **settings, resume=True).output_dir.exists()


def test_a_failed_save_leaves_the_checkpoint(model, extract, monkeypatch):
    def cut_short(folder):
        Path(folder, "tokenizer.json").write_text("{")
        raise OSError(errno.ENOSPC, "No space left on device")

    before = {file.name: file.read_bytes() for file in model.iterdir()}
    monkeypatch.setattr(type(extract.processor), "save_pretrained", lambda self, folder: cut_short(folder))
    with pytest.raises(OSError, match="No space"):
        extract.save_pretrained(model)
    assert {file.name: file.read_bytes() for file in model.iterdir()} == before


def test_the_user_s_files_outlast_a_kill_while_a_checkpoint_is_replaced(model, extract, monkeypatch):
    (model / "notes.txt").write_text("mine")
    folder = RunFolder(model, overwrite=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), folder.working({}):
        patch.setattr(RunFolder, "_move_result_in", Mock(side_effect=KeyboardInterrupt))
        folder.finish(extract.model, extract.processor)
    with folder.working({}):
        assert (model / "notes.txt").read_text() == "mine"


def test_an_output_is_no_input_under_another_name(model, data, gance, monkeypatch):
    before = data.read_bytes()
    assert "also an input" in gance("extract", model, data, "--output", model / "config.json", "--overwrite", status=1)
    with data.open() as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", stream)
        assert "also an input" in gance("extract", model, "-", "--output", data, "--overwrite", status=1)
    with data.open("a") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        assert "also an input" in gance("extract", model, data, status=1)
    assert data.read_bytes() == before


def test_a_replaced_file_stays_private(checkpoint, data, gance, tmp_path):
    output = tmp_path / "out.jsonl"
    output.touch(0o600)
    for command in (["convert"], ["extract", checkpoint]):
        gance(*command, data, "--output", output, "--overwrite")
        assert stat.S_IMODE(output.stat().st_mode) == 0o600


def test_a_repository_is_made_only_for_a_run_that_starts(checkpoint, data, gance, tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "HfApi", api := Mock())
    create = api.return_value.create_repo
    create.return_value.repo_id = "me/x"
    command = ["train", data, "--output", tmp_path / "out", "--epochs", 1, "--push-to-hub", "me/x", "--private"]
    gance(*command, "--encoder", tmp_path, status=1)
    create.assert_not_called()
    gance(*command, "--from", checkpoint)
    assert create.call_args_list[0].kwargs["private"] is True


def test_ctrl_c_during_start_up(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr("builtins.__import__", Mock(side_effect=KeyboardInterrupt))
        status = gance_command.main()
    assert (status, capsys.readouterr().err) == (130, "gance: interrupted.\n")
