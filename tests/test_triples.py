import pytest
import torch
from toy import FAST, annotated, corpus, triples
from transformers import pipeline

from gance_hf import DataError, GanceForJointExtraction, GanceProcessor, load_annotations, score, train
from gance_hf.data.annotations import read_records
from gance_hf.evaluation.metric import JointExtractionMetric

REPEATED = {"text": "Oslo is cold, but Euler lives in Oslo.", "triple_list": [["Euler", "lives_in", "Oslo"]]}


def located(text, *stated):
    return read_records([{"text": text, "triple_list": list(stated)}])[0]


def spans(record):
    return [(entity["start"], record["text"][entity["start"] : entity["end"]]) for entity in record["entities"]]


def test_every_occurrence_is_an_entity_and_the_closest_are_joined():
    (record,) = read_records([REPEATED])
    assert spans(record) == [(0, "Oslo"), (18, "Euler"), (33, "Oslo")]
    assert record["relations"] == [{"head": 1, "tail": 2, "type": "lives_in"}]
    assert read_records(load_annotations([record])) == [record]


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("Anna met Ann.", ("Ann", "Anna"), [(0, "Anna"), (9, "Ann")]),
        ("New York City is in New York.", ("New York City", "New York"), [(0, "New York City"), (20, "New York")]),
        ("The Bank of Oslo.", ("Bank of Oslo", "Oslo"), [(4, "Bank of Oslo"), (12, "Oslo")]),
        ("JOSE\u0301 saw Asunción.", ("José", "Asuncion"), [(0, "JOSE\u0301"), (10, "Asunción")]),
        ("鲁迅生于绍兴", ("鲁迅", "绍兴"), [(0, "鲁迅"), (4, "绍兴")]),
    ],
)
def test_names_are_located(text, names, expected):
    assert spans(located(text, [names[0], "r", names[1]])) == expected


def test_other_occurrences_are_not_learnt_as_negatives(backbone):
    model = GanceForJointExtraction.from_encoder_pretrained(backbone, ["Entity"], ["lives_in"]).eval()
    processor = GanceProcessor.from_encoder_pretrained(backbone)
    outputs = []
    model.decoder.scorer.register_forward_hook(lambda module, inputs, output: outputs.append(output))
    loss = model(**processor.collate(processor.training_examples([REPEATED], model.config))).loss
    (gradient,) = torch.autograd.grad(loss, outputs[0])
    assert gradient[0, :, :, 0].sign().tolist() == [[0, 1, 1], [0, 0, -1], [1, 1, 0]]


def test_triples_are_scored_by_strings(caplog):
    gold = located(REPEATED["text"], ["Euler", "lives_in", "Oslo"], ["Euler", "born_in", "Basel"])
    predicted = annotated("[Oslo|Place] is cold, but [Euler|Person] lives in Oslo.", (1, 0, "lives_in"))
    scores = score([predicted], [gold])
    assert [scores["relations_strict"]["micro"][key] for key in ("correct", "predicted", "gold")] == [1, 1, 2]
    assert JointExtractionMetric().compute(predictions=[predicted], references=[gold]) == scores
    assert "1 triples with a name that is not in the text" in caplog.text


def test_a_prediction_is_not_read_as_the_gold_that_it_carries_along(extract):
    rows = [{"text": "It rained all day.", "triple_list": [["It", "r", "day"]]}]
    for gold in (rows, read_records(rows)):
        assert score(extract(gold), gold)["relations_strict"]["micro"]["predicted"] == 0


def test_duie_types_and_slots():
    spo = {"subject": "甲", "subject_type": "人物", "predicate": "饰演"}
    first = {"text": "甲演乙", "postag": [], "spo_list": [spo | {"object": "乙", "object_type": "角色"}]}
    second = {"text": "甲在丙演乙", "spo_list": [spo | {"object": {"@value": "乙", "inWork": "丙"}}]}
    one, two = read_records([first, second])
    assert [entity["type"] for entity in one["entities"]] == ["人物", "角色"]
    assert triples(two) == {("甲", "饰演", "乙"), ("甲", "饰演_inWork", "丙")}
    with pytest.raises(DataError, match=r'spo_list\[0\]: "object" is missing'):
        read_records([{"text": "甲", "spo_list": [spo]}])


def test_cotype_mentions_and_unrelated_pairs():
    row = {
        "sentText": "Euler left Basel for Oslo .\r\n",
        "entityMentions": [{"start": 0, "text": name, "label": "X"} for name in ("Euler", "Basel", "Oslo")],
        "relationMentions": [
            {"em1Text": "Euler", "em2Text": "Oslo", "label": "lives_in"},
            {"em1Text": "Euler", "em2Text": "Basel", "label": "None"},
        ],
    }
    (record,) = read_records([row])
    assert (len(record["entities"]), triples(record)) == (3, {("Euler", "lives_in", "Oslo")})


@pytest.mark.parametrize(
    "content",
    [
        'text,subject,relation,object\n"A, then B; C",A,r,B\n"A, then B; C",A,s,C\nNothing,,,\n',
        '\ufeffMy triples;;;\r\n\r\nObject; Text ;Subject;Relation\r\nB;"A, then B; C";A;r\r\n;;;\r\n;Nothing\r\n'
        'C ;"A, then B; C"; A;s',
    ],
)
def test_a_csv_of_triples_as_spreadsheets_save_it(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content.encode())
    assert [triples(record) for record in read_records(tmp_path / "a.csv")] == [
        {("A", "r", "B"), ("A", "s", "C")},
        set(),
    ]


@pytest.mark.parametrize(
    ("row", "cause"), [("A, B,A,r,B", "5 cells"), ("A B,A,r,", "is empty"), ('"A B,A,r,B', "quotes")]
)
def test_a_broken_csv_row_names_its_line(tmp_path, row, cause):
    (tmp_path / "a.csv").write_text(f'text,subject,relation,object\n"A\nB",A,r,B\n{row}\n')
    with pytest.raises(DataError, match=f"line 4: .*{cause}"):
        read_records(tmp_path / "a.csv")


def test_a_model_trains_from_triples(backbone, tmp_path):
    rows = [{"text": record["text"], "triple_list": sorted(triples(record))} for record in corpus(200)]
    rows = [row for row in rows if "never" not in row["text"]]
    result = train(rows, output_dir=tmp_path / "model", encoder=backbone, **FAST)
    record = pipeline("joint-extraction", model=str(result.output_dir))("Kepler works for Nokia.")
    assert triples(record) == {("Kepler", "works_for", "Nokia")}
