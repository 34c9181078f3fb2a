"""Input at and past the limits of docs/reference.md. Where reaching one takes long, the test lowers it."""

import gzip
import json
from itertools import pairwise

import pytest
import torch
from toy import parsed, write_jsonl

from gance_hf import DataError, GanceForJointExtraction, inspect_annotations, load_annotations, save_annotations
from gance_hf.data import files
from gance_hf.data.segmentation import find_sentence_starts
from gance_hf.decoders import entity_pairs, tag_then_pair
from gance_hf.decoders.base import Gold


@pytest.fixture
def decoder(backbone):
    model = GanceForJointExtraction.from_encoder_pretrained(backbone, ["Name"], ["knows"], hidden_size=8)
    return model.decoder.eval()


def crowd(size):
    return torch.randn(1, size, 8), torch.ones(1, size, dtype=torch.bool), [(n, n + 1, 0) for n in range(size)]


def test_too_long_a_text_is_a_bad_row_and_no_training_data(checkpoint, backbone, gance, tmp_path):
    long = {"text": "a " * 5_000_001, "entities": [{"start": 0, "end": 1}]}
    path, output = write_jsonl(tmp_path / "in.jsonl", [long, {"text": "Euler"}]), tmp_path / "out.jsonl"
    gance("extract", checkpoint, path, "--output", output, status=3)
    refused, read = parsed(output.read_text())
    assert "line 1: the text has 10,000,002 characters" in refused["error"] and "error" not in read
    with pytest.raises(DataError, match="split it"):
        inspect_annotations([long], encoder=backbone)


def test_too_long_a_line_and_too_dense_an_archive(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_MAX_LINE_BYTES", 1000)
    monkeypatch.setattr(files, "_ALWAYS_UNPACKED_BYTES", 1000)
    with pytest.raises(DataError, match="a line has over 1,000 bytes"):
        load_annotations(write_jsonl(tmp_path / "a.jsonl", [{"text": "a" * 1000, "entities": []}]))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"\n" * 100_000))
    with pytest.raises(DataError, match="unzip it"):
        load_annotations(tmp_path / "a.jsonl.gz")


def test_fields_too_deep_for_parquet(tmp_path):
    with pytest.raises(DataError, match="nest too deeply"):
        save_annotations([{"text": "", "entities": [], "a": json.loads("[" * 600 + "]" * 600)}], tmp_path / "a.parquet")


def test_a_list_has_a_sentence_on_each_line_and_wrapped_prose_has_not():
    assert find_sentence_starts("Ada Lovelace\n" * 100, "en") == list(range(0, 1300, 13))
    assert find_sentence_starts("and on and on\n" * 100, "en") == [0]


@pytest.mark.parametrize("size", [1, 8, 9, 12, 13, 30])
def test_a_crowd_is_paired_in_overlapping_runs(decoder, monkeypatch, size):
    monkeypatch.setattr(tag_then_pair, "MOST_PAIRED", 8)
    words, mask, entities = crowd(size)
    ((found, relations),) = decoder.decode(words, mask, 0.0, [entities])
    distances = {(head, tail): abs(head - tail) for head in range(size) for tail in range(size) if head != tail}
    paired = {(head, tail) for head, tail, _ in relations}
    assert list(found) == entities
    assert {pair for pair in distances if distances[pair] <= 4} <= paired <= {p for p in distances if distances[p] < 8}


def test_too_many_relations(decoder, monkeypatch):
    monkeypatch.setattr(tag_then_pair, "_MAX_RELATIONS", 50)
    words, mask, entities = crowd(8)
    with pytest.raises(DataError, match="threshold"):
        decoder.decode(words, mask, 0.0, [entities])


def test_training_pairs_a_run_of_a_crowd_with_its_own_relations(decoder):
    words, mask, entities = crowd(500)
    gold = Gold(entities, [(head, tail, 0) for head, tail in pairwise(range(500))], [])
    torch.manual_seed(0)
    runs = [entity_pairs._thinned(gold) for _ in range(2)]
    assert runs[0].entities != runs[1].entities
    assert all(run.relations == [(head, head + 1, 0) for head in range(127)] for run in runs)
    assert decoder.loss(words, mask, [gold]).isfinite()
