"""Time the pipeline, evaluation and training in turns with the bare backbone."""

import tempfile
import time
from contextlib import suppress
from functools import partial
from itertools import cycle

from accelerate.tracking import GeneralTracker
from bare import BATCH_TOKENS, Bare, seconds
from transformers import pipeline

import gance_hf
from gance_hf.extraction import precision_for


def load(model, **options):
    return pipeline("joint-extraction", model=model, **options)


def fastest(works, rounds):
    """Run the works in turns, and return each one's shortest time."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def extraction(extract, records, rounds, per_call=None, scored=False, plain=True):
    """Time raw text to records, by default and in the bare backbone's precision."""
    bare, size = Bare(extract), per_call or len(records)
    calls = [records[start : start + size] for start in range(0, len(records), size)]
    precisions = list(dict.fromkeys([precision_for(extract.model), *[bare.precision] * plain]))
    pipelines = [load(extract.model, processor=extract.processor, precision=name) for name in precisions]

    def read(ours):
        for call in calls:
            found = ours(call)
            if scored:
                gance_hf.score(found, call)

    for ours in pipelines:
        ours(records[0]["text"][:200])
    bare.reader([[{"text": records[0]["text"][:200]}]])()
    # Small batches have less padding and large ones faster products, so the bare backbone gets the better of two sizes.
    most = BATCH_TOKENS[bare.device.type]
    readers = [bare.reader(calls, budget) for budget in ([most] if per_call == 1 else [most, most // 4])]
    times = fastest([*readers, *(partial(read, ours) for ours in pipelines)], rounds)
    yardstick, times = min(times[: len(readers)]), times[len(readers) :]
    speeds = [
        f"{name} {yardstick / taken:.2f} × ({taken:.2f} s)" for name, taken in zip(precisions, times, strict=True)
    ]
    return f"bare {bare.precision} {yardstick:.2f} s; {'; '.join(speeds)}"


def accuracy(extract, gold):
    found = {name: extract(gold, precision=name) for name in dict.fromkeys([precision_for(extract.model), "fp32"])}
    return "; ".join(f"{name} {f1(records, gold)}" for name, records in found.items())


def distilled(teacher, student, gold, rounds):
    scores = [f1(extract(gold), gold) for extract in (teacher, student)]
    texts = [record["text"] for record in gold]
    slow, fast = fastest([partial(teacher, texts), partial(student, texts)], rounds)
    return f"{slow / fast:.2f} × its teacher ({fast:.2f} s); F1 {scores[1]} against {scores[0]}"


def f1(found, gold):
    scores = gance_hf.score(found, gold)
    return " / ".join(f"{100 * scores[task]['micro']['f1']:.1f}" for task in ("entities", "relations_strict"))


class Finished(Exception):
    pass


class TakingTurns(GeneralTracker):
    """Times each update of a run, and has the bare backbone make one after it. It ends the run at its evaluation."""

    name, requires_logging_directory, tracker = "turns", False, None

    def __init__(self, bare, batches):
        self.update, self.batches = bare.updater(), cycle(batches)
        self.ours = self.bare = self.bare_tokens = 0

    def start(self):
        pass

    def store_init_configuration(self, values):
        self.passes, self.resumed_at = 2 if values["adversarial_norm"] else 1, time.perf_counter()

    def log(self, values, step=None, **options):
        if "train/loss" not in values:
            raise Finished
        self.ours += time.perf_counter() - self.resumed_at
        batch = next(self.batches)
        self.bare += seconds(partial(self.update, batch))
        self.bare_tokens += int(batch["attention_mask"].sum())
        self.resumed_at = time.perf_counter()


def training(model, records):
    """Compare sub-tokens a second, padding not counted, for each pass through the backbone in one epoch."""
    bare = Bare(load(model))
    batches = bare.batches(records, gance_hf.GanceTrainingArguments.batch_tokens)
    turns = TakingTurns(bare, batches)
    with tempfile.TemporaryDirectory() as folder, suppress(Finished):
        gance_hf.train(
            records, records[:4], output_dir=f"{folder}/model", checkpoint=model, epochs=1, report_to=[turns]
        )
    ours = turns.passes * sum(int(batch["attention_mask"].sum()) for batch in batches) / turns.ours
    yardstick = turns.bare_tokens / turns.bare
    return f"bare {yardstick:.0f} sub-tokens a second; ours {ours / yardstick:.2f} ×, with {turns.passes} pass(es)"
