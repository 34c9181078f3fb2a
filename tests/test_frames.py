"""Records that come from pandas, or from a part of a `Dataset`."""

import pandas as pd
import pytest
from toy import corpus, parsed

from gance_hf import load_annotations, save_annotations, score, show
from gance_hf.data.held_out import HeldOut
from gance_hf.data.unlabelled import read_test_sets, read_unlabelled

RECORDS = [record | {"meta": {"tags": ["a", "b"]}} for record in corpus(5)]


def test_a_frame_and_its_rows_are_annotations(tmp_path):
    save_annotations(RECORDS, tmp_path / "a.parquet")
    frame = pd.read_parquet(tmp_path / "a.parquet")
    for source in (frame, frame.to_dict("records"), load_annotations(RECORDS)[:5]):
        assert load_annotations(source).to_list() == RECORDS
        assert score(source, RECORDS)["relations_strict"]["micro"]["f1"] == 1


def test_a_table_is_never_read_as_the_names_of_its_columns(extract):
    texts = {record["text"] for record in RECORDS}
    for table in (pd.DataFrame(RECORDS), load_annotations(RECORDS)[:5]):
        found = [extract(table), read_unlabelled(table, "text", HeldOut([], "en"))]
        for records in (*found, read_test_sets(table), read_test_sets([table])):
            assert {record["text"] for record in records} == texts
        assert show(table) == show(RECORDS)


@pytest.mark.parametrize("name", ["a.parquet", "a.jsonl"])
def test_a_missing_date_is_null(extract, gance, tmp_path, name):
    frame = pd.DataFrame({"text": ["A.", "B."], "when": pd.to_datetime(["2020-01-01", None])})
    save_annotations(extract(frame), tmp_path / name)
    assert [row["when"] for row in parsed(gance("convert", tmp_path / name))] == ["2020-01-01 00:00:00", None]


def test_a_row_gives_a_record_and_a_column_a_list(extract):
    frame = pd.DataFrame({"text": ["Euler lives in Oslo."], "source": ["Reuters"]})
    assert frame.apply(extract, axis=1).tolist() == extract(frame)
    assert extract(load_annotations(RECORDS)["text"]) == extract([record["text"] for record in RECORDS])


@pytest.mark.parametrize("format", ["torch", "numpy", "pandas", "arrow"])
def test_a_dataset_s_format_changes_nothing(extract, format):
    formatted = load_annotations(RECORDS).with_format(format)
    assert list(extract(formatted)) == extract(RECORDS)
    assert score(formatted, RECORDS) == score(RECORDS, RECORDS)
