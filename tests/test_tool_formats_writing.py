import json
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from toy import annotated, corpus

from gance_hf import DataError, load_annotations
from gance_hf.data.annotations import read_records
from gance_hf.data.changes import Changes
from gance_hf.data.formats import brat, doccano, label_studio
from gance_hf.data.record import checked_record

every_tool = pytest.mark.parametrize("tool", [brat, doccano, label_studio], ids=lambda tool: tool.__name__)

AWKWARD = ["a", " ", "\r\n", "\n", "\r", "\t", "😀", "\ufeff", "\u2028", "\\n", "北", "-", "_x0041_", ";", ":"]
STRINGS = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=12).map("".join)
NAMES = STRINGS.filter(str.strip)


@st.composite
def records(draw):
    text = draw(STRINGS)
    spans = [(start, end) for end in range(len(text) + 1) for start in range(end) if text[start:end].strip()]
    chosen = draw(st.lists(st.sampled_from(spans), max_size=4)) if spans else []
    entities = [{"start": start, "end": end, "type": draw(NAMES)} for start, end in chosen]
    ends = st.integers(0, max(len(entities) - 1, 0))
    relation = st.fixed_dictionaries({"head": ends, "tail": ends, "type": NAMES})
    relations = draw(st.lists(relation, max_size=4 if entities else 0))
    return checked_record({"id": draw(STRINGS), "text": text, "entities": entities, "relations": relations}, Changes())


def written(tool, records, folder):
    changes = Changes()
    tool.write(iter(records), Path(folder) / "out", changes)
    return Path(folder) / "out", changes


def in_order(records):
    return [record | {"relations": sorted(record["relations"], key=lambda r: sorted(r.items()))} for record in records]


@every_tool
@given(st.lists(records(), max_size=2))
@example([annotated("\ufeffa[a|X]aa"), annotated("😀a[a|X]aa"), annotated("[a\r\n \r\nb|X]\nb"), annotated("")])
@example([{"title": "ab"} | annotated("[a|X]b"), {"title": "c"} | annotated("no spans")])
def test_what_is_written_reads_back(tool, records):
    records = [*records, *corpus(1)]
    with tempfile.TemporaryDirectory() as folder:
        assert in_order(read_records(written(tool, records, folder)[0])) == in_order(records)


@every_tool
def test_a_prediction_sheds_its_scores_and_its_inputs_annotations(tool, tmp_path):
    [record] = corpus(1)
    scored = {key: [item | {"score": 0.9} for item in record[key]] for key in ("entities", "relations")}
    path, changes = written(tool, [record | scored | {"page": 2, "triple_list": [["a", "b", "c"]]}], tmp_path)
    assert load_annotations(path).to_list() == [record | {"page": 2}]
    assert set(changes) == {"scores left out", '"triple_list" fields left out'}


@pytest.mark.parametrize(("tool", "kept"), [(brat, True), (label_studio, True), (doccano, False)])
def test_symmetry_is_kept_or_its_loss_counted(tool, kept, tmp_path):
    record = annotated("[a|X] [b|X]", (0, 1, "next to"))
    record["relations"][0]["symmetric"] = True
    path, changes = written(tool, [record], tmp_path)
    assert (read_records(path) == [record]) == kept
    assert changes["symmetric relations written with a direction"] == (not kept)


def test_brat_gets_safe_names_fragments_and_its_configuration(tmp_path):
    record = annotated("[New\nYork|地名] [b|X]", (0, 1, "lives in"))
    path, _ = written(brat, [record | {"id": id} for id in ("../up", "../up", "x" * 500)], tmp_path)
    assert sorted(file.stem[:10] for file in tmp_path.rglob("*.ann")) == ["0000001-up", "0000002-up", "0000003-xx"]
    assert (path / "0000001-up.ann").read_text().splitlines() == [
        "T1\t_x5730__x540D_ 0 3;4 8\tNew York",
        "T2\tX 9 10\tb",
        "R1\tlives_x0020_in Arg1:T1 Arg2:T2",
    ]
    config = (path / "annotation.conf").read_text()
    assert re.findall(r"^\[(\w+)\]", config, re.MULTILINE) == ["entities", "relations", "events", "attributes"]
    assert "lives_x0020_in\tArg1:<ENTITY>, Arg2:<ENTITY>\n" in config
    assert "_x5730__x540D_ | 地名" in (path / "visual.conf").read_text(encoding="utf-8")


def test_brat_replaces_half_a_surrogate_pair(tmp_path):
    path, changes = written(brat, [annotated("\ud83d [a|X]")], tmp_path)
    assert (read_records(path), changes.total()) == ([annotated("\ufffd [a|X]")], 1)


def test_doccano_gets_utf16_offsets_and_ids_unique_in_the_file(tmp_path):
    path, _ = written(doccano, [annotated("😀 [Oslo|Place]")] * 2, tmp_path)
    entities = [json.loads(line)["entities"][0] for line in path.read_bytes().splitlines()]
    assert [(entity["id"], entity["start_offset"]) for entity in entities] == [(1, 3), (2, 3)]


def test_label_studio_pre_annotations_are_not_gold_once_exported_unreviewed(tmp_path):
    path, _ = written(label_studio, [annotated("[a|X] [b|X]", (0, 1, "p"), (0, 1, "q"))], tmp_path)
    [task] = json.loads(path.read_bytes())
    assert [result["labels"] for result in task["predictions"][0]["result"][2:]] == [["p", "q"]]
    path.write_text(json.dumps([task | {"id": 1, "annotations": []}]))
    with pytest.raises(DataError, match=r"no records found .*1 predictions left out"):
        read_records(path)
