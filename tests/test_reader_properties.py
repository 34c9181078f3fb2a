"""Whatever a reader is given, it returns sound records or raises a `DataError`."""

import copy
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import annotated

from gance_hf import DataError
from gance_hf.data.annotations import read_records
from gance_hf.data.record import mention
from gance_hf.data.segmentation import segment
from gance_hf.data.texts import read_inputs

TEXT, WORDS = "Ada saw Oslo", ["Ada", "saw", "Oslo"]
SPANS = [{"start": 0, "end": 3, "label": "P"}, {"start": 8, "end": 12, "label": "L"}]
ROWS = {
    "jsonl": annotated("[Ada|P] saw [Oslo|L]", (0, 1, "saw")) | {"words": [[0, 3], [4, 7], [8, 12]]},
    "spert": {
        "tokens": WORDS,
        "entities": [{"start": 0, "end": 1, "type": "P"}, {"start": 2, "end": 3, "type": "L"}],
        "relations": [{"head": 0, "tail": 1, "type": "saw"}],
    },
    "dygie": {
        "doc_key": "d",
        "sentences": [WORDS],
        "ner": [[[0, 0, "P"], [2, 2, "L"]]],
        "relations": [[[0, 0, 2, 2, "saw"]]],
    },
    "casrel": {"text": TEXT, "triple_list": [["Ada", "saw", "Oslo"]]},
    "duie": {
        "text": TEXT,
        "spo_list": [
            {"subject": "Ada", "predicate": "saw", "object": {"@value": "Oslo"}, "object_type": {"@value": "L"}}
        ],
    },
    "cotype": {
        "sentText": TEXT,
        "entityMentions": [{"text": "Ada", "label": "P"}],
        "relationMentions": [{"em1Text": "Ada", "em2Text": "Oslo", "label": "saw"}],
    },
    "doccano": {
        "text": TEXT,
        "entities": [
            {"id": n, "start_offset": s["start"], "end_offset": s["end"], "label": s["label"]}
            for n, s in enumerate(SPANS)
        ],
        "relations": [{"from_id": 0, "to_id": 1, "type": "saw"}],
    },
    "prodigy": {
        "text": TEXT,
        "answer": "accept",
        "_input_hash": 1,
        "_timestamp": 1,
        "spans": SPANS,
        "relations": [{"head_span": SPANS[0], "child_span": SPANS[1], "label": "saw"}],
    },
    "label-studio": {
        "id": 1,
        "data": {"text": TEXT},
        "annotations": [
            {
                "updated_at": "2025-01-31T12:00:00Z",
                "result": [
                    *({"id": s["label"], "type": "labels", "value": s | {"labels": [s["label"]]}} for s in SPANS),
                    {"type": "relation", "from_id": "P", "to_id": "L", "labels": ["saw"], "direction": "right"},
                ],
            }
        ],
    },
}
FILES = {
    "a.ann": "T1\tP 0 3\tAda\nT2\tL 8 12\tOslo\nR1\tsaw Arg1:T1 Arg2:T2\n",
    "a.csv": f'text,subject,relation,object\n"{TEXT}",Ada,saw,Oslo\n',
    "a.rel": f"1|{TEXT}|Ada|0|3|Oslo|8|12\n",
    "a.tab": "#doc 1\n0\tAda\tB-P\t['saw']\t[2]\n1\tsaw\tO\t['N']\t[1]\n2\tOslo\tB-L\t['N']\t[2]\n",
    "a.jsonl": json.dumps(ROWS["jsonl"]) + "\n",
}
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 13) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)
UNICODE = st.text(st.characters(), max_size=6)
NAMES = st.text(st.characters(categories=["L", "N", "S", "P"]), min_size=1, max_size=4)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def assert_sound(records):
    for record in records:
        assert all(mention(record, e).strip() and e["start"] >= 0 and e["type"].strip() for e in record["entities"])
        assert all(0 <= r[end] < len(record["entities"]) for r in record["relations"] for end in ("head", "tail"))


@pytest.mark.parametrize("format", ROWS)
@given(st.data())
def test_a_row_with_one_field_spoilt(format, data):
    rows = json.loads(json.dumps([ROWS[format]] * 2))
    assert len(read_records(copy.deepcopy(rows))[0]["relations"]) == 1
    holder, key = data.draw(st.sampled_from(list(places(rows[0]))))
    if data.draw(st.booleans()):
        holder[key] = data.draw(VALUES)
    else:
        del holder[key]
    with suppress(DataError):
        assert_sound(read_records(rows))


@pytest.mark.parametrize("name", FILES)
@given(st.data())
def test_a_file_with_some_bytes_spoilt(name, data):
    content = FILES[name].encode()
    start = data.draw(st.integers(0, len(content)))
    patch = data.draw(st.binary(max_size=3) | st.text("0123456789-\t\n\r ,;|\"'[]²", max_size=3).map(str.encode))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        Path(folder, "a.txt").write_text(TEXT)
        path.write_bytes(content)
        assert len(read_records(path)[0]["relations"]) == 1
        path.write_bytes(content[:start] + patch + content[start + data.draw(st.integers(0, 3)) :])
        with suppress(DataError):
            assert_sound(read_records(path))
        with suppress(DataError):
            assert all(isinstance(record["text"], str) for record in read_inputs([path]))


def test_a_header_with_a_stray_quote(tmp_path):
    (tmp_path / "a.csv").write_text('\t"' + FILES["a.csv"])
    with pytest.raises(DataError, match="line 1: the header has no column 'text'"):
        read_records(tmp_path / "a.csv")


@given(UNICODE, NAMES, UNICODE, NAMES, UNICODE)
def test_triples_are_located_in_any_text(before, subject, between, target, after):
    text = f"{before} {subject} {between} {target} {after}"
    (record,) = read_records([{"text": text, "triple_list": [[subject, "r", target]]}])
    (relation,) = record["relations"]
    assert record["text"] == text
    assert [mention(record, record["entities"][relation[end]]) for end in ("head", "tail")] == [subject, target]


@given(st.lists(NAMES, min_size=1, max_size=5), st.data())
def test_token_offsets_become_those_of_any_characters(tokens, data):
    start = data.draw(st.integers(0, len(tokens) - 1))
    end = data.draw(st.integers(start + 1, len(tokens)))
    (record,) = read_records([{"tokens": tokens, "entities": [{"start": start, "end": end, "type": "X"}]}])
    (entity,) = record["entities"]
    segmentation = segment(record, "en")
    assert mention(record, entity) == " ".join(tokens[start:end])
    assert segmentation.char_span(*segmentation.word_range(entity["start"], entity["end"])) == (
        entity["start"],
        entity["end"],
    )
