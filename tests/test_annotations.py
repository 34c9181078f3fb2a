import gzip
import json

import pytest
from datasets import Dataset
from toy import annotated, corpus, triples, write_jsonl

from gance_hf import DataError, UsageError, load_annotations

GOOD = annotated("[Euler|Person] lives in [Oslo|Place].", (0, 1, "lives_in"))
SPERT = {
    "tokens": ["Ada", "Lovelace", "lives", "in", "Ohio", "."],
    "entities": [{"type": "Person", "start": 0, "end": 2}, {"type": "Place", "start": 4, "end": 5}],
    "relations": [{"type": "lives_in", "head": 0, "tail": 1}],
    "orig_id": 7,
}


def test_records_come_back_as_written(tmp_path):
    assert load_annotations(write_jsonl(tmp_path / "a.jsonl", corpus(10))).to_list() == corpus(10)


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("bom.jsonl", lambda lines: "\n".join(lines).encode("utf-8-sig")),
        ("crlf.jsonl", lambda lines: ("\r\n" + "\r\n\r\n".join(lines) + "\r\n").encode()),
        ("array.json", lambda lines: ("\n[\n" + " ,\n".join(lines) + "\n]\n").encode()),
        ("indented.json", lambda lines: "\n".join(json.dumps(json.loads(line), indent=2) for line in lines).encode()),
        ("zipped.jsonl.gz", lambda lines: gzip.compress("\n".join(lines).encode())),
    ],
)
def test_ways_of_saving_give_the_same_records(tmp_path, name, encode):
    records = [*corpus(3), annotated("a\u2028[b\u0085c|X]")]
    (tmp_path / name).write_bytes(encode([json.dumps(record, ensure_ascii=False) for record in records]))
    assert load_annotations(tmp_path / name).to_list() == load_annotations(records).to_list()


def test_other_fields_survive_even_if_uneven():
    rows = [GOOD | {"id": 1}, GOOD | {"id": "2", "meta": {"page": 3}}]
    assert [(row["id"], row["meta"]) for row in load_annotations(rows)] == [(1, None), ("2", {"page": 3})]


def test_spert_offsets_count_tokens():
    (record,) = load_annotations([SPERT])
    assert (record["id"], record["text"], record["sentences"]) == (7, "Ada Lovelace lives in Ohio .", [[0, 28]])
    assert triples(record) == {("Ada Lovelace", "lives_in", "Ohio")}
    assert load_annotations([record])[0] == record


def test_spert_with_text_keeps_that_text():
    (record,) = load_annotations([SPERT | {"text": "Ada  Lovelace lives in Ohio."}])
    assert triples(record) == {("Ada  Lovelace", "lives_in", "Ohio")}


def test_treebank_escapes_are_found_in_the_text():
    (record,) = load_annotations([SPERT | {"tokens": ["Ada", "L", "``", "-LRB-", "Ohio"], "text": 'Ada L "(Ohio)"'}])
    assert triples(record) == {("Ada L", "lives_in", "Ohio")}


def test_changes_are_summarised(caplog):
    entities = [{"start": 0, "end": 6}, {"start": 0, "end": 5}, {"start": 15, "end": 19}]
    relations = [{"head": head, "tail": 2, "type": "r"} for head in (0, 1)]
    (record,) = load_annotations([GOOD | {"entities": entities, "relations": relations}])
    assert record["entities"] == [{"start": 0, "end": 5, "type": "Entity"}, {"start": 15, "end": 19, "type": "Entity"}]
    assert record["relations"] == [{"head": 0, "tail": 1, "type": "r"}]
    assert "1 spans trimmed of white space; 1 repeated entities merged; 1 repeated relations merged" in caplog.text


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b'{"text": "cut', "invalid JSON"),
        (b'{"text": "caf\xe9"}', "not UTF-8"),
        (b'{"a":' * 100_000, "nests too deeply"),
        ("only a string", "expected an object"),
        ({"entities": []}, '"text" is missing'),
        ({"text": "a", "spans": []}, r'"entities" is missing \(found: text, spans\)'),
        (GOOD | {"text": None}, '"text" must be a string'),
        (GOOD | {"entities": [{"start": 3, "end": 99}]}, r"entities\[0\]: 3:99 is not a span"),
        (GOOD | {"entities": [{"start": 5, "end": 6}]}, "only white space"),
        (GOOD | {"entities": [{"start": "0", "end": 5}]}, '"start" must be a whole number'),
        (GOOD | {"entities": [{"start": 0, "end": 4, "text": "Euler"}]}, "is 'Eule'"),
        (GOOD | {"entities": [{"start": 0, "end": 5, "label": "Person"}]}, '"type" is missing'),
        (GOOD | {"relations": [{"head": -1, "tail": 1, "type": "r"}]}, r'relations\[0\]: "head" is -1'),
        (GOOD | {"relations": [{"head": 0, "tail": 1, "type": " "}]}, '"type" is empty'),
        (GOOD | {"entities": [{"start": 0, "end": 5, "entity_group": "PER"}]}, '"type" is missing'),
        (GOOD | {"entities": [{"start": 0, "end": 10**400}]}, "is not a span"),
        ({"text": "a", "entities": [], "relation": [{}]}, 'has "relation" but no "relations"'),
        (GOOD | {"words": [[0, 999]]}, '"words" must be spans of the text'),
        (SPERT | {"text": "Ada King lives in Ohio."}, r"tokens\[1\] is 'Lovelace'"),
        (SPERT | {"entities": [{"start": 0, "end": 12}]}, "offsets count tokens"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_row_gets_file_line_and_cause(tmp_path, row, cause):
    line = row if isinstance(row, bytes) else json.dumps(row).encode()
    (tmp_path / "bad.jsonl").write_bytes(json.dumps(GOOD).encode() + b"\n\n" + line + b"\n")
    with pytest.raises(DataError, match=rf"bad\.jsonl, line 3: .*{cause}"):
        load_annotations(tmp_path / "bad.jsonl")


def test_an_error_in_an_array_names_line_and_record(tmp_path):
    (tmp_path / "bad.json").write_text(f"\n[\n{json.dumps(SPERT)},\n\n{json.dumps(SPERT | {'tokens': ['a']})}]")
    with pytest.raises(DataError, match=r"bad\.json, line 5, record 2: entities\[0\]"):
        load_annotations(tmp_path / "bad.json")


@pytest.mark.parametrize("ending", ["", ",]", " {}]", "] []"])
def test_a_broken_array_is_never_read_in_part(tmp_path, ending):
    (tmp_path / "bad.json").write_text(f"[\n{json.dumps(GOOD)}{ending}")
    with pytest.raises(DataError, match="line 2: invalid JSON"):
        load_annotations(tmp_path / "bad.json")


def test_a_folder_gives_all_its_files_unless_they_are_splits(tmp_path, caplog):
    write_jsonl(tmp_path / "a.jsonl", [GOOD])
    write_jsonl(tmp_path / "train.json", [SPERT])
    (tmp_path / "my_types.json").write_text('{"entities": {}}')
    assert [record["text"][:5] for record in load_annotations(tmp_path)] == ["Euler", "Ada L"]
    assert "1 files without annotations left out (my_types.json)" in caplog.text
    write_jsonl(tmp_path / "test.json", [SPERT])
    with pytest.raises(DataError, match="several splits"):
        load_annotations(tmp_path)


def test_an_annotator_s_untouched_export_is_not_learnt_as_empty(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [GOOD])
    write_jsonl(tmp_path / "b.jsonl", [{"id": 1, "text": "Ohio", "entities": [], "relations": [], "Comments": []}])
    assert load_annotations(tmp_path).to_list() == [GOOD]


def test_a_format_can_be_named():
    row = GOOD | {"tokens": ["not", "SpERT's"]}
    assert triples(load_annotations([row], format="jsonl")[0]) == triples(GOOD)
    with pytest.raises(UsageError, match="spert"):
        load_annotations([row], format="xml")


def test_a_dataset_in_spert_s_layout():
    assert triples(load_annotations(Dataset.from_list([SPERT]))[0]) == {("Ada Lovelace", "lives_in", "Ohio")}


def test_missing_and_empty_files(tmp_path):
    with pytest.raises(DataError, match="No such file"):
        load_annotations(tmp_path / "a.jsonl")
    with pytest.raises(DataError, match="no records"):
        load_annotations(write_jsonl(tmp_path / "a.jsonl", []))
