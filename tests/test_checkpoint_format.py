"""A checkpoint must open whole in every later release. format_N.json has the layout of one, without its weights."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from gance_hf import GanceForJointExtraction, GanceProcessor
from gance_hf.configuration_gance import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_format_opens_whole(backbone, tmp_path, version):
    layout = json.loads(Path(__file__).with_name(f"format_{version}.json").read_text())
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
    assert (model.config.threshold, model.config.type_pairs["Kill"]) == (
        layout["config"]["threshold"],
        [["Peop", "Peop"]],
    )
    assert GanceProcessor.from_pretrained(tmp_path).window_sentences == 3
    assert model.config.calibration == layout["config"].get("calibration", {})
