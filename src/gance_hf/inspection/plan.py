"""What training would take from the data, found without loading any weights."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

from ..configuration_gance import GanceConfig
from ..data.document import Document
from ..data.record import Record
from ..data.schema import infer_labels
from ..data.segmentation import Segmentation
from ..errors import DataError, UsageError
from ..loading import loading
from ..processing_gance import GanceProcessor
from ..subwords import word_counter
from ..training.arguments import GanceTrainingArguments
from ..training.backbone_choice import choose_encoder, segmented, warn_if_unreadable
from ..training.preparation import fit_windows
from ..training.presets import PRESETS
from ..training.run_data import training_and_development

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Split:
    """The training, development or test records, each with its windows."""

    name: str
    records: list[Record]
    documents: list[Document]


@dataclass(frozen=True)
class Plan:
    """The labels and windows of the model, and its backbone if that one's tokenizer could be had.

    `refusal` says why training would not start.
    """

    config: GanceConfig
    processor: GanceProcessor
    encoder: str | None
    refusal: str | None

    def allows(self, head_type: str, name: str, tail_type: str, reflexive: bool) -> bool:
        """Whether the model could state this relation."""
        return (
            name in self.config.type_pairs
            and self.config.permits(head_type, name, tail_type)
            and (not reflexive or name in self.config.reflexive_types)
        )


def plan_training(
    annotated: list[Record],
    dev: list[Record] | None,
    language: str | None,
    encoder: str | None,
    symmetric_types: Iterable[str],
) -> Plan:
    refusal = None
    try:
        training, _ = training_and_development(annotated, dev, None, GanceTrainingArguments.seed)
    except DataError as error:
        training, refusal = annotated, str(error)
    language, segmentations = segmented(training, language)
    processor, encoder = _processor(segmentations, language, encoder)
    fit_windows(processor, training, segmentations)
    return Plan(GanceConfig(**infer_labels(annotated, symmetric_types)), processor, encoder, refusal)


def _processor(
    segmentations: list[Segmentation], language: str, encoder: str | None
) -> tuple[GanceProcessor, str | None]:
    try:
        with loading("the backbone's tokenizer"):
            chosen = encoder or choose_encoder(segmentations, language, PRESETS["default"].encoders)
            processor = GanceProcessor.from_encoder_pretrained(chosen, language=language)
    except UsageError as error:
        if encoder:
            raise
        logger.warning("Counting each word as one sub-token (%s)", str(error).splitlines()[0])
        return GanceProcessor(word_counter(), language), None
    warn_if_unreadable(processor, segmentations)
    return processor, chosen
