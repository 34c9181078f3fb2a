"""Find out whether int8 keeps a trained model's results. Only then does extraction take it by default."""

import logging
from collections.abc import Iterable
from typing import Any

import torch

from ..data.record import Record, segmented_text
from ..evaluation.scores import MAIN_TASKS, score_records
from ..extraction import Extractor
from ..layers.int8 import has_int8_kernels
from ..modeling_gance import GanceForJointExtraction
from ..processing_gance import GanceProcessor

logger = logging.getLogger(__name__)

_LEAST_WIDTH = 256  # narrower layers gain nothing
_SAMPLE_CHARACTERS = 30_000
_LEAST_AGREEMENT = 0.97


def check_int8(
    model: GanceForJointExtraction, processor: GanceProcessor, records: Iterable[Record]
) -> dict[str, Any] | None:
    """Compare int8 with fp32 on the first of `records`. Return `None` where int8 cannot run or cannot pay.

    The measure is the F1 of one's results against the other's. A change in F1 against gold would be mostly luck on a
    small development set.
    """
    backbone, device, cpu = model.config.encoder_config, model.device, torch.device("cpu")
    if model.encoder.needs_fp32 or backbone.hidden_size < _LEAST_WIDTH or not has_int8_kernels(cpu):
        return None
    sample = _first_characters(records)
    exact = list(Extractor(model, processor, "fp32").extract(sample))
    try:
        rounded = list(Extractor(model.to(cpu), processor, "int8").extract(sample))
    finally:
        model.to(device)
    scores = score_records(rounded, exact, model.config.symmetric_types)
    counted = [row for task in MAIN_TASKS if (row := scores[task]["micro"])["gold"] or row["predicted"]]
    agreement = min((row["f1"] for row in counted), default=0.0)
    is_safe = agreement >= _LEAST_AGREEMENT
    verdict = "will use it" if is_safe else "will not use it unless asked to"
    logger.info("int8 keeps %.1f%% of the results, so extraction on CPUs %s.", 100 * agreement, verdict)
    return {"agreement": round(agreement, 4), "is_safe": is_safe}


def _first_characters(records: Iterable[Record]) -> list[Record]:
    sample: list[Record] = []
    characters = 0
    for record in records:
        sample.append(segmented_text(record))
        characters += len(record["text"])
        if characters >= _SAMPLE_CHARACTERS:
            break
    return sample
