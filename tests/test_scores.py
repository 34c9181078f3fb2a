import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import annotated, corpus

from gance_hf import DataError, score
from gance_hf.evaluation.metric import JointExtractionMetric
from gance_hf.evaluation.threshold import choose_threshold

SPANS = [(0, 1), (0, 2), (2, 3)]


@st.composite
def records(draw):
    chosen = draw(st.lists(st.tuples(st.sampled_from(SPANS), st.sampled_from("AB")), min_size=1, max_size=4))
    index = st.integers(0, len(chosen) - 1)
    links = draw(st.lists(st.tuples(index, index, st.sampled_from(["directed", "mutual"])), max_size=5))
    return {
        "text": "abc",
        "entities": [{"start": start, "end": end, "type": name} for (start, end), name in chosen],
        "relations": [{"head": head, "tail": tail, "type": name} for head, tail, name in links],
    }


def brute_force(pairs, task, name):
    """Ask of every conceivable item whether each side holds it."""
    typed = task != "relations_boundary"
    mentions = [(*span, kind) for span in SPANS for kind in "AB"] if typed else SPANS

    def holds(record, item):
        found = [(e["start"], e["end"], e["type"])[: 3 if typed else 2] for e in record["entities"]]
        if task == "entities":
            return item in found
        links = [(found[r["head"]], found[r["tail"]]) for r in record["relations"] if r["type"] == name]
        return item in links or (name == "mutual" and item[::-1] in links)

    if task == "entities":
        items = [mention for mention in mentions if mention[2] == name]
    else:
        items = [(a, b) for a in mentions for b in mentions if name != "mutual" or a <= b]
    verdicts = [(holds(predicted, item), holds(gold, item)) for predicted, gold in pairs for item in items]
    return sum(p and g for p, g in verdicts), sum(p for p, _ in verdicts), sum(g for _, g in verdicts)


def expected(correct, predicted, gold):
    precision, recall = correct / (predicted or 1), correct / (gold or 1)
    f1 = 2 * precision * recall / (precision + recall or 1)
    return {
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
    }


@given(st.lists(st.tuples(records(), records()), min_size=1, max_size=3))
def test_scores_equal_a_brute_force_count(pairs):
    scores = score(*zip(*pairs, strict=True), symmetric_types=["mutual"])
    for task, result in scores.items():
        counts = {
            name: brute_force(pairs, task, name) for name in ("AB" if task == "entities" else ["directed", "mutual"])
        }
        per_type = {name: expected(*count) for name, count in counts.items() if any(count)}
        assert result["per_type"] == {name: pytest.approx(row) for name, row in per_type.items()}
        assert result["micro"] == pytest.approx(expected(*map(sum, zip(*counts.values(), strict=True))))
        for measure, value in result["macro"].items():
            assert value == pytest.approx(sum(row[measure] for row in per_type.values()) / (len(per_type) or 1))


def test_a_relation_marked_symmetric_counts_once():
    gold = annotated("[a|X] [b|X]", (0, 1, "r"), (1, 0, "r"))
    predicted = gold | {"relations": [{"head": 0, "tail": 1, "type": "r", "symmetric": True}]}
    assert score([predicted], [gold])["relations_strict"]["micro"] == expected(1, 1, 1)


def test_records_are_matched_by_text(caplog):
    with pytest.raises(DataError, match="2 predicted records for 3"):
        score(corpus(2), corpus(3))
    assert score(corpus(4)[::-1], corpus(3)) == score(corpus(3), corpus(3))
    assert "1 predicted records have no gold record" in caplog.text


def test_the_metric_agrees_with_the_scorer(extract):
    gold = corpus(10)
    predicted = extract(gold, threshold=0)
    metric = JointExtractionMetric()
    assert metric.compute(predictions=predicted, references=gold) == score(predicted, gold)
    metric.add(prediction=predicted[0], reference=gold[0])
    metric.add_batch(predictions=predicted[1:], references=gold[1:])
    assert metric.compute(symmetric_types=["lives_in"]) == score(predicted, gold, ["lives_in"])


def chosen_threshold(*pairs):
    """Each pair has the scores of a sentence's right relation and of its wrong one."""
    gold = annotated("[a|X] [b|X]", (0, 1, "r"))
    found = [
        gold | {"relations": [{"head": n, "tail": 1 - n, "type": "r", "score": pair[n]} for n in (0, 1)]}
        for pair in pairs
    ]
    threshold, scores = choose_threshold(found, [gold] * len(pairs), [])
    return threshold, scores["relations_strict"]["micro"]["f1"]


def test_the_threshold_separates_right_from_wrong():
    threshold, f1 = chosen_threshold(*[(0.96, 0.62)] * 100)
    assert 0.62 < threshold < 0.96
    assert f1 == 1


def test_one_mistake_in_a_small_set_does_not_move_the_threshold():
    few = [(0.96, 0.62), *[(0.96, 0.0)] * 9]
    assert chosen_threshold(*few)[0] == 0.4
    assert chosen_threshold(*few * 10)[0] > 0.62


def test_a_small_set_moves_the_threshold_for_a_clear_gain():
    assert chosen_threshold((0.96, 0.0), *[(0.22, 0.0)] * 9) == (0.15, 1)
    assert chosen_threshold((0.12, 0.0)) == (0.1, 1)
