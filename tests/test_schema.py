import pytest
from toy import annotated, corpus

from gance_hf import DataError
from gance_hf.data.annotations import read_records
from gance_hf.data.full_stops import without_full_stops
from gance_hf.data.schema import infer_labels, infer_reach
from gance_hf.data.segmentation import segment
from gance_hf.data.splitting import split_off_development

CROSSING = annotated("[Euler|Person] left. He lives in [Oslo|Place].", (0, 1, "lives_in"))


def reach(records):
    return infer_reach(records, [segment(record, "en") for record in records])


def test_labels_come_from_the_data():
    assert infer_labels(corpus(10)) == {
        "entity_types": ["Company", "Person", "Place"],
        "relation_types": ["lives_in", "works_for"],
        "type_pairs": {"lives_in": [["Person", "Place"]], "works_for": [["Person", "Company"]]},
        "symmetric_types": [],
        "reflexive_types": [],
        "entity_layers": 1,
    }


def test_nesting_symmetry_and_self_relations_come_from_the_data():
    record = annotated("[Bank of [New [York|P]|P]|C]", (0, 1, "both"), (1, 0, "both"), (0, 2, "one"), (2, 2, "self"))
    labels = infer_labels([record] * 3)
    assert (labels["entity_layers"], labels["symmetric_types"], labels["reflexive_types"]) == (3, ["both"], ["self"])
    assert infer_labels([record])["symmetric_types"] == []


def test_reach_ignores_strays_but_not_a_habit():
    assert reach(corpus(50) + [CROSSING] * 2) == 1
    assert reach(corpus(50) + [CROSSING] * 10) == 2
    assert reach([CROSSING]) == 2
    assert reach([annotated("No relation. None at all.")]) == 1


@pytest.mark.parametrize(("within", "crossing", "expected"), [(980, 20, 1), (2940, 60, 2), (6940, 60, 1)])
def test_on_much_data_reach_gives_up_at_most_one_relation_in_a_hundred(within, crossing, expected):
    records = [annotated("[Euler|Person] lives in [Oslo|Place].", (0, 1, "lives_in")), CROSSING]
    one, two = (segment(record, "en") for record in records)
    records = records[:1] * within + records[1:] * crossing
    assert infer_reach(records, [one] * within + [two] * crossing) == expected


def test_development_is_split_off_by_document():
    records = corpus(300)
    training, development = split_off_development(records, seed=0)
    assert len(training) + len(development) == len(records)
    assert any(record["relations"] for record in development)
    assert {record["text"] for record in training}.isdisjoint(record["text"] for record in development)
    assert development == split_off_development(records, seed=0)[1] != split_off_development(records, seed=1)[1]


def test_one_document_cannot_be_split():
    with pytest.raises(DataError, match="--dev"):
        split_off_development([CROSSING], seed=0)


def test_reach_holds_entities_that_the_splitter_cuts():
    assert reach(corpus(20) + [annotated("He saw [Wow! The Musical|Show].")] * 10) == 2


def test_a_full_stop_in_a_corpus_s_last_word_is_not_learnt_as_part_of_an_entity():
    def row(text):
        return {"tokens": text.split(), "entities": [{"start": 1, "end": 2}]}

    texts = ["in Texas.", "in Texas. ' '", "in Calif.", "in Calif. , he said", "in N.Y.", "a Ft. Worth"]
    records = without_full_stops(read_records([*map(row, texts), annotated("in [Acme.|Company]")]))
    mentions = [r["text"][e["start"] : e["end"]] for r in records for e in r["entities"]]
    assert mentions == ["Texas", "Texas", "Calif.", "Calif.", "N.Y.", "Ft.", "Acme."]
