"""What Chromium draws. A script in a stand-in notebook measures the views, and leaves its findings in the DOM."""

import json
import math
import os
import re
import shutil
import subprocess
from itertools import combinations
from urllib.parse import unquote

import pytest
from toy import annotated, corpus

from gance_hf.display import show

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>\"'&amp;"
RECORDS = [
    annotated(
        "😀 [[New York|Place] University|Company] hired [Euler|Person]. " + "And so on. " * 40 + "[Oslo|Place]",
        *[(2, 0, "works_for"), (2, 0, "founded"), (2, 2, "praised"), (0, 1, "named_after"), (3, 2, "home_of")],
    ),
    annotated("《[红楼梦|作品]》是[清代|朝代][曹雪芹|人物]写的。" + "很长的句子" * 30, (0, 2, "作者"), (2, 1, "朝代")),
    annotated("ولد [نجيب محفوظ|Person] في [القاهرة|Place].", (0, 1, "born_in")),
    {
        "id": MARKUP,
        "text": f"a\0\ud83d b {MARKUP}",
        "entities": [{"start": 0, "end": 5, "type": "<img src=x onerror=alert(1)>"}],
        "relations": [{"head": 0, "tail": 0, "type": "</script>", "symmetric": True}],
    },
]

NOTEBOOK = """<meta charset="utf-8"><style>div, svg { font-size: 40px; margin: 30px }</style>%s<output></output>
<script>
onload = () => {
  const [first, second] = [...document.querySelectorAll("iframe")].map((frame) => frame.contentDocument);
  const all = (parent, selector, read) => [...parent.querySelectorAll(selector)].map(read);
  const box = (item) => item.getBoundingClientRect().toJSON();
  const text = (element) => element.textContent;
  const textUnder = (card, tint) => all(card, ".line", (line) => {
    let offset = 0;
    return [...line.textContent].filter((character) => {
      const range = first.createRange();
      range.setStart(line.firstChild, offset);
      range.setEnd(line.firstChild, (offset += character.length));
      const { x, y, width, height } = box(range);
      const [middleX, middleY] = [x + width / 2, y + height / 2];
      return tint.left < middleX && middleX < tint.right && tint.top < middleY && middleY < tint.bottom;
    }).join("");
  }).join("");
  const ends = (path) => [0, path.getTotalLength()].map((at) => {
    const { x, y } = path.getPointAtLength(at).matrixTransform(path.getScreenCTM());
    return [x, y];
  });
  const cards = all(first, "article", (card) => ({
    box: box(card),
    name: text(card.querySelector("header")),
    lines: all(card, ".line", text),
    lineBoxes: all(card, ".line", box),
    overflows: all(card, ".line", (line) => line.scrollWidth > line.clientWidth + 8),
    mentions: all(card, ".entity", (group) => all(group, ".tint", (tint) => textUnder(card, box(tint))).join("")),
    labels: all(card, "text", text),
    labelBoxes: all(card, ".label", box),
    entityBoxes: all(card, ".entity-label", (group) => box(group.querySelector(".label"))),
    arcEnds: all(card, ".route", ends),
    arrows: card.querySelectorAll(".arrow").length,
  }));
  const names = () => all(second, "article header", text);
  const paged = names();
  for (const next = second.querySelector("button:last-of-type"); !next.disabled; paged.push(...names())) next.click();
  Object.assign(second.querySelector("input"), { value: "ID R77" }).dispatchEvent(new Event("input"));
  const findings = {
    cards,
    paged,
    searched: names(),
    images: first.images.length,
    heights: [parseFloat(first.defaultView.frameElement.style.height), first.body.offsetHeight],
  };
  document.querySelector("output").textContent = encodeURIComponent(JSON.stringify(findings));
};
</script>"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    notebook = folder / "notebook.html"
    notebook.write_text(NOTEBOOK % (show(RECORDS)._repr_html_() + show(corpus(120))._repr_html_()), encoding="utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={folder / 'profile'}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *flags, "--window-size=800,900", "--dump-dom", notebook.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    return json.loads(unquote(re.search("<output>(.+?)</output>", dom)[1]))


def overlap(a, b):
    return all(
        a[low] < b[high] - 0.5 and b[low] < a[high] - 0.5 for low, high in (("left", "right"), ("top", "bottom"))
    )


def test_text_wraps_whole_and_each_entity_lies_on_its_mention(seen):
    for record, card in zip(RECORDS[:3], seen["cards"][:3], strict=True):
        assert "".join(card["lines"]) == record["text"]
        assert not any(card["overflows"])
        assert card["mentions"] == [record["text"][entity["start"] : entity["end"]] for entity in record["entities"]]
    assert all(len(card["lines"]) > 1 for card in seen["cards"][:2])
    person, place = seen["cards"][2]["entityBoxes"]
    assert person["left"] > place["left"]


def test_arcs_run_from_the_label_of_the_head_to_that_of_the_tail(seen):
    for record, card in zip(RECORDS, seen["cards"], strict=True):
        for relation, ends in zip(record["relations"], card["arcEnds"], strict=True):
            for key, (x, y) in zip(("head", "tail"), ends, strict=True):
                label = card["entityBoxes"][relation[key]]
                assert label["left"] < x < label["right"] and math.isclose(y, label["top"], abs_tol=1)
        assert card["arrows"] == sum(1 + relation.get("symmetric", False) for relation in record["relations"])


def test_labels_stay_in_their_card_and_cover_neither_text_nor_each_other(seen):
    for record, card in zip(RECORDS, seen["cards"], strict=True):
        assert set(card["labels"]) == {item["type"] for item in record["entities"] + record["relations"]}
        assert not any(overlap(a, b) for a, b in combinations(card["labelBoxes"] + card["lineBoxes"], 2))
        for label in card["labelBoxes"]:
            assert all(card["box"][edge] <= label[edge] for edge in ("left", "top"))
            assert label["right"] <= card["box"]["right"]


def test_markup_and_control_characters_stay_text(seen):
    card = seen["cards"][3]
    assert ("".join(card["lines"]), card["name"]) == (f"a␀� b {MARKUP}", f"#4 · id {MARKUP}")
    assert card["mentions"] == ["a␀� b"]
    assert seen["images"] == 0


def test_paging_reaches_every_record_and_search_finds_one(seen):
    assert seen["paged"] == [f"#{number + 1} · id r{number}" for number in range(120)]
    assert seen["searched"] == ["#78 · id r77"]


def test_a_frame_grows_to_its_content(seen):
    assert math.isclose(*seen["heights"], abs_tol=1)
