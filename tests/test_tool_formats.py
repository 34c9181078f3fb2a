import gzip
import json
import re

import pytest
from toy import SHARED_DATA, annotated, needs_shared_data, triples, write_jsonl

from gance_hf import DataError, load_annotations
from gance_hf.data.annotations import read_records
from gance_hf.data.record import mention

TEXT = "Euler lives in Oslo."
GOOD = annotated("[Euler|Person] lives in [Oslo|Place].", (0, 1, "lives_in"))
SPANS = "T1\tPerson 0 5\tEuler\nT2\tPlace 15 19\tOslo\n"
STANDOFF = SPANS + "R1\tlives_in Arg1:T1 Arg2:T2\t\n"


def mentions(record):
    return [(mention(record, entity), entity["type"]) for entity in record["entities"]]


def document(folder, standoff, text=TEXT, name="d"):
    (folder / f"{name}.txt").write_bytes(text.encode())
    (folder / f"{name}.ann").write_bytes(standoff.encode())
    return folder / f"{name}.ann"


def region(id, start, end, *labels, text=TEXT, **value):
    value = {"start": start, "end": end, "text": text[start:end], "labels": list(labels)} | value
    return {"id": id, "type": "labels", "from_name": "label", "to_name": "text", "value": value}


def arrow(*labels, **keys):
    return {"type": "relation", "from_id": "a", "to_id": "b", "labels": list(labels)} | keys


REGIONS = [region("a", 0, 5, "Person"), region("b", 15, 19, "Place")]


def task(*results, **keys):
    return {"id": 7, "data": {"text": TEXT}, "annotations": [{"result": list(results)}]} | keys


def answer(**keys):
    spans = [{"start": 0, "end": 5, "label": "Person"}, {"start": 15, "end": 19, "label": "Place"}]
    tokens = [{"start": word.start(), "end": word.end()} for word in re.finditer(r"\w+", TEXT)]
    relations = [{"head": 0, "child": 3, "head_span": spans[0], "child_span": spans[1], "label": "lives_in"}]
    return {"text": TEXT, "spans": spans, "tokens": tokens, "relations": relations, "answer": "accept"} | keys


def example(**keys):
    entities = [
        {"id": 8, "start_offset": 0, "end_offset": 5, "label": "Person"},
        {"id": 3, "start_offset": 15, "end_offset": 19, "label": "Place"},
    ]
    return {"text": TEXT, "entities": entities, "relations": [{"from_id": 8, "to_id": 3, "type": "lives_in"}]} | keys


@pytest.mark.parametrize(
    "row",
    [
        task(arrow("lives_in"), *REGIONS, data={"text": TEXT, "page": 2}, inner_id=1),
        task(*REGIONS, arrow("lives_in"), id=400, data={"id": 7, "page": 2, "title": "x" * 50, "body": TEXT}),
        answer(id=7, page=2, _input_hash=1, _view_id="relations"),
        example(id=7, page=2, Comments=["check"]),
    ],
)
def test_an_export_becomes_a_plain_record_with_the_users_fields(tmp_path, row):
    data = load_annotations(write_jsonl(tmp_path / "export.jsonl", [row]))
    assert [{key: record[key] for key in record if key != "title"} for record in data] == [GOOD | {"id": 7, "page": 2}]
    assert read_records(data) == data.to_list()


def test_brat_pairs_are_read_once_from_a_folder_zipped_or_not(tmp_path):
    document(tmp_path, "\ufeff" + STANDOFF.replace("\n", "\r\n\r\n"), name="a.1")
    (tmp_path / "b.ann.gz").write_bytes(gzip.compress(STANDOFF.encode()))
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(TEXT.encode()))
    assert read_records(tmp_path) == [GOOD | {"id": "a.1"}, GOOD | {"id": "b"}]
    assert read_records(tmp_path / "a.1.txt") == [GOOD | {"id": "a.1"}]


def test_brat_events_fragments_and_notes(tmp_path, caplog):
    standoff = (
        "R1\tabout Arg2:T1 Arg1:E1\nE1\tLive:T2 Who:T1 \nT1\tName 0 5;15 19\tEuler Oslo\nT2\tLive 6 11\n"
        "A1\tNegated E1\n#1\tAnnotatorNotes T1\tsure?\nN1\tReference T1 Wiki:1\tEuler\nR2\tmeta Arg1:R1 Arg2:T1\n"
    )
    [record] = read_records(document(tmp_path, standoff))
    assert triples(record) == {("lives", "about", "Euler lives in Oslo")}
    for change in ("events", "event arguments", "discontinuous", "attributes", "notes", "normal", "relations that"):
        assert f"1 {change}" in caplog.text


def test_brat_equivalences_and_declared_types_are_symmetric(tmp_path):
    (tmp_path / "annotation.conf").write_text("[relations]\nnear\tArg1:X, Arg2:X, <REL-TYPE>:symmetric\n")
    (tmp_path / "part").mkdir()
    standoff = STANDOFF + "T3\tX 6 11\tlives\n*\tEquiv T1 T2 T3\nR2\tnear Arg1:T1 Arg2:T2\n"
    [record] = read_records(document(tmp_path / "part", standoff))
    symmetric = [(r["head"], r["tail"], r["type"]) for r in record["relations"] if r.get("symmetric")]
    assert symmetric == [(0, 1, "Equiv"), (0, 2, "Equiv"), (1, 2, "Equiv"), (0, 1, "near")]


def test_a_huge_equivalence_set_gives_a_linear_number_of_relations(tmp_path):
    spans = "".join(f"T{n}\tX {2 * n} {2 * n + 1}\ta\n" for n in range(500))
    [record] = read_records(document(tmp_path, spans + "*\tEquiv" + "".join(f" T{n}" for n in range(500)), "a " * 500))
    assert 500 < len(record["relations"]) <= 20 * 500


@pytest.mark.parametrize(
    ("text", "start", "said"),
    [
        ("😀😀\nOslo is", 5, "UTF-16 units"),
        ("a\r\nb\r\nOslo is", 4, "CRLF as one"),
        ("a\nb\nOslo is", 6, "line breaks as CRLF"),
        ("😀😀😀\r\nOslo is", 7, "UTF-16 units and CRLF as one"),
        ("\ufeffin Oslo is", 4, "the byte order mark"),
        ("\ufeffin Oslo is", 3, "code points"),
    ],
)
def test_a_spans_text_shows_how_offsets_count(tmp_path, caplog, text, start, said):
    [record] = read_records(document(tmp_path, f"T1\tPlace {start} {start + 4}\tOslo\n", text))
    assert mentions(record) == [("Oslo", "Place")]
    assert f"offsets count {said}" in caplog.text


@pytest.mark.parametrize(
    ("text", "start"), [("😀😀 Oslo is", 5), ("😀😀 Oslo is", 3), ("😀 Oslo", 2), ("a\r\nb\r\nOslo is", 4)]
)
def test_without_a_spans_text_the_words_show_how_offsets_count(text, start):
    [record] = read_records([{"text": text, "label": [[start, start + 4, "Place"]]}])
    assert mentions(record) == [("Oslo", "Place")]


def test_doccano_counts_utf16_units_unless_the_words_say_otherwise():
    [record] = read_records([{"text": "😀我在北京工作", "label": [[4, 6, "Place"]]}])
    assert mentions(record) == [("北京", "Place")]


@pytest.mark.parametrize(
    ("standoff", "message"),
    [
        (SPANS + "T3\tX 0 5\tOslo", r"line 3: 0:5 is 'Euler', but the span's text is 'Oslo'"),
        (SPANS + "T3\tX 15 99\tOslo", "line 3: 15:99 is not a span"),
        (SPANS + "T3\tX 9 5", "line 3: 9:5 is not a span"),
        (SPANS + "T3\tX five six\tOslo", "line 3: expected T1<tab>Type START END"),
        (SPANS + "T1\tX 6 11\tlives", "line 3: the id T1 already"),
        (SPANS + "R1\tr Arg1:T1 Arg2:T9", "line 3: the relation points at T9"),
        (SPANS + "R1\tr Arg1:T1", "line 3: expected R1"),
        (SPANS + "Avenue", "line 3: expected an id"),
    ],
)
def test_broken_brat_lines_are_named(tmp_path, standoff, message):
    with pytest.raises(DataError, match=f"d.ann, {message}"):
        read_records(document(tmp_path, standoff))


def test_brat_needs_both_files(tmp_path):
    document(tmp_path, STANDOFF).with_suffix(".txt").rename(tmp_path / "e.txt")
    with pytest.raises(DataError, match=r"its text, d\.txt, is not beside it"):
        read_records(tmp_path)
    with pytest.raises(DataError, match=r"there is no e\.ann"):
        read_records(tmp_path / "e.txt", format="brat")


def test_an_empty_ann_file_is_not_annotated_yet(tmp_path, caplog):
    document(tmp_path, STANDOFF)
    document(tmp_path, "\n", name="e")
    assert [record["id"] for record in read_records(tmp_path)] == ["d"]
    assert "1 texts with an empty .ann" in caplog.text
    (tmp_path / "e.fields").touch()
    assert read_records(tmp_path)[1] == annotated(TEXT) | {"id": "e"}


def test_label_studio_directions_and_labels(caplog):
    arrows = [arrow("home_of", "hosts", direction="left"), arrow("near", direction="bi"), arrow(), arrow(to_id="gone")]
    choice = {"id": "a", "type": "choices", "value": {"start": 0, "end": 5, "choices": ["sure"]}}
    [record] = read_records([task(region("a", 0, 6, "Person", "Scholar"), REGIONS[1], choice, *arrows)])
    assert mentions(record) == [("Euler", "Person"), ("Euler", "Scholar"), ("Oslo", "Place")]
    assert record["relations"] == [
        {"head": 2, "tail": 0, "type": "home_of"},
        {"head": 2, "tail": 0, "type": "hosts"},
        {"head": 0, "tail": 2, "type": "near", "symmetric": True},
        {"head": 0, "tail": 2, "type": "Relation"},
    ]
    for change in ("relations that point left", "relations of deleted", 'results of the type "choices"'):
        assert f"1 {change}" in caplog.text


def test_label_studio_respells_white_space_in_a_spans_text():
    text = "in New\nYork,  USA"
    spans = [region("a", 3, 17, "Place", text=text), region("b", 2, 3, "Place", text=text)]
    spans[0]["value"]["text"] = "New\\nYork, USA"
    [record] = read_records([task(*spans, arrow("in"), data={"text": text})])
    assert (mentions(record), record["relations"]) == ([("New\nYork,  USA", "Place")], [])


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ({"ground_truth": True, "updated_at": "2024-01-01T00:00:00Z"}, {"updated_at": "2025-01-01T00:00:00Z"}),
        ({"created_at": "2023-01-01", "updated_at": "2025-01-01T00:00:00.5Z"}, {"created_at": "2025-01-01T00:00:00Z"}),
        ({"created_at": 1609789590}, {"created_at": 1609789589}),
        ({}, {"was_cancelled": True, "ground_truth": True}),
        ({}, {"last_action": "rejected"}),
    ],
)
def test_label_studio_takes_the_ground_truth_or_the_latest(winner, loser):
    [record] = read_records([task(annotations=[winner | {"result": REGIONS}, loser | {"result": []}])])
    assert record["entities"] == GOOD["entities"]


def test_only_submitted_label_studio_tasks_are_gold(caplog):
    unsubmitted = [
        task(annotations=[], predictions=[{"result": REGIONS, "model_version": "gance-hf"}]),
        {"data": {"text": TEXT}, "predictions": [{"result": REGIONS}]},
        task(annotations=[], drafts=[{"result": REGIONS}]),
        task(annotations=[{"result": REGIONS, "was_cancelled": True}]),
        {"data": {"text": TEXT}},
    ]
    assert read_records([*unsubmitted, task()]) == [annotated(TEXT) | {"id": 7}]
    assert "5 tasks without a submitted annotation" in caplog.text


def test_json_min_gives_entities_and_says_that_it_has_no_relations(caplog):
    row = {"id": 7, "text": TEXT, "annotator": 1, "annotation_id": 4, "lead_time": 2.5}
    rows = [row | {"entities": [item["value"] for item in REGIONS]}, row | {"id": 8, "annotation_id": None}]
    assert read_records(rows) == [GOOD | {"id": 7, "relations": []}]
    assert "export as JSON" in caplog.text


def test_only_accepted_whole_prodigy_answers_are_gold(caplog):
    rows = [answer(answer="reject"), answer(answer="ignore"), answer(answer=None), answer(_view_id="ner")]
    assert read_records([*rows, {"text": TEXT, "answer": "accept"}]) == [annotated(TEXT)]
    assert '1 tasks answered "reject" left out' in caplog.text


def test_prodigy_relations_may_name_tokens():
    lives = {"start": 6, "end": 11, "label": None}
    relations = [{"head": 0, "child": 3, "label": "a"}, {"head": 0, "child_span": lives, "label": "b"}]
    [record] = read_records([answer(relations=[*relations, {"head": 1, "child": 2, "label": "c"}])])
    assert triples(record) == {("Euler", "a", "Oslo"), ("Euler", "b", "lives"), ("lives", "c", "in")}
    assert mentions(record)[2:] == [("lives", "Entity"), ("in", "Entity")]


MINIMAL = {"id": 7, "text": TEXT, "annotation_id": 4, "lead_time": 1}


@pytest.mark.parametrize(
    ("format", "winner", "loser"),
    [
        ("prodigy", answer(_input_hash=1, _timestamp=9), answer(_input_hash=1, _timestamp=5)),
        ("prodigy", answer(_input_hash=1, _view_id="review"), answer(_input_hash=1, _timestamp=5)),
        ("label-studio", MINIMAL | {"updated_at": "2025-01-01"}, MINIMAL | {"updated_at": "2024-01-01"}),
    ],
)
def test_of_several_rows_for_one_text_the_reviewed_or_latest_is_kept(caplog, format, winner, loser):
    rows = [winner | {"by": "winner"}, winner | {"id": 8, "text": f"{TEXT} Again.", "by": "other"}, loser]
    assert [record["by"] for record in read_records(rows, format=format)] == ["winner", "other"]
    assert "1 annotations left out" in caplog.text


@pytest.mark.parametrize(("text_key", "spans_key"), [("text", "label"), ("data", "label"), ("text", "labels")])
def test_doccano_sequence_labelling_exports(text_key, spans_key):
    row = {text_key: TEXT, spans_key: [[0, 5, "Person"], [15, 19, "Place"]]}
    assert read_records([row]) == [GOOD | {"relations": []}]


def test_a_doccano_file_with_one_marked_row(caplog):
    assert read_records([*[example(entities=[], relations=[])] * 200, example()]) == [GOOD]
    assert "200 texts without any span left out" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (task(region("a", 0, 5, "X", text="Gauss")), r"annotations\[0\]: result\[0\]: 0:5 is 'Euler'"),
        (task(*REGIONS, arrow(direction="up")), '"direction" must be'),
        (task(REGIONS[0], REGIONS[1] | {"to_name": "title"}), "several texts"),
        (task({"type": "hypertextlabels"}), "not spans of plain text"),
        (task({"type": "labels"}), 'expected an object under "value"'),
        (task(*REGIONS, data={"text": "/data/upload/1/a.txt"}), "holds the address"),
        (task(data={"page": 1}), "holds no text"),
        (task(annotations=[{"result": [], "created_at": "May"}]), "is not a time"),
        (task(annotations=[3]), 'expected an object with "result"'),
        (answer(relations=[{"head": 0, "child": 9}]), r"relations\[0\]: it names token 9"),
        (answer(spans=[{"start": 0, "end": 5, "label": 3}]), r'spans\[0\]: "label" must be a name'),
        (example(relations=[{"from_id": 8, "to_id": 4}]), r"relations\[0\]: the relation points at 4"),
        ({"text": TEXT, "label": [[0, 50, "X"]]}, r"label\[0\]: 0:50 is not a span"),
    ],
)
def test_broken_rows_are_named(tmp_path, row, message):
    (tmp_path / "a.json").write_text(f"[\n{json.dumps(row)}]")
    with pytest.raises(DataError, match=f"a.json, line 2, record 1: .*{message}"):
        read_records(tmp_path / "a.json")


@needs_shared_data
@pytest.mark.parametrize(
    ("folder", "counts", "explained"),
    [
        ("brat/wlp", (8, 1262, 455), ["14 discontinuous", "355 events", "2 notes"]),
        ("brat/brat-tutorial-news", (13 - 4, 119, 8 + 4), ["4 texts with an empty", "2 equivalence", "23 events"]),
        (
            "label-studio/karanheera",
            (100, 239 - 1, 152 + 1 - 11 - 1),
            ["1 spans without any", "1 relations with several", "11 relations labelled", "1 relations of spans"],
        ),
        ("doccano/transformers-tasks", (100, 269, 174), []),
        ("doccano/doccano-example", (1, 4, 3), []),
        ("prodigy/rel-component", (149, 466, 267 - 34 - 4), ["34 relations labelled", "4 repeated relations"]),
    ],
)
def test_public_samples(caplog, folder, counts, explained):
    data = load_annotations(SHARED_DATA / "formats" / folder)
    assert (len(data), *(sum(map(len, data[key])) for key in ("entities", "relations"))) == counts
    assert [change for change in explained if change not in caplog.text] == []
