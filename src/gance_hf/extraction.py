"""The one inference path, shared by the pipeline, the command line and evaluation during training."""

import logging
import math
from collections.abc import Iterable, Iterator

import torch

from .data.document import Document, Labelled, Link
from .data.filtering import check_threshold
from .data.record import Record
from .decoders.base import Prediction
from .decoders.tag_then_pair import MOST_PAIRED
from .errors import DataError, UsageError
from .modeling_gance import GanceForJointExtraction
from .precision import resolve_precision
from .processing_gance import GanceProcessor
from .runtime import Runtime
from .subwords import Example

logger = logging.getLogger(__name__)

_CHUNK_RECORDS = 1024
_CHUNK_CHARACTERS, _ACCELERATOR_CHUNK_CHARACTERS = 50_000, 400_000


class Extractor:
    """Turns records that `data.texts.checked_input` has passed into records with entities and relations."""

    def __init__(self, model: GanceForJointExtraction, processor: GanceProcessor, precision: str = "auto") -> None:
        self.config = model.config
        precision = precision_for(model, precision)
        self.processor = processor.with_taggers_on(model.device, precision)
        backbone = None if model.encoder.backbone is None else "encoder.backbone"
        self.runtime = Runtime(model, backbone, precision, processor.subwords)
        self.runtime.model.config = model.config  # not a copy, so that a new calibration counts at once

    def extract(
        self, records: Iterable[Record], threshold: float | None = None, given_entities: bool = False
    ) -> Iterator[Record]:
        """Yield one result for each record, in order, reading only a bounded number of records ahead."""
        check_threshold(threshold)
        threshold = self.config.threshold if threshold is None else float(threshold)
        for chunk in chunks(records, self.runtime.device):
            documents = self.processor.documents(chunk, break_at_entities=given_entities)
            examples = [
                example
                for record, document in zip(chunk, documents, strict=True)
                for example in self._examples(document, record["entities"] if given_entities else None)
            ]
            predictions = iter(self._predict(examples, threshold))
            for record, document in zip(chunk, documents, strict=True):
                found, links = document.merge([self._named(next(predictions)) for _ in document.windows])
                if given_entities:
                    keys = [document.over_words(entity) for entity in record["entities"]]
                    entities = [{"score": 1.0} | entity for entity in record["entities"]]
                else:
                    found, links = document.settle(found, links, self.config.entity_layers)
                    keys = list(found)
                    entities = [_entity(document, key, found[key]) for key in keys]
                for entity in entities:
                    entity["text"] = record["text"][entity["start"] : entity["end"]]
                yield {**record, "entities": entities, "relations": self._relations(links, keys)}

    def _examples(self, document: Document, given: list[Record] | None) -> list[Example]:
        examples = self.processor.examples(document)
        if given is not None:
            windows = document.annotations({"entities": given, "relations": []})
            for example, (entities, _) in zip(examples, windows, strict=True):
                if len(entities) > MOST_PAIRED:
                    raise DataError(f"{len(entities)} given entities lie in one window; the limit is {MOST_PAIRED}")
                example["given_entities"] = [(a, b, self.config.entity_types.index(name)) for a, b, name in entities]
        return examples

    def _predict(self, examples: list[Example], threshold: float) -> list[Prediction]:
        lengths = [len(example["input_ids"]) for example in examples]
        predictions: dict[int, Prediction] = {}
        for rows, length in self.runtime.batches(lengths, self.processor.window_tokens):
            batch = self.processor.collate([examples[row] for row in rows], length)
            if batch["input_ids"].max() >= getattr(self.config.encoder_config, "vocab_size", math.inf):
                raise UsageError("the tokenizer gives sub-tokens that the backbone lacks, so it is another model's")
            predictions.update(zip(rows, self.runtime(**batch, threshold=threshold).predictions(), strict=True))
        return [predictions[index] for index in range(len(examples))]

    def _named(self, prediction: Prediction) -> tuple[dict[Labelled, float], dict[Labelled, float]]:
        entities, relations = prediction
        return (
            {(a, b, self.config.entity_types[kind]): score for (a, b, kind), score in entities.items()},
            {(a, b, self.config.relation_types[kind]): score for (a, b, kind), score in relations.items()},
        )

    def _relations(self, links: dict[Link, float], entities: list[Labelled]) -> list[Record]:
        index = {entity: position for position, entity in reversed(list(enumerate(entities)))}
        relations: list[Record] = [
            {"head": index[head], "tail": index[tail], "type": name, "score": score}
            | ({"symmetric": True} if name in self.config.symmetric_types else {})
            for (head, tail, name), score in links.items()
        ]
        return sorted(relations, key=lambda relation: (relation["head"], relation["tail"], relation["type"]))


def precision_for(model: GanceForJointExtraction, precision: str = "auto") -> str:
    """Return the precision that `model` gets where it now lies. "auto" is int8 only if these weights passed a check."""
    if model.encoder.needs_fp32:
        return "fp32"
    int8 = model.config.summary_of(model.fingerprint()).get("int8") or {}
    if precision == "int8" and int8 and not int8["is_safe"]:
        logger.warning("int8 kept only %.1f%% of this model's results when it was trained.", 100 * int8["agreement"])
    return resolve_precision(precision, model.device, int8.get("is_safe", False))


def model_identity(model: GanceForJointExtraction, processor: GanceProcessor) -> list[object]:
    """Return all of a checkpoint that decides its results. Work may go on only with an equal one."""
    return [model.fingerprint(), model.config.threshold, model.config.calibration, processor.to_json_string()]


def _entity(document: Document, entity: Labelled, score: float) -> Record:
    start, end = document.segmentation.char_span(entity[0], entity[1])
    return {"start": start, "end": end, "type": entity[2], "score": score}


def chunks(records: Iterable[Record], device: torch.device) -> Iterator[list[Record]]:
    """Cut records into the lists that are sorted and batched together: some seconds of work on a CPU."""
    most_characters = _CHUNK_CHARACTERS if device.type == "cpu" else _ACCELERATOR_CHUNK_CHARACTERS
    chunk: list[Record] = []
    characters = 0
    for record in records:
        chunk.append(record)
        characters += len(record["text"])
        if len(chunk) >= _CHUNK_RECORDS or characters >= most_characters:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
