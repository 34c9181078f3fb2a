import json
from itertools import chain, combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy import SHARED_DATA, annotated, corpus, needs_shared_data, write_jsonl

import gance_hf
from gance_hf.cli import main
from gance_hf.inspection import format_report, inspect_annotations
from gance_hf.training.preparation import prepare

CLEAN = [record | {"text": f"{record['text'][:-1]} {record['id']}."} for record in corpus(150)]
FAR = annotated("[Euler|Person] left. It rained. He saw [Oslo|Place].", (0, 1, "lives_in"))


@pytest.fixture(scope="module")
def inspect(backbone):
    return lambda *sets, **options: inspect_annotations(*sets, encoder=backbone, **options)


def cases(report):
    return {finding["kind"]: finding["cases"] for finding in report["findings"]}


def best(report, split="train"):
    """Return the best scores as (correct, predicted, gold), for entities and for relations."""
    scores = report["splits"][split]["best_scores"].values()
    return [tuple(row[key] for key in ("correct", "predicted", "gold")) for row in scores]


def test_clean_data_has_counts_and_no_findings(inspect):
    report = inspect(CLEAN)
    counts = report["splits"]["train"]
    assert (counts["records"], counts["sentences"]) == (150, 150)
    assert counts["entity_types"] == {"Person": 120, "Place": 90, "Company": 60}
    assert {"head": "Person", "relation": "works_for", "tail": "Company", "count": 60} in counts["type_pairs"]
    assert best(report) == [(270, 270, 270), (120, 120, 120)]
    assert report["findings"] == []
    assert "Nothing was found" in format_report(report)
    assert "nest" not in format_report(report)


def test_the_plan_and_the_obstacles_are_those_of_training(inspect, backbone, caplog):
    two_sentences = annotated("[Euler|Person] left. He saw [Oslo|Place].", (0, 1, "lives_in"))
    deep = annotated("[[[[[a|Place] b|Place] c|Place] d|Place] e|Place]")
    cut = annotated("[Kep|Person]ler lives in [Lima|Place].", (0, 1, "lives_in")) | {"id": "cut"}
    records = [FAR, cut, deep, *CLEAN, *[two_sentences] * 10]
    report = inspect(records, CLEAN[:5])
    model, processor, _ = prepare(records, records, gance_hf.GanceTrainingArguments(encoder=backbone))
    assert report["model"]["window_sentences"] == processor.window_sentences == 2
    assert report["model"]["window_tokens"] == processor.window_tokens
    assert report["model"]["entity_layers"] == model.config.entity_layers == 4
    found = cases(report)
    assert found["relations_beyond_window"] == {"train": ['record 1: "Euler" lives_in "Oslo"']}
    assert found["cut_words"] == {"train": ['record 2 (id cut): Person in "[Kep]ler lives in Li"']}
    assert len(found["nested_too_deep"]["train"]) == 1
    for warning in ("1 relations fit in no window", "1 entities start or end", "1 entities are nested"):
        assert warning in caplog.text
    assert best(report) == [(297, 297, 299), (130, 130, 132)]


def test_test_data_is_judged_by_what_training_data_allows(inspect):
    test = [
        annotated("[Mars|Planet] is red."),
        annotated("[Oslo|Place] houses [Euler|Person].", (0, 1, "lives_in"), (1, 0, "Lives-In")),
        annotated("[[Oslo|Place] Bank|Company] won."),
        annotated(CLEAN[4]["text"].replace(".", " .")),
    ]
    report = inspect(CLEAN, None, test)
    assert {kind: len(found["test"]) for kind, found in cases(report).items()} == {
        "label_variants": 1,
        "unknown_types": 2,
        "unknown_type_pairs": 1,
        "overlap_with_train": 1,
        "nested_too_deep": 1,
    }
    assert best(report, "test") == [(3, 3, 5), (0, 0, 2)]


def test_copies_of_a_text_are_duplicates_or_conflicts(inspect):
    report = inspect([*CLEAN, CLEAN[0], CLEAN[1] | {"relations": []}])
    assert cases(report)["duplicates"]["train"][0].startswith("record 151 (id r0) repeats record 1 ")
    assert cases(report)["conflicts"]["train"][0].startswith("record 152 (id r1) repeats record 2 ")
    assert best(report)[1] == (121, 122, 121)


@settings(max_examples=25)
@given(st.lists(st.sets(st.integers(0, 2)), min_size=1, max_size=6))
def test_no_answer_to_conflicting_copies_beats_the_best_score(inspect, copies):
    def record(words):
        return {"text": "a b c", "entities": [{"start": 2 * word, "end": 2 * word + 1} for word in words]}

    gold = [record(words) for words in copies]
    answers = chain.from_iterable(combinations(range(3), size) for size in range(4))
    highest = max(gance_hf.score([record(words)] * len(gold), gold)["entities"]["micro"]["f1"] for words in answers)
    assert inspect(gold)["splits"]["train"]["best_scores"]["entities"]["f1"] == pytest.approx(highest)


def test_triples_are_scored_by_strings_and_unlocated_ones_are_missed(inspect):
    rows = [
        {"text": "Kim saw Lima. Kim smiled.", "triple_list": [["Kim", "saw", "Lima"], ["Kim", "saw", "Peru"]]},
        {"text": "Bo saw Asuncion.", "triple_list": [["Bo", "saw", "Asunción"]]},
    ]
    report = inspect(rows)
    assert len(cases(report)["unlocated_triples"]["train"]) == 2
    assert best(report)[1] == (1, 1, 3)
    assert "scored by strings" in format_report(report)


def test_rare_types_and_data_without_negatives(inspect):
    records = [record for record in CLEAN if record["relations"]] + [annotated("[Mars|place] is red.")]
    assert cases(inspect(records)) == {
        "no_negatives": {"train": ["90 of 91 sentences have one"]},
        "label_variants": {"train": ["the entity type place (1) beside Place"]},
        "rare_types": {"train": ["the entity type place has only 1"]},
    }


@pytest.mark.parametrize("records", [[], [annotated("")], [annotated("No names.")], [FAR]])
def test_data_that_training_refuses_still_gets_a_report(inspect, records):
    assert "Training would not start" in format_report(inspect(records))


def test_without_a_tokenizer_words_stand_in_unless_one_was_named(tmp_path):
    report = inspect_annotations([*CLEAN, FAR])
    assert report["model"]["encoder"] is None
    assert list(cases(report)) == ["relations_beyond_window"]
    assert "No tokenizer could be loaded" in format_report(report)
    with pytest.raises(gance_hf.UsageError, match="tokenizer"):
        inspect_annotations(CLEAN, encoder=tmp_path)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_the_command_sends_no_control_characters(tmp_path, backbone, capsys, flags):
    nasty = "a\x1b[2J\x9b\x07\u202e\r\nz"
    entities = [{"start": 0, "end": 1, "type": nasty}]
    record = {
        "id": nasty,
        "text": f"a{nasty}",
        "entities": entities,
        "relations": [{"head": 0, "tail": 0, "type": nasty}],
    }
    path = str(write_jsonl(tmp_path / "data.jsonl", [record, record]))
    assert main(["inspect", path, "--dev", path, "--test", path, "--encoder", backbone, *flags]) == 0
    output = capsys.readouterr().out
    assert output.replace("\n", "").isprintable()
    assert json.loads(output)["splits"]["test"]["entity_types"] == {nasty: 2} if flags else r"a\x1b[2J" in output


@needs_shared_data
def test_the_known_quirks_of_conll04_and_ade_are_found():
    files = [SHARED_DATA / "conll04-spert" / f"conll04_{name}.json" for name in ("train", "dev", "test")]
    found = cases(inspect_annotations(*files))
    # 12 and 18 are exact copies; two more in each differ only by the space before their full stop.
    assert {name: len(texts) for name, texts in found["overlap_with_train"].items()} == {"dev": 14, "test": 20}
    assert len(found["duplicates"]["train"] + found["conflicts"]["train"]) == 24
    assert "no_negatives" in found
    ade = inspect_annotations(SHARED_DATA / "ade" / "ade_full.json.gz")["splits"]["train"]
    assert ade["nesting"] == {"records": 119, "entities": 120, "depth": 2}
    assert ade["best_scores"]["relations_strict"]["f1"] == 1
