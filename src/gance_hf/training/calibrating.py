"""`calibrate`: fit to development data all that a trained model needs besides its weights."""

from collections.abc import Sequence

from ..data.annotations import Annotations, read_records
from ..data.record import Record
from ..data.schema import type_counts
from ..errors import DataError
from ..evaluation.calibration import LEAST_FITTED_SCORE, fit_scaling, outcomes
from ..evaluation.comparison import compare
from ..evaluation.scores import MAIN_TASKS, Scores
from ..evaluation.threshold import THRESHOLDS, choose_threshold
from ..extraction import Extractor
from ..modeling_gance import GanceForJointExtraction
from ..processing_gance import GanceProcessor
from .int8_check import check_int8
from .run_data import data_summary, source_name


def calibrate(model: GanceForJointExtraction, processor: GanceProcessor, dev_data: Annotations) -> Scores:
    """Check int8, calibrate the scores and choose the threshold, all in `model.config`. `train` ends with this.

    Args:
        model: A trained model. Save it afterwards to keep the result.
        processor: The model's processor.
        dev_data: Annotations that the model was not trained on, of text like that which it will read.

    Returns:
        The scores that default extraction now gives on `dev_data`.

    Example:
        >>> calibrate(model, processor, "dev.jsonl")
        >>> model.save_pretrained("my-model")
    """
    development, config = read_records(dev_data, "dev_data"), model.config
    for key, known in (("entities", config.entity_types), ("relations", config.relation_types)):
        if known and type_counts(development, key).keys().isdisjoint(known):
            raise DataError(f"the development data has no {key} of the model's types {known}")
    return calibrate_on_records(model, processor, development, source_name(dev_data))


def calibrate_on_records(
    model: GanceForJointExtraction,
    processor: GanceProcessor,
    development: list[Record],
    source: str,
    more_text: Sequence[Record] = (),
) -> Scores:
    """As `calibrate`, for checked records. `more_text` tops up the sample for the check of int8."""
    config, weights = model.config, model.fingerprint()
    summary = config.summary_of(weights) | {"weights": weights}
    summary["int8"] = summary.get("int8") or check_int8(model, processor, [*development, *more_text])
    config.training_summary, config.calibration = summary, {}

    extractor = Extractor(model, processor)  # in the precision that users get
    raw = compare(list(extractor.extract(development, LEAST_FITTED_SCORE)), development, config.symmetric_types)
    scalings = {key: fit_scaling(outcomes(raw, task)) for task, key in MAIN_TASKS.items()}
    config.calibration = {key: list(scaling) for key, scaling in scalings.items() if scaling}

    scores = _set_threshold(extractor, development)
    if "relations" in config.calibration and not scores["relations_strict"]["micro"]["f1"]:
        del config.calibration["relations"]  # a barely trained model's true odds lie under every threshold
        scores = _set_threshold(extractor, development)
    summary |= {"development": data_summary(development, source), "scores": scores}
    return scores


def _set_threshold(extractor: Extractor, development: list[Record]) -> Scores:
    found = list(extractor.extract(development, THRESHOLDS[0]))
    extractor.config.threshold, scores = choose_threshold(found, development, extractor.config.symmetric_types)
    return scores
