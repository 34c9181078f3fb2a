import copy
import itertools

import pandas as pd
import pytest
import torch
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from toy import SHARED_DATA, annotated, assert_same_result, corpus, needs_shared_data, triples
from transformers import pipeline

from gance_hf import DataError, UsageError, load_annotations, score

SENTENCE = "Darwin lives in Ohio."
TRIPLE = ("Darwin", "lives_in", "Ohio")


def assert_well_formed(record, text):
    assert record["text"] == text
    assert all(e["text"] == text[e["start"] : e["end"]] != "" and 0 <= e["score"] <= 1 for e in record["entities"])
    assert all(a["end"] <= b["start"] for a, b in itertools.pairwise(record["entities"]))
    links = [(r["head"], r["tail"], r["type"]) for r in record["relations"]]
    assert len(set(links)) == len(links)
    assert all(0 <= index < len(record["entities"]) for link in links for index in link[:2])


def test_a_sentence(extract):
    certain = pytest.approx(1, abs=0.5)
    assert extract(SENTENCE) == {
        "text": SENTENCE,
        "entities": [
            {"start": 0, "end": 6, "type": "Person", "score": certain, "text": "Darwin"},
            {"start": 16, "end": 20, "type": "Place", "score": certain, "text": "Ohio"},
        ],
        "relations": [{"head": 0, "tail": 1, "type": "lives_in", "score": certain}],
    }


@pytest.mark.parametrize(
    "before",
    ["", "😀👩\u200d🔬.", "\u200b\ufeff\x00\x1b", "[SEP] </s> <pad>", "\ud83d", "中文。", "x" * 5000, "and so " * 3000],
    ids=lambda text: ascii(text[:10]),
)
def test_odd_text_is_read_to_its_end_with_exact_offsets(extract, before):
    text = f"{before}\r\n\r\n{SENTENCE}"
    record = extract(text)
    assert_well_formed(record, text)
    assert record["entities"][-1]["start"] == len(text) - len("Ohio.")
    assert TRIPLE in triples(record)


@given(st.text(st.characters(), max_size=60))
def test_any_text_gives_a_well_formed_record(extract, text):
    assert_well_formed(extract(text, threshold=0), text)


def test_six_thousand_words_without_a_full_stop(extract):
    text = "Darwin lives in Ohio and " * 1200
    record = extract(text)
    assert_well_formed(record, text)
    assert {entity["start"] * 10 // len(text) for entity in record["entities"]} == set(range(10))


@needs_shared_data
def test_the_longest_speech_is_read_to_its_end(extract):
    speech = max((SHARED_DATA / "text" / "sotu").iterdir(), key=lambda path: path.stat().st_size)
    text = f"{speech.read_text(encoding='utf-8')} {SENTENCE}"
    record = extract(text)
    assert_well_formed(record, text)
    assert record["relations"][-1]["tail"] == len(record["entities"]) - 1
    assert record["entities"][-1]["end"] == len(text) - 1


def test_pairs_across_sentences_are_not_asked(extract):
    record = extract("Darwin lives in Ohio. Euler lives in Oslo.", threshold=0)
    assert triples(record) == {TRIPLE, ("Euler", "lives_in", "Oslo")}


def test_one_record_for_each_input_in_order(extract):
    texts = [SENTENCE * 3, "", " \n", "Euler works for Nokia."]
    expected = [extract(text) for text in texts]
    assert expected[1] == {"text": "", "entities": [], "relations": []}
    data = Dataset.from_dict({"text": texts})
    for inputs in (
        texts,
        tuple(texts),
        iter(texts),
        data,
        data["text"],
        pd.Series(texts),
        pd.DataFrame({"text": texts}),
    ):
        for result, wanted in zip(extract(inputs), expected, strict=True):
            assert result["text"] == wanted["text"]
            assert_same_result(result, wanted)
    assert extract([]) == []


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("bf16", 2e-2)])
def test_results_do_not_depend_on_other_inputs(extract, precision, tolerance):
    texts = [record["text"] for record in corpus(30)]
    for text, batched in zip(texts, extract(texts, precision=precision), strict=True):
        assert_same_result(batched, extract(text, precision=precision), tolerance)
    assert extract.model.dtype == torch.float32


def test_input_streams(extract):
    read = itertools.count()
    assert triples(next(extract(SENTENCE for _ in read))) == {TRIPLE}
    assert next(read) < 2000


def test_fields_pass_through_and_annotations_are_replaced(extract):
    row = {"id": 7, "text": SENTENCE, "meta": {"a": 1}, "entities": "nonsense", "relations": [{"head": 99}]}
    original = copy.deepcopy(row)
    assert extract(row) == {"id": 7, "meta": {"a": 1}, **extract(SENTENCE)}
    assert row == original


def test_predictions_are_valid_annotations(extract):
    predictions = extract([*corpus(5), {"text": SENTENCE, "tokens": SENTENCE.split()}])
    assert predictions[-1]["tokens"] == SENTENCE.split()
    assert [triples(record) for record in load_annotations(predictions)] == [triples(r) for r in predictions]


def test_entities_respect_a_corpus_s_own_words(extract):
    for row in ({"tokens": SENTENCE.split()}, {"tokens": SENTENCE.split(), "text": SENTENCE}):
        assert triples(extract(row)) == {("Darwin", "lives_in", "Ohio.")}
    assert triples(extract({"tokens": ["dar", "##win"], "text": SENTENCE})) == {TRIPLE}


def test_a_data_frame_can_give_entities(extract):
    data = load_annotations(corpus(5))
    assert extract(data.to_pandas(), given_entities=True) == list(extract(data, given_entities=True))


def test_given_entities_stay_as_they_are(extract):
    row = annotated("Darwin never saw Lima. [Euler|Person] lives in [Os|Place]lo.", (1, 0, "not a type"))
    row["entities"].reverse()
    record = extract(row, given_entities=True, threshold=0)
    assert record["entities"] == [
        e | {"score": 1.0, "text": t} for e, t in zip(row["entities"], ["Os", "Euler"], strict=True)
    ]
    assert triples(record) == {("Euler", "lives_in", "Os")}


def test_too_many_given_entities_are_refused(extract):
    entities = [{"start": a, "end": b, "type": "Place"} for a in range(0, 80, 2) for b in range(a + 1, 80, 2)]
    with pytest.raises(DataError, match="the limit is 256"):
        extract({"text": "a " * 40, "entities": entities}, given_entities=True)


def test_extraction_gives_the_score_that_training_reported(trained, checkpoint):
    gold = corpus(40, seed=1)
    assert score(pipeline("joint-extraction", model=checkpoint)(gold), gold) == trained.scores


def test_a_pipeline_follows_its_model_s_weights(checkpoint):
    extract = pipeline("joint-extraction", model=checkpoint, precision="bf16")
    assert triples(extract(SENTENCE)) == {TRIPLE}
    with torch.no_grad():
        extract.model.encoder.projection.weight.zero_()
    assert triples(extract(SENTENCE)) != {TRIPLE}


def test_a_pipeline_follows_its_processor_s_windows(checkpoint):
    extract = pipeline("joint-extraction", model=checkpoint)
    text = f"{SENTENCE} {SENTENCE}"
    within_sentences = extract(text)
    extract.processor.window_sentences = 2
    fresh = pipeline("joint-extraction", model=checkpoint, processor=extract.processor)
    assert extract(text) == fresh(text) != within_sentences


@pytest.mark.parametrize(
    ("inputs", "options", "error", "message"),
    [
        ([SENTENCE, None], {}, DataError, r"inputs\[1\]: expected a string"),
        (b"bytes", {}, DataError, "expected a string"),
        ({"body": SENTENCE}, {}, DataError, '"text" is missing'),
        (SENTENCE, {"given_entities": True}, DataError, '"entities" is missing'),
        (annotated("[a|Alien]"), {"given_entities": True}, DataError, "Alien"),
        (SENTENCE, {"threshold": 50}, UsageError, "from 0 to 1"),
        (SENTENCE, {"precision": "fp8"}, UsageError, "auto, fp32, bf16"),
        (SENTENCE, {"treshold": 0.5}, UsageError, "unknown options"),
    ],
)
def test_bad_calls_name_their_cause(extract, inputs, options, error, message):
    with pytest.raises(error, match=message):
        extract(inputs, **options)
