import csv
import gzip
import json
import os

import datasets
import networkx
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import annotated, corpus, triples, write_jsonl

from gance_hf import UsageError
from gance_hf.cli import main
from gance_hf.data.annotations import read_records
from gance_hf.writing import WRITERS, output_format, save_annotations

STORY = {
    "id": "d1",
    **annotated(
        "It rained. [Zoë|Person] lives in [北京|Place].  [Kim|Person] left. She saw [Oslo|Place]. [Bo|Person] slept.",
        (0, 1, "lives_in"),
        (2, 3, "saw"),
    ),
}


def pair(head, tail, name="knows", **fields):
    entities = [{"start": 0, "end": len(head)}, {"start": len(head) + 5, "end": len(head) + 5 + len(tail)}]
    relations = [{"head": 0, "tail": 1, "type": name}]
    return {"text": f"{head} and {tail}", "entities": entities, "relations": relations, **fields}


def csv_table(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.parametrize("name", ["out.jsonl", "out.JSONL.gz", "out.parquet"])
def test_lossless_formats_read_back_equal_and_report_nothing(tmp_path, caplog, name):
    records = [STORY, *corpus(10)]
    save_annotations(iter(records), tmp_path / name)
    assert read_records(tmp_path / name) == records
    assert not caplog.text
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_gz_is_gzipped(tmp_path):
    save_annotations([STORY], tmp_path / "out.jsonl.gz")
    assert json.loads(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes())) == STORY


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner, max_size=2),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(st.sampled_from(["id", "meta"]), _VALUES), min_size=1, max_size=3))
def test_parquet_keeps_any_fields(tmp_path_factory, fields):
    path = tmp_path_factory.mktemp("parquet") / "out.parquet"
    records = [record | extra for record, extra in zip([annotated("None."), *corpus(2)], fields, strict=False)]
    save_annotations(records, path)
    assert read_records(path) == records


def test_parquet_keeps_arrow_types_for_uneven_relations_and_opens_as_a_dataset(tmp_path):
    records = [record | {"meta": meta} for record, meta in zip(corpus(3), [1, "one", {}], strict=True)]
    records[0]["relations"][0]["symmetric"] = True
    save_annotations(records, tmp_path / "out.parquet")
    assert read_records(tmp_path / "out.parquet") == records
    assert pq.read_table(tmp_path / "out.parquet")["relations"][1].as_py()[0]["type"] == "works_for"
    data = datasets.Dataset.from_parquet(str(tmp_path / "out.parquet"), cache_dir=str(tmp_path / "cache"))
    assert data[2]["entities"] == records[2]["entities"]


def test_json_columns_of_a_dataset_are_decoded(tmp_path):
    features = datasets.Features({"text": datasets.Value("string"), "entities": datasets.List(datasets.Json())})
    rows = {"text": ["Ohio"], "entities": [[{"start": 0, "end": 4, "type": "Place"}]]}
    datasets.Dataset.from_dict(rows, features=features).to_parquet(tmp_path / "in.parquet")
    assert read_records(tmp_path / "in.parquet") == [annotated("[Ohio|Place]")]


@pytest.mark.parametrize("format", WRITERS)
def test_no_records_still_give_an_output(tmp_path, format):
    save_annotations([], tmp_path / "out", format)
    assert (tmp_path / "out").exists()


def test_csv_has_each_triple_with_its_evidence(tmp_path, caplog):
    save_annotations([STORY | {"source": "x"}, annotated("Nothing.")], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,subject")
    rows = csv_table(tmp_path / "out.csv")
    assert [row["text"] for row in rows] == ["Zoë lives in 北京.", "Kim left. She saw Oslo."]
    for row in rows:
        assert (row["id"], row["subject_type"], row["object_type"]) == ("d1", "Person", "Place")
        assert STORY["text"][int(row["text_start"]) :].startswith(row["text"])
        for role in ("subject", "object"):
            assert STORY["text"][int(row[f"{role}_start"]) : int(row[f"{role}_end"])] == row[role]
    (summary,) = caplog.messages
    for loss in ("1 records without a relation", "1 entities in no relation", "1 values of the field 'source'"):
        assert loss in summary
    assert set().union(*map(triples, read_records(tmp_path / "out.csv"))) == triples(STORY)


def test_chinese_evidence_is_one_sentence(tmp_path):
    record = annotated("下雨了。[李白|Person]住在[长安|Place]。天晴了。", (0, 1, "住"))
    save_annotations([record], tmp_path / "out.csv")
    assert csv_table(tmp_path / "out.csv")[0]["text"] == "李白住在长安。"


@pytest.mark.parametrize("name", ["=1+1", "+1", "-A1", "@SUM(A1)", "'=1", "＝1", "\0=1", 'a,"b"\r\n;c', "'tis"])
def test_csv_cells_never_run_and_read_back(tmp_path, name):
    record = pair(name, "Ohio", name, id=f" {name}")
    save_annotations([record], tmp_path / "out.csv")
    (row,) = csv_table(tmp_path / "out.csv")
    assert not any(cell.lstrip(" \0").startswith(tuple("=+-@＝")) for cell in row.values())
    (back,) = read_records(tmp_path / "out.csv")
    assert (back["id"], back["text"], triples(back)) == (record["id"], record["text"], triples(record))


def test_graph_merges_equal_mentions(tmp_path):
    records = [
        annotated("[Kim|Person] lives in [New York|Place].", (0, 1, "lives_in")) | {"id": "a"},
        annotated("Yes. [New\nYork|Place] is home to [Kim|Person]. [Kim|Place] is far.", (1, 0, "lives_in")),
    ]
    for record, score in zip(records, (0.5, 0.75), strict=True):
        record["relations"][0]["score"] = score
    save_annotations(records, tmp_path / "out.graphml")
    graph = networkx.read_graphml(tmp_path / "out.graphml")
    nodes = [(node["label"], node["type"], node["count"]) for node in graph.nodes.values()]
    assert nodes == [("Kim", "Person", 2), ("New York", "Place", 2), ("Kim", "Place", 1)]
    ((head, _, edge),) = graph.edges(data=True)
    assert (graph.nodes[head]["label"], edge["count"], edge["score"], edge["records"]) == ("Kim", 2, 0.75, "a\n#2")
    assert edge["evidence"] == "Kim lives in New York.\nNew York is home to Kim."


def test_graph_counts_a_symmetric_relation_once(tmp_path):
    both_ways = annotated("[A|P] married [B|P]", (0, 1, "married"), (1, 0, "married"))
    marked = annotated("[B|P] married [A|P]", (0, 1, "married"))
    marked["relations"][0]["symmetric"] = True
    save_annotations([both_ways, marked], tmp_path / "out.graphml")
    edges = networkx.read_graphml(tmp_path / "out.graphml").edges(data=True)
    assert [(edge["count"], edge["symmetric"]) for _, _, edge in edges] == [(2, True)]


def test_any_text_gives_valid_xml_and_utf8(tmp_path, caplog):
    record = pair("<a>&]]>", "x\0\x1b\ud800\uffff", '"r"\x08')
    save_annotations([record], tmp_path / "out.graphml")
    labels = [node["label"] for node in networkx.read_graphml(tmp_path / "out.graphml").nodes.values()]
    assert labels == ["<a>&]]>", "x" + "\ufffd" * 4]
    assert "characters that XML cannot hold replaced" in caplog.text
    save_annotations([record], tmp_path / "out.csv")
    assert csv_table(tmp_path / "out.csv")[0]["object"] == "x\0\x1b\ufffd\uffff"


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [("out.json", None, "cannot tell"), ("out", "xml", "must be one of"), ("out.csv.gz", None, "only jsonl")],
)
def test_unclear_formats_are_refused(name, format, message):
    with pytest.raises(UsageError, match=message):
        output_format(name, format)


def test_parquet_replaces_half_a_surrogate_pair(tmp_path):
    save_annotations([annotated("\ud800 [Oslo|Place]")], tmp_path / "out.parquet")
    assert read_records(tmp_path / "out.parquet") == [annotated("\ufffd [Oslo|Place]")]


def test_an_output_is_replaced_only_when_asked_and_whole(tmp_path, monkeypatch):
    output = tmp_path / "out.parquet"
    output.write_text("earlier")
    with pytest.raises(UsageError, match="--overwrite"):
        save_annotations([STORY], output)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("pyarrow.parquet.ParquetWriter.write_table", lambda *arguments: 1 / 0)
        save_annotations([STORY], output, overwrite=True)
    assert (output.read_text(), list(tmp_path.iterdir())) == ("earlier", [output])
    save_annotations([STORY], output, overwrite=True)
    assert read_records(output) == [STORY]


def test_convert_writes_to_standard_output_or_a_file(tmp_path, capsys):
    source = str(write_jsonl(tmp_path / "in.jsonl", [STORY]))
    assert main(["convert", source]) == 0
    assert json.loads(capsys.readouterr().out) == STORY
    assert main(["convert", source, "--output", str(tmp_path / "table.txt"), "--to", "csv"]) == 0
    assert len(csv_table(tmp_path / "table.txt")) == 2
    assert main(["convert", source, "--to", "csv"]) == 1
    assert "needs --output" in capsys.readouterr().err


def test_convert_never_replaces_its_input_or_a_special_file(tmp_path, capsys):
    source = write_jsonl(tmp_path / "in.jsonl", [STORY])
    for given_as in (source, tmp_path):
        assert main(["convert", str(given_as), "--output", str(source), "--to", "csv", "--overwrite"]) == 1
        assert "is also an input" in capsys.readouterr().err
    assert read_records(source) == [STORY]
    os.mkfifo(tmp_path / "pipe.jsonl")
    assert main(["convert", str(source), "--output", str(tmp_path / "pipe.jsonl"), "--overwrite"]) == 1
    assert (tmp_path / "pipe.jsonl").is_fifo()


@pytest.mark.parametrize(("format", "name"), [("brat", "out"), ("doccano", "out.jsonl"), ("label-studio", "out.json")])
def test_convert_writes_for_annotation_tools(tmp_path, format, name):
    source = str(write_jsonl(tmp_path / "in.jsonl", [STORY]))
    assert main(["convert", source, "--output", str(tmp_path / name), "--to", format]) == 0
    (back,) = read_records(tmp_path / name)
    assert (back["text"], len(back["entities"]), triples(back)) == (STORY["text"], 5, triples(STORY))
