import functools
import hashlib
import json
import os
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import datasets
import huggingface_hub
import pytest
from toy import SHARED_DATA, needs_shared_data, triples

from gance_hf import DataError, UsageError, load_benchmark
from gance_hf.data.benchmarks import BENCHMARKS, _find
from gance_hf.data.files import numbered_lines
from gance_hf.data.record import marked_symmetric

SPLITS = ("train", "dev", "test")


def sentence(word):
    return json.dumps([{"tokens": [word], "entities": [{"type": "X", "start": 0, "end": 1}], "relations": []}])


def counts(data):
    return [(len(part), sum(map(len, part["entities"])), sum(map(len, part["relations"]))) for part in data.values()]


@needs_shared_data
def test_conll04_in_both_splits():
    assert counts(load_benchmark("conll04", SHARED_DATA)) == [(922, 3377, 1283), (231, 893, 343), (288, 1079, 422)]
    paper = load_benchmark("conll04-paper", SHARED_DATA / "conll04-multihead")
    # Two training entities open with an I tag, so there are two more than B tags.
    assert counts(paper) == [(910, 3393, 1273), (243, 877, 353), (288, 1079, 422)]
    assert ("Grande Isle", "Located_In", "Vt.") in triples(paper["train"][0])


@needs_shared_data
@pytest.mark.parametrize(("fold", "size"), [(0, 427), (9, 429)])
def test_ade_folds(fold, size):
    data = load_benchmark("ade", SHARED_DATA, fold=fold)
    assert len(data["test"]) == size
    assert [sum(column) for column in zip(*counts(data), strict=True)] == [4272, 10839, 6821]


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("scierc", {"train": 1861, "validation": 275, "test": 551}),
        ("webnlg", {"train": 5019, "validation": 500, "test": 703}),
        ("nyt-star", {"validation": 4999, "test": 5000}),
        ("nyt11", {"test": 395}),
        ("duie", {"train": 2601, "validation": 1000}),
    ],
)
def test_other_benchmarks(name, sizes):
    data = load_benchmark(name, SHARED_DATA)
    assert data.num_rows == sizes
    assert ("triples" in data[next(iter(sizes))].features) == (name != "scierc")
    assert marked_symmetric(data[next(iter(sizes))]) == ({"Compare", "Conjunction"} if name == "scierc" else set())


@needs_shared_data
def test_checksums_are_those_of_the_published_files():
    for benchmark in BENCHMARKS.values():
        for entry in (entry for entry in benchmark["files"].values() if "sha256" in entry):
            content = "".join(line for _, line in numbered_lines(_find(benchmark, entry, SHARED_DATA)))
            assert hashlib.sha256(content.encode()).hexdigest() == entry["sha256"]


def test_an_edited_file_is_read_again(tmp_path):
    for word in ("one", "two"):
        for split in SPLITS:
            (tmp_path / f"conll04_{split}.json").write_text(sentence(word))
            os.utime(tmp_path / f"conll04_{split}.json", (0, 0))
        assert load_benchmark("conll04", tmp_path)["test"][0]["text"] == word


def test_a_broken_file_names_its_line(tmp_path):
    for split in SPLITS:
        (tmp_path / f"{split}.txt").write_text("#doc 1\n0\tOhio\tB-Loc\t['N']\t[0]\n1\toops\n")
    with pytest.raises(DataError, match=r"train\.txt, line 3: expected index"):
        load_benchmark("conll04-paper", tmp_path)


def test_downloads_are_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        entry = {"name": "a.json", "sha256": hashlib.sha256(sentence("right").encode()).hexdigest()}
        source = {"url": f"http://127.0.0.1:{server.server_port}", "files": {"train": entry}}
        monkeypatch.setitem(BENCHMARKS, "conll04", source)
        try:
            with pytest.raises(DataError, match="cannot download"):
                load_benchmark("conll04", cache_dir=tmp_path / "cache")
            (tmp_path / "a.json").write_text(sentence("wrong"))
            with pytest.raises(DataError, match="SHA-256"):
                load_benchmark("conll04", cache_dir=tmp_path / "cache")
            (tmp_path / "a.json").write_text(sentence("right"))
            assert load_benchmark("conll04", cache_dir=tmp_path / "cache")["train"][0]["text"] == "right"
        finally:
            server.shutdown()
    assert len(load_benchmark("conll04", cache_dir=tmp_path / "cache")["train"]) == 1


@pytest.mark.parametrize(("name", "fold"), [("conll05", None), ("ade", 10), ("conll04", 1)])
def test_unknown_benchmarks_and_folds(name, fold):
    with pytest.raises(UsageError, match=name):
        load_benchmark(name, fold=fold)
