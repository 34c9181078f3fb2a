"""Train one run of an experiment, resumably, and describe how it went."""

import json
import os
import platform
import re
import time
from dataclasses import dataclass, field
from pathlib import Path

import torch
from accelerate.tracking import GeneralTracker
from transformers import pipeline

import gance_hf

SMALL_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Training:
    """`experiment` names the figure that this run counts towards, with the other seeds and folds."""

    experiment: str
    benchmark: str
    settings: dict = field(default_factory=dict)
    seed: int = 0
    fold: int | None = None

    @property
    def name(self):
        return f"{self.experiment}.seed{self.seed}" + ("" if self.fold is None else f".fold{self.fold}")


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


def trained(run, train, dev, work):
    """Return the run's pipeline, and the start of its result."""
    output, history = work / run.name, History(work / f"{run.name}.history.jsonl")
    if not output.exists():
        options = {"resume": True, "report_to": [history], "feature_cache": work / "features"}
        gance_hf.train(train, dev, output_dir=output, seed=run.seed, **options, **run.settings)
    extract = pipeline("joint-extraction", model=str(output))
    config = extract.model.config
    minutes, evaluations = history.read()
    return extract, {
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


def f1(scores, average="micro"):
    return {task: round(100 * row[average]["f1"], 2) for task, row in scores.items()}
