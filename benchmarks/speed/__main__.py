"""Time each interface against the bare backbone, on a machine where nothing else runs.

python benchmarks/speed runs/conll04                      # a model trained on CoNLL04
python benchmarks/speed runs/conll04 --only 'one sentence' 'train*'

Each further model adds its rows.
"""

import argparse
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import transformers
from command_line import scaling
from in_process import accuracy, distilled, extraction, load, training

import gance_hf


def with_200_relation_types(extract):
    """The new types are untrained and may join any entities, so each pair is scored for all of them."""
    known, summary = extract.model.config.relation_types, extract.model.config.training_summary
    model = extract.model.with_labels(relation_types=[*known, *(f"type {n}" for n in range(len(known), 200))])
    model.config.training_summary = summary | {"weights": model.fingerprint()}  # the backbone is the checked one
    return load(model, processor=extract.processor)


def measurements(args):
    """Yield each row's name, and how to measure it."""

    @cache
    def data(name, split="test"):
        return list(gance_hf.load_benchmark(name, data_dir=args.data_dir)[split])

    def raw(name, split="test", count=None):
        return [{"text": record["text"]} for record in data(name, split)[:count]]

    def nyt():
        texts = [record["text"] for record in [*raw("nyt", "validation"), *raw("nyt")]]
        return sorted(texts, key=len)[5::10], texts  # the tenth has the same lengths as the whole

    def document():
        text = args.document.read_text(encoding="utf-8")
        return [text[: len(text) // 10]], [text]

    extract, rounds = load(args.model), args.rounds
    yield "accuracy", lambda: accuracy(extract, data("conll04"))
    yield "conll04", lambda: extraction(extract, raw("conll04"), rounds)
    yield "one sentence", lambda: extraction(extract, raw("conll04", count=30), rounds, per_call=1)
    yield "eight sentences", lambda: extraction(extract, raw("conll04", count=64), rounds, per_call=8)
    yield "evaluation", lambda: extraction(extract, data("conll04")[:100], rounds, scored=True, plain=False)
    yield (
        "200 types",
        lambda: extraction(with_200_relation_types(extract), raw("conll04", count=100), rounds, plain=False),
    )
    for name, model, texts in [
        ("gance", args.gance, ("conll04", "test", 100)),
        ("cascade", args.cascade, ("nyt", "test", 100)),
        ("chinese", args.chinese, ("duie", "validation", 100)),
    ]:
        if model:
            yield name, lambda model=model, texts=texts: extraction(load(model), raw(*texts), rounds)
    if args.student:
        yield "student", lambda: distilled(extract, load(args.student), data("conll04"), rounds)
    yield "training", lambda: training(args.model, data("conll04", "train")[:128])
    if args.chinese:
        yield "training chinese", lambda: training(args.chinese, data("duie", "train")[:80])
    if args.document:
        yield "command document", lambda: scaling(args.model, *document())
    yield "command corpus", lambda: scaling(args.model, *nyt())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("model", help="the default preset, trained on CoNLL04")
    add("--student", metavar="MODEL", help="a model distilled from it")
    add("--gance", metavar="MODEL", help="the gance preset, in English")
    add("--cascade", metavar="MODEL", help="the cascade preset, in English")
    add("--chinese", metavar="MODEL", help="any preset, trained on DuIE")
    add("--document", metavar="FILE", type=Path, help="a long English text")
    add("--data-dir", help="a folder with the data (default: download it)")
    add("--rounds", type=int, default=3, help="turns for each side; its shortest counts")
    add("--only", metavar="PATTERN", nargs="+", default=["*"], help="names of rows, with wildcards")
    args = parser.parse_args()

    transformers.logging.disable_progress_bar()
    for name, measure in measurements(args):
        if any(fnmatch(name, pattern) for pattern in args.only):
            print(f"{name}: {measure()}", flush=True)


if __name__ == "__main__":
    main()
