import io
import json
import re

import pyarrow.parquet as pq
import pytest
from datasets import Dataset
from toy import ROOT, corpus, parsed, torchrun, triples, write_jsonl

import gance_hf
from gance_hf import extraction, load_annotations
from gance_hf.corpus import CorpusRun
from gance_hf.data.formats import parquet
from gance_hf.data.texts import read_inputs
from gance_hf.pipeline import load_pipeline

GOOD = "Euler lives in Oslo."
FOUND = {("Euler", "lives_in", "Oslo")}

# The command, with short chunks, and with each process leaving a mark when it works.
IN_SHORT_CHUNKS = """
import os, sys
from pathlib import Path
from gance_hf import cli, corpus, extraction

extraction._CHUNK_RECORDS = 7
work = corpus.CorpusRun._lines
corpus.CorpusRun._lines = lambda *task: Path(f"{__file__}.{os.environ['RANK']}").touch() or work(*task)
assert cli.main(sys.argv[1:]) == (3 if os.environ["RANK"] == "0" else 0)
"""


@pytest.fixture
def rows(tmp_path, monkeypatch):
    monkeypatch.setattr(extraction, "_CHUNK_RECORDS", 7)
    return write_jsonl(tmp_path / "rows.jsonl", [*corpus(3), {"id": "bad", "text": None}, *corpus(28, seed=1)])


def test_a_resumed_run_equals_an_unbroken_one(gance, checkpoint, rows, tmp_path, monkeypatch, caplog):
    def interrupted(self, task):
        if len(partial.read_bytes().splitlines()) == 14:
            raise KeyboardInterrupt
        return work(self, task)

    work, partial = CorpusRun._lines, tmp_path / "out.jsonl.partial" / "records.jsonl"
    command = ["extract", checkpoint, rows, "--output", tmp_path / "out.jsonl"]
    with monkeypatch.context() as patch:
        patch.setattr(CorpusRun, "_lines", interrupted)
        assert "--resume" in gance(*command, status=130)
    partial.write_bytes(b"".join(partial.read_bytes().splitlines(keepends=True)[:11])[:-9])
    assert not (tmp_path / "out.jsonl").exists()
    assert "have changed: threshold" in gance(*command, "--resume", "--threshold", 0.9, status=1)
    gance(*command, "--resume", status=3)
    assert "1 of 32 rows" in caplog.text
    gance(*command[:-1], tmp_path / "whole.jsonl", status=3)
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "whole.jsonl").read_bytes()


def test_two_processes_write_what_one_does(gance, checkpoint, rows, tmp_path):
    (tmp_path / "script.py").write_text(IN_SHORT_CHUNKS)
    torchrun(tmp_path / "script.py", "extract", checkpoint, rows, "--output", tmp_path / "two.jsonl")
    gance("extract", checkpoint, rows, "--output", tmp_path / "one.jsonl", status=3)
    assert (tmp_path / "two.jsonl").read_bytes() == (tmp_path / "one.jsonl").read_bytes()
    assert {path.suffix for path in tmp_path.glob("script.py.*")} == {".0", ".1"}


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("a.jsonl", b'{"id": 2, "text": null}', "must be a string"),
        ("a.jsonl", b'{"id": 2}', '"text" is missing'),
        ("a.jsonl", b'{"id": 2, "text": "cut o', "invalid JSON"),
        ("a.jsonl", b'{"id": 2, "text": "caf\xe9"}', "not UTF-8"),
        ("a.jsonl", b'{"id": 2, "text": "a", "words": [[0, 9]]}', "spans of the text"),
        ("a.jsonl", b"2", "expected a string"),
        ("a.csv", b"2,one, too many", "3 cells"),
        ("a.csv", b'2,"Hello" she said', "invalid CSV"),
        ("a.csv", b"2,caf\xe9", "not UTF-8"),
    ],
)
@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_a_bad_row_gets_a_record_with_its_error(gance, checkpoint, tmp_path, name, bad, cause, suffix):
    header, good = (b"id,text", f"1,{GOOD}") if name == "a.csv" else (b"", json.dumps({"text": GOOD}))
    (tmp_path / name).write_bytes(b"\n".join([header, good.encode(), bad, good.encode()]))
    gance("extract", checkpoint, tmp_path / name, "--output", tmp_path / f"out{suffix}", status=3)
    records = list(load_annotations(tmp_path / f"out{suffix}"))
    assert list(map(triples, records)) == [FOUND, set(), FOUND]
    assert [bool(record["error"]) for record in records] == [False, True, False]
    assert f"{name}, line 3: " in records[1]["error"]
    assert cause in records[1]["error"]
    assert "2" in records[1]["bad_row"]


def test_one_bad_file_in_a_folder_and_one_crowded_row_do_not_end_the_run(gance, checkpoint, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a.txt").write_bytes(b"caf\xe9")
    (tmp_path / "texts" / "b.txt").write_text(GOOD)
    gance("extract", checkpoint, tmp_path / "texts", "--output", tmp_path / "1.jsonl", status=3)
    bad, good = parsed((tmp_path / "1.jsonl").read_text())
    assert (bad["id"][-5:], "not UTF-8" in bad["error"], triples(good)) == ("a.txt", True, FOUND)

    entities = [{"start": a, "end": b, "type": "Place"} for a in range(0, 80, 2) for b in range(a + 1, 80, 2)]
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"text": "a " * 40, "entities": entities}, good])
    gance("extract", checkpoint, rows, "--given-entities", "--output", tmp_path / "2.jsonl", status=3)
    bad, good = parsed((tmp_path / "2.jsonl").read_text())
    assert ("the limit is 256" in bad["error"], triples(good)) == (True, FOUND)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", b'{"body": "a"}\n{"body": "b"}\n', '"text" is missing'),
        ("a.jsonl", '{"text": "a"}\n'.encode("utf-16"), "not UTF-8"),
        ("a.json", b'[{"text": "a"},\n{"text": "caf\xe9"}]', "line 2: this is not UTF-8"),
        ("a.txt", b"caf\xe9", "not UTF-8"),
        ("a.csv", b'id,text\n1,good\n2,"never closed\n3,swallowed\n', "line 3: invalid CSV"),
    ],
)
def test_a_file_that_is_wrong_as_a_whole_is_refused_before_any_output(
    gance, checkpoint, tmp_path, name, content, cause
):
    (tmp_path / name).write_bytes(content)
    assert cause in gance("extract", checkpoint, tmp_path / name, "--output", tmp_path / "out.jsonl", status=1)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_user_s_own_error_field_is_no_bad_row(gance, checkpoint, monkeypatch):
    row = {"text": 'a "bad_row"', "error": "disk full"}
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(row).encode())))
    assert parsed(gance("extract", checkpoint, "-"))[0]["error"] == "disk full"


def test_dataset_map_as_the_manual_shows_it(extract):
    code = re.search(r"```python\n(from datasets .*?)```", (ROOT / "docs" / "extraction.md").read_text(), re.DOTALL)[1]
    dataset = Dataset.from_dict({"id": range(1001), "text": [""] * 1000 + [GOOD]})
    names = {"extract": extract, "dataset": dataset, "gance_hf": gance_hf}
    exec(code, names)
    assert (names["found"][-1]["id"], triples(names["found"][-1])) == (1000, FOUND)
    assert triples(load_annotations(names["found"])[-1]) == FOUND


def test_parquet_columns_fit_records_that_come_in_later_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCH_RECORDS", 2)
    extras = [{"n": 1, "m": None}, {"n": 2, "m": None}, {"n": "three", "m": {"a": 1}}, {"late": [1.5], "m": {"b": 2}}]
    records = [record | extra for record, extra in zip(corpus(5)[:0:-1], extras, strict=True)]
    records[3]["relations"][0]["score"] = 0.5
    gance_hf.save_annotations(records, tmp_path / "a.parquet")
    assert [row for _, row in parquet.read_rows(tmp_path / "a.parquet", None)] == records
    assert "score: double" in str(pq.read_schema(tmp_path / "a.parquet"))


def test_a_bad_row_does_not_change_how_a_tsv_file_s_quotes_are_read(tmp_path):
    texts = ['"We will win, he said.', "Plain row.", 'And we did."', '"Hello" she said']
    (tmp_path / "a.tsv").write_text("".join(f"1\t{text}\n" for text in ["text", *texts, "one\ttoo many"]))
    assert [record["text"] for record in read_inputs([tmp_path / "a.tsv"])] == [*texts, ""]


def test_the_first_row_may_be_the_bad_one(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(b'{"text": "caf\xe9"}\n{"text": "tea"}\n')
    assert ["error" in record for record in read_inputs([tmp_path / "a.jsonl"])] == [True, False]


def test_a_cluster_s_variables_alone_start_no_shared_run(gance, checkpoint, rows, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr("gance_hf.processes.PartialState", None)
    gance("extract", checkpoint, rows, status=3)


def test_a_process_among_several_takes_its_device(checkpoint, monkeypatch):
    monkeypatch.setattr("transformers.pipelines.base._is_torch_distributed_initialized", lambda: True)
    assert load_pipeline(checkpoint, "meta").model.device.type == "meta"
