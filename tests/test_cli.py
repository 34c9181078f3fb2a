import io
import json

import pandas as pd
import pytest
from toy import corpus, parsed, triples, write_jsonl
from transformers import pipeline

from gance_hf import cli, load_annotations
from gance_hf.data.texts import read_inputs


@pytest.fixture
def gold(tmp_path):
    return write_jsonl(tmp_path / "gold.jsonl", corpus(20, seed=2))


def test_extract_equals_the_pipeline(gance, checkpoint, gold):
    assert parsed(gance("extract", checkpoint, gold)) == pipeline("joint-extraction", model=checkpoint)(
        corpus(20, seed=2)
    )


def test_extract_reads_text_files_folders_columns_and_standard_input(gance, checkpoint, tmp_path, monkeypatch):
    text = "It rained all day.\r\n\r\nEuler lives in Oslo.\r\n"
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / "a.TXT").write_bytes(text.encode("utf-8-sig"))
    (tmp_path / "texts" / "._a.txt").write_bytes(b"\xff")
    rows = write_jsonl(tmp_path / "rows.jsonl", [{"body": text}])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    records = parsed(gance("extract", checkpoint, tmp_path / "texts", "-"))
    records += parsed(gance("extract", checkpoint, rows, "--text-column", "body"))
    assert [(record["text"], triples(record)) for record in records] == [(text, {("Euler", "lives_in", "Oslo")})] * 3
    assert records[0]["id"].endswith("a.TXT")


def test_extract_reads_tables_and_rows_on_standard_input(gance, checkpoint, tmp_path, monkeypatch):
    rows = [{"id": "1", "text": 'Euler lives in Oslo.\r\n"It rained; all day."'}, {"id": "2", "text": "x " * 70_000}]
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv", sep=";", index=False, encoding="utf-8-sig")
    pd.DataFrame(rows[:1]).to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(rows[0]).encode())))
    assert list(read_inputs([tmp_path / "a.csv"])) == rows
    first, second = parsed(gance("extract", checkpoint, tmp_path / "a.parquet", "-"))
    assert first == second
    assert (first["id"], triples(first)) == ("1", {("Euler", "lives_in", "Oslo")})
    assert "header row with body" in gance("extract", checkpoint, tmp_path / "a.csv", "--text-column", "body", status=1)


@pytest.mark.parametrize(("name", "options"), [("a.csv", []), ("a.jsonl.gz", []), ("folder", ["--to", "brat"])])
def test_extract_writes_other_formats(gance, checkpoint, gold, tmp_path, name, options):
    gance("extract", checkpoint, gold, "--output", tmp_path / name, *options)
    expected = set().union(*map(triples, parsed(gance("extract", checkpoint, gold))))
    assert set().union(*map(triples, load_annotations(tmp_path / name))) == expected != set()
    assert len(list(tmp_path.iterdir())) == 2


def test_messages_send_no_control_sequences(gance, tmp_path):
    bad = write_jsonl(tmp_path / "bad.jsonl", [{"\x1b[2J": 1}])
    assert r"found: \x1b[2J" in gance("convert", bad, status=1)


def test_half_a_surrogate_pair_comes_back(gance, checkpoint, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "cut \ud83d"}))
    assert parsed(gance("extract", checkpoint, tmp_path / "a.jsonl"))[0]["text"] == "cut \ud83d"


def test_evaluate_from_a_model_or_from_its_predictions(gance, checkpoint, gold, tmp_path):
    gance("extract", checkpoint, gold, "--output", tmp_path / "out.jsonl")
    scores = json.loads(gance("evaluate", gold, "--model", checkpoint, "--json"))
    assert scores == json.loads(gance("evaluate", gold, "--predictions", tmp_path / "out.jsonl", "--json"))
    assert scores["relations_strict"]["micro"]["gold"] == 16
    table = [line.split() for line in gance("evaluate", gold, "--predictions", gold).splitlines()]
    assert ["lives_in", "100.0", "100.0", "100.0", "8"] in table


def test_an_output_is_replaced_only_on_request_and_never_if_it_is_the_input(gance, checkpoint, gold, tmp_path):
    output = tmp_path / "out.jsonl"
    output.write_text("old")
    assert "--overwrite" in gance("extract", checkpoint, gold, "--output", output, status=1)
    assert "also an input" in gance("extract", checkpoint, gold, "--output", gold, "--overwrite", status=1)
    assert output.read_text() == "old"
    gance("extract", checkpoint, gold, "--output", output, "--overwrite")
    assert len(parsed(output.read_text())) == 20
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gold.jsonl", "out.jsonl"]


@pytest.mark.parametrize("command", ["train {bad}", "train {gold} --dev {bad}"])
def test_a_malformed_record_stops_the_command_before_any_output(gance, gold, tmp_path, command):
    bad = write_jsonl(tmp_path / "bad.jsonl", [*corpus(3), {"text": 5}])
    arguments = [word.format(bad=bad, gold=gold) for word in command.split()]
    error = gance(*arguments, "--output", tmp_path / "new" / "out", status=1)
    assert error == f'gance: error: {bad}, line 4: "text" must be a string, found 5\n'
    assert not (tmp_path / "new").exists()


def test_wrong_models_and_devices_get_a_message(gance, backbone, checkpoint, gold, tmp_path):
    assert "not a gance-hf checkpoint" in gance("extract", backbone, gold, status=1)
    assert "cannot load the model" in gance("extract", tmp_path / "absent", gold, status=1)
    assert "cannot use the device" in gance("extract", checkpoint, gold, "--device", "cuda:99", status=1)
    assert "--from" in gance("train", gold, "--output", tmp_path / "out", "--encoder", checkpoint, status=1)


def test_filters_narrow_results_down(gance, tmp_path):
    record = corpus(3)[2]
    record["relations"] = [relation | {"score": p} for relation, p in zip(record["relations"], (0.4, 0.9), strict=True)]
    path = write_jsonl(tmp_path / "found.jsonl", [record])
    (narrowed,) = parsed(gance("convert", path, "--threshold", 0.5, "--related-only"))
    assert narrowed["entities"] == record["entities"][1:]
    assert narrowed["relations"] == [{"head": 0, "tail": 1, "type": "lives_in", "score": 0.9}]
    assert "works_for" not in gance("show", path, "--threshold", 0.5)


def test_fine_tuning_names_lost_types_and_hands_out_its_development_data(gance, checkpoint, tmp_path, caplog):
    records = [record for record in corpus(200) if "lives in" in record["text"] and "employs" not in record["text"]]
    path, dev = write_jsonl(tmp_path / "more.jsonl", records), tmp_path / "dev.jsonl"
    gance("train", path, "--from", checkpoint, "--epochs", 1, "--output", tmp_path / "model", "--save-dev", dev)
    assert "lacks the checkpoint's types Company, works_for" in caplog.text
    summary = json.loads((tmp_path / "model" / "config.json").read_text())["training_summary"]
    assert json.loads(gance("evaluate", dev, "--model", tmp_path / "model", "--json")) == summary["scores"]


@pytest.mark.parametrize(
    ("typed", "meant"), [(["trian"], "train"), (["extract", "model", "a.txt", "--precision", "fp23"], "fp32")]
)
def test_a_mistyped_choice_gets_a_suggestion(typed, meant, capsys):
    with pytest.raises(SystemExit):
        cli.main(typed)
    assert f"maybe you meant '{meant}'" in capsys.readouterr().err
