import importlib
import shutil

import pytest
from toy import ROOT

from gance_hf import GanceTrainingArguments

FOLDER = ROOT / "benchmarks"


@pytest.fixture
def module(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return importlib.import_module


@pytest.mark.parametrize(("suite", "page", "plots"), [("papers", "papers.md", 3), ("accuracy", "results.md", 0)])
def test_the_page_shows_the_saved_results(module, tmp_path, suite, page, plots):
    (tmp_path / "images").mkdir()
    shutil.copy(ROOT / "docs" / page, tmp_path)
    module(f"{suite}.reporting").write_report(FOLDER / suite / "results", tmp_path / page)
    assert (tmp_path / page).read_bytes() == (ROOT / "docs" / page).read_bytes()
    assert len(list((tmp_path / "images").iterdir())) == plots


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(("suite", "presets"), [("papers", {"gance", "cascade"}), ("accuracy", {None})])
def test_runs_have_distinct_names_and_known_settings(module, suite, presets, full):
    runs = list(module(f"{suite}.protocol").runs(full))
    assert len({run.name for run in runs}) == len(runs)
    assert {GanceTrainingArguments.from_keywords(run.settings).preset for run in runs} == presets


def test_ordinary_text_is_the_sentences_without_relations(module):
    def row(kind, tags, words):
        return f"0\t{kind}\t0\tO\t{tags}\t{words}\tO\tO\tO\n"

    related = row("Loc", "NNP", "Lima") + row("Loc", "NNP", "Peru") + "\n0\t1\tLocated_In\n\n"
    plain = row("Org", "NNP/,/NNP", "Acme/COMMA/Inc") + row("O", "-LRB-", "-LRB-") + row("O", "CD", "1/2") + "\n\n"
    (record,) = module("accuracy.ordinary_text").without_relations(related + plain)
    assert (record["text"], record["entities"]) == ("Acme , Inc ( 1/2", [{"start": 0, "end": 10, "type": "Org"}])
