"""Train one of the papers' runs, and measure it on its test set."""

import time
from statistics import median

from experiments.training import f1, trained

import gance_hf
from gance_hf.extraction import precision_for

DISTANCES = {"0–9": range(10), "10–19": range(10, 20), "20 or more": range(20, 10**9)}
"""GANCE's section 4.4: the characters between the ends of two entities."""


def measure(run, work, data_dir):
    train, dev, test = run.splits(gance_hf.load_benchmark(run.benchmark, data_dir=data_dir, fold=run.fold))
    extract, result = trained(run, train, dev, work)
    if run.timed_on:
        return result | timed(extract, list(gance_hf.load_benchmark(run.timed_on, data_dir=data_dir)["test"]))
    extract.model.encoder.cache_features(work / "features")
    extract.processor.cache_tags(work / "features")
    gold = list(test)
    found = extract(gold)
    result["test"] = f1(gance_hf.score(found, gold))
    if "triples" not in gold[0]:
        scores = {name: gance_hf.score(within(found, span), within(gold, span)) for name, span in DISTANCES.items()}
        result["distances"] = {name: row["relations_strict"]["micro"] for name, row in scores.items()}
    return result


def within(records, distances):
    def distance(record, relation):
        return abs(record["entities"][relation["head"]]["end"] - record["entities"][relation["tail"]]["end"])

    return [row | {"relations": [r for r in row["relations"] if distance(row, r) in distances]} for row in records]


def timed(extract, gold):
    """Time raw text to records, warm: the median of three passes, at the default precision."""
    texts = [record["text"] for record in gold]
    found = extract(texts)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        extract(texts)
        times.append(time.perf_counter() - start)
    return {
        "sentences": len(texts),
        "relations_found": sum(len(record["relations"]) for record in found),
        "milliseconds": round(1000 * median(times)),
        "precision": precision_for(extract.model),
    }
