import pytest
from toy import SHARED_DATA, needs_shared_data, triples

from gance_hf import DataError
from gance_hf.data.annotations import read_records

DYGIE = {
    "doc_key": "d1",
    "sentences": [["Ada", "Lovelace", "left", "."], ["She", "lives", "in", "Ohio", "."]],
    "ner": [[[0, 1, "Person"]], [[7, 7, "Place"]]],
    "relations": [[], [[0, 1, 7, 7, "lives_in"], [4, 4, 7, 7, "lives_in"]]],
    "clusters": [[[0, 1], [4, 4]]],
    "predicted_ner": [[[2, 2, "Wrong", 0.9, 0.9]], []],
}


def test_dygie_offsets_are_inclusive_and_span_the_document(caplog):
    (record,) = read_records([DYGIE, {"doc_key": "unannotated", "sentences": [["Hello"]]}])
    assert (record["id"], record["sentences"]) == ("d1", [[0, 19], [20, 39]])
    assert triples(record) == {("Ada Lovelace", "lives_in", "Ohio"), ("She", "lives_in", "Ohio")}
    assert [entity["type"] for entity in record["entities"]] == ["Person", "Place", "Entity"]
    assert read_records([record]) == [record]
    for change in ("1 coreference clusters", "1 relation arguments", "1 documents without annotations"):
        assert change in caplog.text
    with pytest.raises(DataError, match=r"ner\[0\]: expected 2 offsets among the document's 9 tokens"):
        read_records([DYGIE | {"ner": [[[0, 9, "Person"]]]}])


def test_the_multi_head_format_links_last_tokens(tmp_path):
    lines = ["#doc 4", "0\tAda\tB-P\t['N']\t[0]", "1\tKing\tI-P\t['in', 'of']\t[2, 2]", "2\tOhio\tB-L\t['N']\t[2]", ""]
    (tmp_path / "a.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    (record,) = read_records(tmp_path / "a.txt")
    assert (record["id"], triples(record)) == (4, {("Ada King", "in", "Ohio"), ("Ada King", "of", "Ohio")})


def test_ade_offsets_pick_the_right_occurrence(tmp_path):
    text = "No rash at first, but aspirin gave a rash and a cough."
    (tmp_path / "a.rel").write_text(f"1|{text}|rash|137|141|aspirin|122|129\n1|{text}|cough|148|153|aspirin|122|129\n")
    (record,) = read_records(tmp_path / "a.rel")
    assert [entity["start"] for entity in record["entities"]] == [37, 22, 48]
    assert triples(record) == {("rash", "Adverse-Effect", "aspirin"), ("cough", "Adverse-Effect", "aspirin")}
    (tmp_path / "a.rel").write_text(f"1|{text}|rash|137|141|aspirin|122|129\n1|{text}|fever|1|6|aspirin|122|129\n")
    with pytest.raises(DataError, match="line 2: 'fever' is not in the sentence"):
        read_records(tmp_path / "a.rel")


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "records", "relations", "explained"),
    [
        ("ade-corpus-v2/DRUG-AE.rel.gz", 4272, 6821, ""),
        ("scierc-dygie/train.json", 350, 3219 - 4, "4 repeated relations"),
        ("webnlg-star/test_triples.json", 703, 1591 - 10, "10 repeated triples"),
        ("nyt/test_triples.json.gz", 5000, 8120, "ignoring case and accents"),
        ("nyt11/test.json", 395, 410 - 14, '3470 triples labelled "None"'),
        ("duie1/train_data.json.gz", 2601, 5293, ""),
        ("duie2/train_data_5000.json.gz", 5000, 8945 + 348 - 12, "348 further slots"),
        ("cmeie/CMeIE_dev.json.gz", 3585, 10626 - 13, "13 repeated triples"),
    ],
)
def test_public_files_load_with_their_published_counts(caplog, name, records, relations, explained):
    loaded = read_records(SHARED_DATA / name)
    assert (len(loaded), sum(len(record.get("triples", record["relations"])) for record in loaded)) == (
        records,
        relations,
    )
    assert explained in caplog.text


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_any_line_end_gives_the_same_records(tmp_path, end):
    lines = ["#doc 1", "0\tAda\tB-P\t['in']\t[1]", "1\tOhio\tB-L\t['N']\t[1]", ""]
    for name, separator in (("clean.txt", "\n"), ("other.txt", end)):
        (tmp_path / name).write_bytes(separator.join(lines).encode())
    assert read_records(tmp_path / "other.txt") == read_records(tmp_path / "clean.txt")
    assert triples(read_records(tmp_path / "other.txt")[0]) == {("Ada", "in", "Ohio")}
