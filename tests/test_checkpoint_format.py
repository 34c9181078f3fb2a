"""A checkpoint of format 1 must open whole in every later release. format_1.json has its layout, without weights."""

import json
import shutil
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from gance_hf import GanceForJointExtraction, GanceProcessor


def test_format_1_opens_whole(backbone, tmp_path):
    layout = json.loads(Path(__file__).with_name("format_1.json").read_text())
    shutil.copytree(backbone, tmp_path, dirs_exist_ok=True)
    encoder_config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(layout["config"] | {"encoder_config": encoder_config}))
    (tmp_path / "processor_config.json").write_text(json.dumps(layout["processor"] | {"window_sentences": 3}))
    weights = {name: torch.randn(shape) for name, shape in layout["weights"].items()}
    for name, value in load_file(tmp_path / "model.safetensors").items():
        if "pooler" not in name:
            weights[f"encoder.backbone.{name}"] = value.clone()
    save_file(weights, tmp_path / "model.safetensors")

    model = GanceForJointExtraction.from_pretrained(tmp_path)
    loaded = model.state_dict()
    assert loaded.keys() == weights.keys()
    assert all(torch.equal(loaded[name], value) for name, value in weights.items())
    assert (model.config.threshold, model.config.type_pairs["Kill"]) == (0.35, [["Peop", "Peop"]])
    assert GanceProcessor.from_pretrained(tmp_path).window_sentences == 3
    assert model.config.calibration == {}
