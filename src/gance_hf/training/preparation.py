"""Build the model and processor that fit the training data."""

import logging
import os
from typing import Any

import torch

from ..configuration_gance import GanceConfig
from ..data.annotations import Annotations, read_records
from ..data.document import Document
from ..data.obstacles import report_unlearnable
from ..data.record import Record, offset_pairs
from ..data.schema import infer_labels, infer_reach, relation_extents
from ..data.segmentation import Segmentation, base_language, segment
from ..data.windows import windows_holding
from ..encoders.backbones import describes_transformer
from ..errors import UsageError
from ..loading import load_checkpoint
from ..modeling_gance import GanceForJointExtraction
from ..processing_gance import MAX_WINDOW_TOKENS, GanceProcessor
from ..subwords import Example
from .arguments import GanceTrainingArguments
from .assembly import assemble
from .backbone_choice import segmented, warn_if_unreadable

logger = logging.getLogger(__name__)


def build_model(annotations: Annotations, **settings: Any) -> tuple[GanceForJointExtraction, GanceProcessor]:
    """Return the untrained model and the processor that `train` would start from, for a training loop of your own.

    Args:
        annotations: The training data, from which labels, vocabulary and windows are taken.
        settings: Fields of `GanceTrainingArguments`, such as `preset` and `encoder`.
    """
    records = read_records(annotations)
    return prepare(records, records, GanceTrainingArguments.from_keywords(settings))[:2]


def prepare(
    training: list[Record],
    annotated: list[Record],
    arguments: GanceTrainingArguments,
    feature_cache: str | os.PathLike[str] | None = None,
    device: torch.device | str = "cpu",
) -> tuple[GanceForJointExtraction, GanceProcessor, list[Example]]:
    """Return a model for the labels of `annotated`, its processor, and the examples of `training`."""
    labels = infer_labels(annotated, arguments.symmetric_types)
    if arguments.checkpoint:
        model, processor = load_checkpoint(arguments.checkpoint)
        if arguments.preset not in (None, model.config.preset):
            raise UsageError(f"{arguments.checkpoint} has the preset {model.config.preset}, and fine-tuning keeps it")
        _report_changed_types(labels, model.config)
        model = model.to(torch.float32).with_labels(**_merged_labels(labels, model.config))
        processor.language = base_language(arguments.language or processor.language)
        segmentations = [segment(record, processor.language) for record in training]
    else:
        language, segmentations = segmented(training, arguments.language)
        model, processor = assemble(arguments, labels, segmentations, language)
    if describes_transformer(model.config.encoder_config):
        warn_if_unreadable(processor, segmentations)

    processor = processor.with_taggers_on(device)
    if feature_cache:
        processor.cache_tags(feature_cache)
    documents = fit_windows(processor, training, segmentations)
    report_unlearnable(training, documents, model.config.entity_layers)
    return model, processor, processor.labelled(training, documents, model.config)


def _report_changed_types(labels: dict[str, Any], known: GanceConfig) -> None:
    old, new = {*known.entity_types, *known.relation_types}, {*labels["entity_types"], *labels["relation_types"]}
    if new - old:
        logger.info("Types added to the checkpoint's: %s.", ", ".join(sorted(new - old)))
    if old - new:
        logger.warning(
            "The data lacks the checkpoint's types %s, so the new model will not have them. To keep them, train on "
            "the old and the new data together.",
            ", ".join(sorted(old - new)),
        )


def _merged_labels(labels: dict[str, Any], known: GanceConfig) -> dict[str, Any]:
    """Take the data's types, and let those that the checkpoint knows also keep what they were allowed before."""
    rules = known.rules_for(labels["entity_types"], labels["relation_types"])
    type_pairs = {
        name: pairs + [pair for pair in rules["type_pairs"].get(name, []) if pair not in pairs]
        for name, pairs in labels["type_pairs"].items()
    }
    return labels | {
        "type_pairs": type_pairs,
        "entity_layers": max(labels["entity_layers"], known.entity_layers),
        **{key: sorted({*labels[key], *rules[key]}) for key in ("symmetric_types", "reflexive_types")},
    }


def fit_windows(processor: GanceProcessor, records: list[Record], segmentations: list[Segmentation]) -> list[Document]:
    """Raise the processor's reach and window length to what the data's annotations need."""
    reaches = [processor.window_sentences, infer_reach(records, segmentations)]
    if any(offset_pairs(record, "sentences") for record in records):
        # What a corpus calls one sentence can be several to the splitter that raw text will meet.
        as_raw_text = [segment({"text": record["text"]}, processor.language) for record in records]
        reaches.append(infer_reach(records, as_raw_text))
    processor.window_sentences = max(reaches)
    documents = processor.windowed(segmentations)
    limit = min(MAX_WINDOW_TOKENS, processor.tokenizer.model_max_length)
    if processor.window_tokens < limit and any(
        document.segmentation.sentences_spanned(*extent) <= processor.window_sentences
        and not windows_holding(document.windows, *extent)
        for record, document in zip(records, documents, strict=True)
        for extent in relation_extents(record, document.segmentation)
    ):
        processor.window_tokens = limit
        documents = processor.windowed(segmentations)
    return documents
