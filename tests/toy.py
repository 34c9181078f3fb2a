"""Tiny backbones and a toy corpus that they learn in seconds. Nothing is downloaded."""

import json
import os
import random
import re
import socket
import string
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers

ROOT = Path(__file__).parents[1]
SHARED_DATA = ROOT.parent / "shared" / "data"
needs_shared_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="the public data sets are not in ../shared/data"
)

FAMILIES = {
    "bert": (transformers.BertTokenizer, transformers.BertConfig),
    "roberta": (transformers.RobertaTokenizer, transformers.RobertaConfig),
    "modernbert": (transformers.RobertaTokenizer, transformers.ModernBertConfig),
    "xlm-roberta": (transformers.XLMRobertaTokenizer, transformers.XLMRobertaConfig),
}
FAST = {"epochs": 10, "batch_tokens": 128, "encoder_learning_rate": 3e-3, "adversarial_norm": 0, "precision": "fp32"}

NAMES = {
    "Person": ["Marie Curie", "Darwin", "Ada Lovelace", "Kepler", "Euler", "Emmy Noether"],
    "Place": ["Ohio", "New York", "Paris", "Oslo", "Lima"],
    "Company": ["Siemens", "General Electric", "Nokia"],
}
PATTERNS = [
    ("{Person} lives in {Place}.", [(0, 1, "lives_in")]),
    ("{Person} works for {Company}.", [(0, 1, "works_for")]),
    ("{Company} employs {Person}, who lives in {Place}.", [(1, 0, "works_for"), (1, 2, "lives_in")]),
    ("{Person} never saw {Place}.", []),
    ("It rained all day.", []),
]


def annotated(markup, *relations):
    """Build a record from text such as "[Ohio|Place]". Brackets may nest; entities are numbered as they open."""
    text, entities, opened = "", [], []
    for piece in re.split(r"(\[|\|\w+\])", markup):
        if piece == "[":
            opened.append({"start": len(text)})
            entities.append(opened[-1])
        elif piece.startswith("|"):
            opened.pop().update(end=len(text), type=piece[1:-1])
        else:
            text += piece
    links = [{"head": head, "tail": tail, "type": name} for head, tail, name in relations]
    return {"text": text, "entities": entities, "relations": links}


def corpus(size, seed=0, patterns=PATTERNS):
    rng = random.Random(seed)
    records = []
    for number in range(size):
        pattern, relations = patterns[number % len(patterns)]
        markup = re.sub(r"\{(\w+)\}", lambda slot: f"[{rng.choice(NAMES[slot[1]])}|{slot[1]}]", pattern)
        records.append({"id": f"r{number}", **annotated(markup, *relations)})
    return records


def build_backbone(family, folder):
    tokenizer_class, config_class = FAMILIES[family]
    texts = [record["text"] for record in corpus(200)] + [string.ascii_letters + string.digits + string.punctuation]
    texts += ["married bank of founded and runs praised self she moved there stayed"] * 20
    tokenizer = tokenizer_class().train_new_from_iterator(texts, 500, show_progress=False)
    config = config_class(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=66,
        pad_token_id=tokenizer.pad_token_id,
        bos_token_id=tokenizer.cls_token_id,
        eos_token_id=tokenizer.sep_token_id,
        **({"local_attention": 8, "cls_token_id": 0, "sep_token_id": 2} if family == "modernbert" else {}),
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def parsed(lines):
    return [json.loads(line) for line in lines.split("\n") if line]


def triples(record):
    names = [record["text"][entity["start"] : entity["end"]] for entity in record["entities"]]
    return {(names[r["head"]], r["type"], names[r["tail"]]) for r in record["relations"]}


def assert_same_result(first, second, tolerance=1e-4):
    for key in ("entities", "relations"):
        assert [item | {"score": 0} for item in first[key]] == [item | {"score": 0} for item in second[key]]
        scores = [[item["score"] for item in record[key]] for record in (first, second)]
        assert scores[0] == pytest.approx(scores[1], abs=tolerance)


def torchrun(*arguments):
    """Run two processes on loopback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    return run_python(*launcher, *arguments, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})


def run_python(*arguments, **options):
    """Run Python in a process of its own, and return what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
