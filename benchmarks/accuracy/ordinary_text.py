"""The sentences of Roth and Yih's corpus that hold no relation, and that the usual CoNLL04 therefore leaves out."""

import gzip
import hashlib
import random
from itertools import accumulate
from pathlib import Path

from datasets import DownloadManager

URL = "https://raw.githubusercontent.com/pgcool/TF-MTRNN/257d75d96c4f/data/CoNLL04/corp.tsv"
SHA256 = "6310788c108fe573c76b2ebeb1acad4370141f320b32177b7b76be6115d06cd6"
DEVELOPMENT, TEST = 653, 815  # the shares that CoNLL04's own split has
# CoNLL04 has these spelt out. A model must not be able to tell the two sets apart by them.
MARKS = {"COMMA": ",", "-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}"}


def load_ordinary_text(data_dir=None):
    """Return the sentences with their entities, split in one fixed way. No held-out one is also for training."""
    if data_dir is None:
        content = Path(DownloadManager().download(URL)).read_bytes()
    else:
        content = gzip.decompress(Path(data_dir, "conll04-corp", "corp.tsv.gz").read_bytes())
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise SystemExit(f"this is not the file that was published at {URL}")
    records = list(without_relations(content.decode()))
    random.Random(0).shuffle(records)
    train = records[DEVELOPMENT:-TEST]
    known = {record["text"] for record in train}
    held_out = {"validation": records[:DEVELOPMENT], "test": records[-TEST:]}
    return {"train": train} | {name: [r for r in part if r["text"] not in known] for name, part in held_out.items()}


def without_relations(content):
    """A sentence is a block of rows with nine columns. If it has relations, a block with three columns follows."""
    blocks = [[line.split("\t") for line in block.splitlines() if line] for block in content.split("\n\n")]
    blocks = [block for block in blocks if block]
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        if len(block[0]) > 3 and (following is None or len(following[0]) > 3):
            yield as_record(block)


def as_record(rows):
    """An entity is one row, its words and their parts of speech joined by slashes."""
    words, spans = [], []
    for _, kind, _, _, tags, phrase, *_ in rows:
        parts = filter(None, phrase.split("/")) if tags.count("/") == phrase.count("/") else [phrase]
        first = len(words)
        words += [MARKS.get(part, part) for part in parts]
        if kind != "O":
            spans.append((first, len(words), kind))
    starts, text = [0, *accumulate(len(word) + 1 for word in words)], " ".join(words)
    return {
        "text": text,
        "words": [[start, start + len(word)] for start, word in zip(starts, words, strict=False)],
        "sentences": [[0, len(text)]],
        "entities": [{"start": starts[first], "end": starts[end] - 1, "type": kind} for first, end, kind in spans],
        "relations": [],
    }
