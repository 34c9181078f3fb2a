import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import annotated, corpus, write_jsonl

from gance_hf.cli import main
from gance_hf.data.changes import Changes
from gance_hf.data.record import checked_record
from gance_hf.data.triples import locate_triples
from gance_hf.display.figures import mistake_figures
from gance_hf.display.report import report_view
from gance_hf.evaluation.analysis import precision_recall_curve, scores_by_distance
from gance_hf.evaluation.comparison import compare
from gance_hf.evaluation.mistakes import KINDS, mistakes_by_kind
from gance_hf.evaluation.scores import score_records

GOLD = annotated("[Ada Lovelace|Person] saw [Oslo|Place] today", (0, 1, "saw"))


def kinds(found, gold, task):
    return sorted(mistakes_by_kind(compare([found], [gold]), task))


@pytest.mark.parametrize(
    ("markup", "relations", "of_entities", "of_relations"),
    [
        ("[Ada Lovelace|Person] saw [Oslo|Place] today", [(0, 1, "saw")], [], []),
        ("[Ada Lovelace|Person] saw [Oslo|Place] today", [(1, 0, "saw")], [], ["Reversed direction"]),
        ("[Ada Lovelace|Person] saw [Oslo|Place] today", [(0, 1, "left")], [], ["Wrong type"]),
        ("[Ada Lovelace|Person] saw [Oslo|Place] today", [(0, 0, "saw")], [], ["Missed", "Spurious"]),
        ("[Ada Lovelace|Person] saw [Oslo|Person] today", [(0, 1, "saw")], ["Wrong type"], ["Wrong entity type"]),
        (
            "Ada [Lovelace|Person] saw [Oslo|Place] today",
            [(0, 1, "saw")],
            ["Wrong boundary"],
            ["Wrong entity boundary"],
        ),
        (
            "[Ada|Place] Lovelace saw [Oslo|Place] today",
            [],
            ["Wrong boundary and type"],
            ["Missed because of an entity"],
        ),
        (
            "[Ada Lovelace|Person] saw Oslo [today|Place]",
            [(0, 1, "saw")],
            ["Missed", "Spurious"],
            ["Missed because of an entity", "Spurious because of an entity"],
        ),
    ],
)
def test_each_kind_of_mistake(markup, relations, of_entities, of_relations):
    found = annotated(markup, *relations)
    assert (kinds(found, GOLD, "entities"), kinds(found, GOLD, "relations_strict")) == (of_entities, of_relations)


def test_mistakes_against_triples_compare_names():
    found = annotated("[Ada|Entity] saw [Oslo|Entity]. Ada left [Lima|Entity].", (0, 1, "saw"), (2, 0, "left"))
    triples = [("Ada", "saw", "OSLO"), ("Ada", "left", "Lima"), ("Ada", "saw", "Paris")]
    gold = locate_triples(found["text"], triples, Changes())
    assert kinds(found, gold, "relations_strict") == ["Not in the text", "Reversed direction", "Spelt differently"]


TEXT = "a b c a d b"
_entity = st.builds(
    lambda first, length, name: {"start": 2 * first, "end": 2 * (first + length) - 1, "type": name},
    st.integers(0, 4),
    st.integers(1, 2),
    st.sampled_from("XY"),
)
_index, _relation_type = st.integers(0, 2), st.sampled_from("rs")
_relation = st.fixed_dictionaries({"head": _index, "tail": _index, "type": _relation_type, "score": st.floats(0, 1)})
RECORDS = st.fixed_dictionaries(
    {"text": st.just(TEXT), "entities": st.lists(_entity, min_size=3), "relations": st.lists(_relation)}
).map(lambda row: checked_record(row, Changes()))
_name = st.sampled_from(["a", "b", "a b", "D", "absent"])
TRIPLES = st.lists(st.tuples(_name, _relation_type, _name)).map(lambda found: locate_triples(TEXT, found, Changes()))


@given(RECORDS, RECORDS | TRIPLES, st.sampled_from([[], ["s"]]))
def test_every_analysis_adds_up_to_the_scorers_counts(found, gold, symmetric):
    scores, comparisons = score_records([found], [gold], symmetric), compare([found], [gold], symmetric)
    for task in KINDS:
        micro = scores[task]["micro"]
        mistakes = [mistake for group in mistakes_by_kind(comparisons, task).values() for mistake in group]
        assert sum(bool(mistake.missed) for mistake in mistakes) == micro["gold"] - micro["correct"]
        assert sum(bool(mistake.spurious) for mistake in mistakes) == micro["predicted"] - micro["correct"]
    for key in ("correct", "predicted", "gold"):
        total = sum(row[key] for row in scores_by_distance(comparisons).values())
        assert total == scores["relations_strict"]["micro"][key]
    for threshold, row in precision_recall_curve(comparisons).items():
        kept = found | {"relations": [relation for relation in found["relations"] if relation["score"] >= threshold]}
        assert row == score_records([kept], [gold], symmetric)["relations_strict"]["micro"]
    assert "Errors in relations" in report_view("", scores, comparisons, comparisons).html


def test_distance_counts_the_words_between():
    gold = annotated("[[a|X] b|X] c, d [e|X]", (0, 1, "r"), (2, 0, "r"))
    rows = scores_by_distance(compare([gold | {"relations": gold["relations"][:1]}], [gold]))
    assert {name: row["f1"] for name, row in rows.items()} == {"0": 1.0, "3–5": 0.0}


def test_an_example_is_cut_from_a_long_text_at_spaces():
    gold = annotated("before " * 100 + "[Oslo|Place]" + " after" * 100)
    (figure,) = mistake_figures(mistakes_by_kind(compare([gold | {"entities": []}], [gold]), "entities")["Missed"])
    assert re.fullmatch(r"… (before ){5,15}Oslo( after){5,15} …", figure["text"])
    assert [figure["text"][entity["start"] : entity["end"]] for entity in figure["entities"]] == ["Oslo"]


@pytest.fixture
def gold(tmp_path):
    return str(write_jsonl(tmp_path / "gold.jsonl", corpus(20, seed=2)))


@pytest.mark.parametrize("options", [[], ["--threshold", "1"], ["--threshold", "0"], ["--given-entities"]])
def test_a_report_leaves_the_scores_as_they_are_and_has_the_whole_curve(checkpoint, gold, tmp_path, capsys, options):
    command = ["evaluate", gold, "--model", checkpoint, "--json", *options]
    assert main(command) == 0
    scores = json.loads(capsys.readouterr().out)
    assert main([*command, "--report", str(tmp_path / "report.html")]) == 0
    assert json.loads(capsys.readouterr().out) == scores
    assert "<polyline" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_types_stay_text_in_a_report_and_unscored_predictions_have_no_curve(tmp_path):
    found = GOLD | {"relations": [{"head": 0, "tail": 1, "type": "</script><img src=x>\0"}]}
    gold, predictions = (str(write_jsonl(tmp_path / name, [r])) for name, r in (("<img>", GOLD), ("found", found)))
    assert main(["evaluate", gold, "--predictions", predictions, "--report", str(tmp_path / "report.html")]) == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<img" not in page and "<td>&lt;/script&gt;&lt;img src=x&gt;␀</td>" in page
    assert "There is no curve" in page and "No predicted relation has a score" in page


def test_a_report_sets_scores_beside_the_share_that_is_right(tmp_path):
    found = GOLD | {"relations": [GOLD["relations"][0] | {"score": 0.75}]}
    gold, predictions = (str(write_jsonl(tmp_path / name, [r])) for name, r in (("gold", GOLD), ("found", found)))
    assert main(["evaluate", gold, "--predictions", predictions, "--report", str(tmp_path / "report.html")]) == 0
    assert "calibration error) is 0.250" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [("gold.jsonl", ["--overwrite"], "is also an input"), ("old.html", [], "exists"), (".", [], "not a regular file")],
)
def test_the_report_is_checked_before_the_model_loads(gold, tmp_path, capsys, name, options, message):
    (tmp_path / "old.html").touch()
    assert main(["evaluate", gold, "--model", "absent", "--report", str(tmp_path / name), *options]) == 1
    assert message in capsys.readouterr().err
