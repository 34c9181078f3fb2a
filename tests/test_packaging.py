import json
import os
import shutil

from toy import ROOT, corpus, run_python, triples, write_jsonl


def test_a_wheel_trains_and_extracts_outside_the_checkout(checkpoint, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "src", source / "src", ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run_python("-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    run_python("-m", "pip", "install", "--no-index", "--no-deps", "--target", site, *tmp_path.glob("*.whl"))
    shutil.rmtree(source)

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    write_jsonl(tmp_path / "train.jsonl", corpus(40))
    run_python(
        site / "bin" / "gance", "train", "train.jsonl", "--from", checkpoint, "--epochs", 1, "--output", "m", **outside
    )
    script = f"""
import gance_hf.data.benchmarks
from gance_hf import cli
assert cli.__file__.startswith({str(site)!r})
cli.main(["extract", "m", "-"])
"""
    record = json.loads(run_python("-c", script, input="Euler lives in Oslo.", **outside))
    assert triples(record) == {("Euler", "lives_in", "Oslo")}
    assert (site / "gance_hf" / "py.typed").exists()
