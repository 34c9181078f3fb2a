import html
import json
import re

import pytest
from toy import annotated, corpus, write_jsonl

from gance_hf import DataError, UsageError
from gance_hf.cli import main
from gance_hf.data.changes import Changes
from gance_hf.data.triples import locate_triples
from gance_hf.display import show


def figures(page):
    (data,) = re.findall(r'<script type="application/json">(.*?)</script>', page, re.DOTALL)
    return json.loads(data)["records"]


def statuses(figure, key):
    return [(item["type"], item["status"]) for item in figure[key]]


def test_gold_marks_right_missed_and_spurious():
    gold = annotated("[Euler|Person] left [Oslo|Place] for [Lima|Place].", (0, 1, "left"), (0, 2, "lives_in"))
    found = annotated("[Euler|Person] left [Oslo|Place] for [Lima|Company].", (0, 1, "left"), (0, 2, "works_for"))
    (figure,) = figures(show(found, gold).html)
    assert statuses(figure, "entities") == [
        ("Person", "right"),
        ("Place", "right"),
        ("Company", "spurious"),
        ("Place", "missed"),
    ]
    assert statuses(figure, "relations") == [("left", "right"), ("works_for", "spurious"), ("lives_in", "missed")]
    assert [relation["tail"] for relation in figure["relations"]] == [1, 2, 3]


def test_a_symmetric_relation_is_right_in_either_direction():
    found, gold = (annotated("[Euler|Person] met [Kepler|Person]", (a, b, "met")) for a, b in ((0, 1), (1, 0)))
    (figure,) = figures(show(found, gold, symmetric_types="met").html)
    assert figure["relations"] == [{"head": 0, "tail": 1, "type": "met", "status": "right", "symmetric": True}]


def test_gold_triples_are_compared_by_strings():
    found = annotated("[Euler|Entity] saw Oslo, and loved [Oslo|Entity].", (0, 1, "saw"))
    gold = locate_triples(found["text"], [("Euler", "saw", "Oslo"), ("Euler", "saw", "Lima")], Changes())
    (figure,) = figures(show(found, gold).html)
    assert statuses(figure, "relations") == [("saw", "right")]
    assert figure["unplaced"] == [{"subject": "Euler", "object": "Lima", "type": "saw", "status": "missed"}]


def test_no_record_is_left_out_and_odd_scores_do_no_harm():
    records = corpus(3000)
    records[0]["entities"][0]["score"] = float("nan")
    records[0]["entities"][1]["score"] = "high"
    drawn = figures(show(records).html)
    assert [figure["text"] for figure in drawn] == [record["text"] for record in records]
    assert not any("score" in entity for entity in drawn[0]["entities"])
    assert "no records" in show([]).html


def test_a_notebook_gets_the_page_in_a_frame_and_a_short_repr():
    view = show(corpus(1)[0])
    frame = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', view._repr_html_())
    assert html.unescape(frame[1]) == view.html
    assert repr(view) == "View(title='Entities and relations of 1 record')"


def test_saving_replaces_a_file_only_when_asked(tmp_path):
    path = tmp_path / "page.html"
    show(corpus(1)).save(path)
    with pytest.raises(UsageError, match="exists"):
        show(corpus(2)).save(path)
    show(corpus(2)).save(path, overwrite=True)
    assert len(figures(path.read_text(encoding="utf-8"))) == 2


def test_gold_of_other_texts_and_a_mapping_of_splits_are_refused():
    with pytest.raises(DataError, match="same texts"):
        show(corpus(2), corpus(2, seed=1))
    with pytest.raises(DataError, match="one split"):
        show({"train": corpus(2)})


def test_the_command_writes_a_file_or_standard_output(tmp_path, capsys):
    source, page = str(write_jsonl(tmp_path / "a.jsonl", corpus(5))), tmp_path / "page.html"
    assert main(["show", source, "--gold", source, "--output", str(page)]) == 0
    assert main(["show", source, "--gold", source]) == 0
    assert capsys.readouterr().out == page.read_text(encoding="utf-8") == show(source, source).html


def test_the_command_never_writes_over_an_input(tmp_path, capsys):
    (tmp_path / "gold").mkdir()
    source, gold = (write_jsonl(tmp_path / name, corpus(5)) for name in ("a.jsonl", "gold/b.jsonl"))
    for output in (source, gold):
        assert main(["show", str(source), "--gold", str(gold.parent), "--output", str(output), "--overwrite"]) == 1
        assert "is also an input" in capsys.readouterr().err


def test_long_texts_open_with_an_overview_and_each_relation():
    long = annotated("So on. " * 3000 + "[<Euler>|Person] lives in [Oslo|Place]." + " So on." * 99, (0, 1, "lives_in"))
    page = show(long).html
    statements, texts = (json.loads(data)["records"] for data in re.findall('application/json">(.*?)</script>', page))
    assert "<td>&lt;Euler&gt; — lives_in → Oslo</td><td>1</td>" in page
    assert [len(record["text"]) < 200 for record in statements + texts] == [True, False]
    assert [statements[0]["text"][e["start"] : e["end"]] for e in statements[0]["entities"]] == ["<Euler>", "Oslo"]
