"""Train one run, resumably, and measure it on its test set."""

import json
import os
import platform
import re
import time
from pathlib import Path
from statistics import median

import torch
from accelerate.tracking import GeneralTracker
from transformers import pipeline

import gance_hf
from gance_hf.extraction import precision_for

DISTANCES = {"0–9": range(10), "10–19": range(10, 20), "20 or more": range(20, 10**9)}
"""GANCE's section 4.4: the characters between the ends of two entities."""


class History(GeneralTracker):
    """Appends what training logs to a file, which outlasts a kill."""

    name, requires_logging_directory, tracker = "history", False, None

    def __init__(self, path):
        self.path, self.logged_at = path, None

    def start(self):
        pass

    def store_init_configuration(self, values):
        self.logged_at = time.monotonic()

    def log(self, values, step=None, **options):
        seconds, self.logged_at = time.monotonic() - self.logged_at, time.monotonic()
        with self.path.open("a") as file:
            print(json.dumps({"update": step, "seconds": seconds, **values}), file=file)

    def read(self):
        """Return the minutes spent, and the values at each evaluation."""
        rows = [json.loads(line) for line in self.path.read_text().splitlines()]
        updates = {}
        for row in rows:
            updates.setdefault(row["update"], {}).update({k: round(v, 4) for k, v in row.items() if k != "seconds"})
        evaluated = [values for values in updates.values() if "dev/entities_f1" in values]
        return round(sum(row["seconds"] for row in rows) / 60, 1), evaluated


def hardware():
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    name = model[1] if model else platform.processor()
    return f"{name} ({torch.backends.cpu.get_cpu_capability()}), {torch.get_num_threads()} of {os.cpu_count()} cores"


def measure(run, work, data_dir):
    data = gance_hf.load_benchmark(run.benchmark, data_dir=data_dir, fold=run.fold)
    train, dev, test = run.splits(data)
    output, history = work / run.name, History(work / f"{run.name}.history.jsonl")
    if not output.exists():
        options = {"resume": True, "report_to": [history], "feature_cache": work / "features"}
        gance_hf.train(train, dev, output_dir=output, seed=run.seed, **options, **run.settings)
    extract = pipeline("joint-extraction", model=str(output))
    config = extract.model.config
    minutes, evaluations = history.read()
    result = {
        "benchmark": run.benchmark,
        "backbone": config.backbone_name,
        "taggers": [tagger.name for tagger in extract.processor.taggers],
        "settings": config.training_summary["settings"],
        "hardware": hardware(),
        "minutes": minutes,
        "threshold": config.threshold,
        "dev": f1(config.training_summary["scores"]),
        "evaluations": evaluations,
    }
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


def f1(scores):
    return {task: round(100 * row["micro"]["f1"], 2) for task, row in scores.items()}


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
