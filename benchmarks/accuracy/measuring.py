"""Train one run of the default recipe, and measure it on its test set, as default extraction gives it."""

import random

from experiments.training import f1, trained

import gance_hf
from gance_hf.evaluation.calibration import calibration_error, outcomes, reliability
from gance_hf.evaluation.comparison import compare
from gance_hf.extraction import precision_for

from .ordinary_text import load_ordinary_text
from .prose import prose_scores


def measure(run, work, data_dir):
    data = gance_hf.load_benchmark(run.benchmark, data_dir=data_dir, fold=run.fold)
    train, dev, test = data["train"], data.get("validation"), list(data["test"])
    ordinary = load_ordinary_text(data_dir) if run.benchmark == "conll04" else None
    if run.sentences:
        share, rng = run.sentences / len(train), random.Random(run.seed)
        train, dev = (rng.sample(list(part), round(share * len(part))) for part in (train, dev))
    if run.ordinary_text:
        train, dev = [*train, *ordinary["train"]], [*dev, *ordinary["validation"]]

    extract, result = trained(run, train, dev, work)
    found = extract(test)
    scores = gance_hf.score(found, test)
    result |= {"precision": precision_for(extract.model), "test": f1(scores), "test, macro": f1(scores, "macro")}
    if ordinary:
        found_in_ordinary = extract(ordinary["test"])
        invented = sum(len(record["relations"]) for record in found_in_ordinary)
        mixed = [*found, *found_in_ordinary], [*test, *ordinary["test"]]
        result |= {form: f1(scores) for form, scores in prose_scores(extract, test).items()}
        result["false relations"] = round(100 * invented / len(ordinary["test"]), 2)
        result["with ordinary text"] = f1(gance_hf.score(*mixed))
        if run.ordinary_text:  # scores hold for text like the development data
            found, test = mixed
    bins = reliability(outcomes(compare(found, test), "relations_strict"))
    return result | {"calibration error": round(calibration_error(bins), 4), "reliability": bins}
