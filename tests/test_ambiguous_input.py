"""Rows and files that could be read in two ways."""

import io
import json

import pytest
from toy import annotated, triples, write_jsonl

from gance_hf import DataError, save_annotations, score
from gance_hf.cli import main
from gance_hf.data.annotations import read_records
from gance_hf.data.files import STANDARD_INPUT, json_line
from gance_hf.data.texts import read_inputs

GOOD = annotated("[Euler|Person] lives in [Oslo|Place].", (0, 1, "lives_in"))
TEXT = GOOD["text"]


def test_a_record_s_own_entities_outrank_triples_that_it_carries():
    gold = {"text": TEXT, "triple_list": [["Euler", "born_in", "Oslo"]]}
    assert score([gold | GOOD], [gold])["relations_strict"]["micro"]["correct"] == 0


@pytest.mark.parametrize(
    ("tool", "corrections"),
    [
        ("prodigy", {"spans": [{"start": 0, "end": 5, "label": "Fixed"}], "answer": "accept", "relations": []}),
        ("doccano", {"label": [[0, 5, "Fixed"]]}),
    ],
)
def test_predictions_beside_a_tool_s_corrections_need_a_choice(tool, corrections):
    rows = [GOOD | corrections]
    with pytest.raises(DataError, match=f"--format jsonl or --format {tool}"):
        read_records(rows)
    assert read_records(rows, format=tool)[0]["entities"] == [{"start": 0, "end": 5, "type": "Fixed"}]
    assert score(rows, [GOOD])["entities"]["micro"]["f1"] == 1


def test_a_named_format_holds_for_the_whole_command(tmp_path, capsys):
    gold = write_jsonl(tmp_path / "gold.jsonl", [GOOD | {"tokens": TEXT.split()}])
    found = write_jsonl(tmp_path / "found.jsonl", [GOOD])
    assert main(["evaluate", str(gold), "--format", "jsonl", "--predictions", str(found), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["relations_strict"]["micro"]["f1"] == 1


def test_a_label_studio_task_without_spans_takes_its_text_from_the_others_field():
    span = {"type": "labels", "to_name": "t", "value": {"start": 0, "end": 5, "text": "Euler", "labels": ["P"]}}
    tasks = [
        {
            "data": {"sentence": text, "source": "a much longer string than either text"},
            "annotations": [{"result": result}],
        }
        for text, result in (("Nothing.", []), (TEXT, [span]))
    ]
    assert [record["text"] for record in read_records(tasks)] == ["Nothing.", TEXT]


def test_a_prodigy_review_that_rejects_outranks_an_accepted_answer():
    answer = {"text": TEXT, "spans": [], "_input_hash": 1, "answer": "accept"}
    assert read_records([answer | {"_view_id": "review", "answer": "reject"}, answer]) == []


def test_a_name_is_not_found_loosely_inside_a_word():
    (record,) = read_records([{"text": "Euler runs a business.", "triple_list": [["Euler", "in", "US"]]}])
    assert record["relations"] == []


def test_evidence_that_holds_a_shorter_one_keeps_its_triples(tmp_path):
    record = annotated("[Euler|P] lives in [Oslo|L]. He works for [Nokia|C].", (0, 1, "in"), (0, 2, "for"))
    save_annotations([record], tmp_path / "a.csv")
    assert triples(read_records(tmp_path / "a.csv")[1]) == triples(record)


def test_quotes_in_an_unquoted_tsv_are_text(tmp_path):
    texts = ['"We will win', "It rained, a lot", 'he said"', '"Yes," she said']
    (tmp_path / "a.tsv").write_text("id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts)))
    assert [row["text"] for row in read_inputs([tmp_path / "a.tsv"])] == texts


def test_a_data_row_is_not_taken_for_the_header(tmp_path):
    (tmp_path / "a.csv").write_text("type,message\nimage,none\ntext,Hello\ntext,Again\n")
    with pytest.raises(DataError, match="expected a header row"):
        list(read_inputs([tmp_path / "a.csv"]))


@pytest.mark.parametrize(
    ("content", "column"), [('\n{"text": "Hi"}', "text"), ('[\n {\n  "text": "Hi"\n }\n]', "text"), ("a,b\n1,Hi", "b")]
)
def test_rows_on_standard_input(monkeypatch, content, column):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert [row["text"] for row in read_inputs([STANDARD_INPUT], column)] == ["Hi"]


def test_a_zip_archive_is_named_as_such(tmp_path):
    (tmp_path / "a.zip").write_bytes(b"PK\x03\x04\xff")
    with pytest.raises(DataError, match="unzip"):
        read_records(tmp_path / "a.zip")


def test_json_lines_are_valid_json():
    assert json_line({"a": float("nan"), "b": b"\x89P", "c": "NaN"}) == b'{"a": null, "b": "iVA=", "c": "NaN"}\n'
