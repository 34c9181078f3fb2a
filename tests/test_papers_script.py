import importlib
import shutil

import pytest
from toy import ROOT

from gance_hf import GanceTrainingArguments

FOLDER = ROOT / "benchmarks" / "papers"


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


def test_the_page_shows_the_saved_results(module, tmp_path):
    (tmp_path / "images").mkdir()
    shutil.copy(ROOT / "docs" / "papers.md", tmp_path)
    module("reporting").write_report(FOLDER / "results", tmp_path / "papers.md")
    assert (tmp_path / "papers.md").read_bytes() == (ROOT / "docs" / "papers.md").read_bytes()
    assert len(list((tmp_path / "images").iterdir())) == 3


@pytest.mark.parametrize("full", [False, True])
def test_runs_have_distinct_names_and_known_settings(module, full):
    runs = list(module("protocol").runs(full))
    assert len({run.name for run in runs}) == len(runs)
    assert {GanceTrainingArguments.from_keywords(run.settings).preset for run in runs} == {"gance", "cascade"}
