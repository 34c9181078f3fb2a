"""The "joint-extraction" pipeline."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from pathlib import Path
from typing import Any

import torch
from transformers import Pipeline

from .data.fields import located
from .data.filtering import check_threshold
from .data.frames import is_frame_row, plain_row, rows_of
from .data.record import Record
from .data.texts import checked_input
from .errors import UsageError
from .extraction import Extractor
from .hub import replace_checkpoint
from .loading import check_is_checkpoint, load_checkpoint, loading
from .modeling_gance import GanceForJointExtraction
from .precision import check_precision
from .processing_gance import GanceProcessor
from .weights import version

TASK = "joint-extraction"

_OPTIONS = ("precision", "threshold", "given_entities")
_LOADING_OPTIONS = ("local_files_only", "batch_size", "num_workers")


class JointExtractionPipeline(Pipeline):
    """Extracts entities and relations from text, be it a sentence or a book.

    Options, for `pipeline(...)` or for one call:
        precision: "auto" (the fastest that keeps this model's results), "fp32", "bf16" or "int8".
        threshold: The lowest score of a relation that is returned; by default the one chosen in training.
        given_entities: Keep each input's `entities`, and predict only the relations between them.

    Example:
        >>> extract = pipeline("joint-extraction", model="my-model")
        >>> extract("Richard Celeste lives in Ohio.")["relations"]
    """

    _load_processor = None  # a failure is left to `__init__`, which can name its cause
    _load_tokenizer = _load_image_processor = _load_video_processor = _load_feature_extractor = False

    def __init__(self, model: GanceForJointExtraction, **kwargs: Any) -> None:
        check_is_checkpoint(model.config, model.name_or_path)
        if kwargs.get("processor") is None:
            if model.name_or_path and Path(model.name_or_path).is_dir():
                with loading(f"the processor of {model.name_or_path}"):
                    GanceProcessor.from_pretrained(model.name_or_path)  # only to raise the cause
            raise UsageError("no processor could be loaded; pass processor=GanceProcessor.from_pretrained(...)")
        super().__init__(model, **kwargs)
        self._extractor_state: tuple[Any, ...] = ()

    def __call__(self, inputs: Any, **options: Any) -> Any:
        """Return a record for a string or record, and a list of records for a list or column.

        A generator or `Dataset` is streamed, and gives an iterator.
        """
        options = self._forward_params | self._sanitize_parameters(**options)[1]
        inputs = plain_row(inputs.to_dict()) if is_frame_row(inputs) else rows_of(inputs)
        if isinstance(inputs, str | bytes | Mapping) or not (
            isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
        ):
            return next(self._stream([inputs], **options))
        results = self._stream(inputs, **options)
        return list(results) if isinstance(inputs, Sized) and not hasattr(inputs, "column_names") else results

    def __getstate__(self) -> dict[str, Any]:
        """`Dataset.map` pickles its function, and prepacked weights cannot be pickled."""
        return vars(self) | {"_extractor": None, "_extractor_state": ()}

    def _stream(self, inputs: Iterable[Any], given_entities: bool = False, **options: Any) -> Iterator[Record]:
        records = (self.preprocess(item, index, given_entities) for index, item in enumerate(inputs))
        return map(self.postprocess, self._forward(records, given_entities=given_entities, **options))

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if unknown := sorted(options.keys() - {*_OPTIONS, *_LOADING_OPTIONS}):
            raise UsageError(f"unknown options {unknown}; this pipeline takes {', '.join(_OPTIONS)}")
        check_precision(options.get("precision", "auto"))
        check_threshold(options.get("threshold"))
        return {}, {key: options[key] for key in _OPTIONS if key in options}, {}

    def preprocess(self, item: Any, index: int = 0, given_entities: bool = False) -> Record:
        with located(f"inputs[{index}]"):
            return checked_input(item, self.model.config.entity_types if given_entities else None)

    def _forward(self, records: Iterable[Record], precision: str = "auto", **options: Any) -> Iterator[Record]:
        # An extractor holds a copy of the processor, and may hold a rounded one of the weights. Either can go stale.
        reading = (self.processor.language, self.processor.window_sentences, self.processor.window_tokens)
        state = (precision, reading, version(self.model), (self.model.config.training_summary or {}).get("int8"))
        if state != self._extractor_state:
            self._extractor, self._extractor_state = Extractor(self.model, self.processor, precision), state
        return self._extractor.extract(records, **options)

    def postprocess(self, record: Record) -> Record:
        """Records are final already. A subclass can change them here."""
        return record

    def save_pretrained(self, save_directory: str | os.PathLike[str], **options: Any) -> None:
        """Save the model, the processor and a generated card."""
        replace_checkpoint(self.model, self.processor, Path(save_directory), **options)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Publish the model, the processor and a generated card in one commit."""
        return self.model.push_to_hub(repo_id, self.processor, **options)


def load_pipeline(name: str, device: str | None = None) -> JointExtractionPipeline:
    """As `transformers.pipeline`, but a wrong model or device gets a short message."""
    if device is not None:
        device = f"cuda:{device}" if device.isdecimal() else device
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise UsageError(f"cannot use the device {device}: {str(error).splitlines()[0]}") from None
    model, processor = load_checkpoint(name)
    if device is not None:
        model.to(device)  # among several processes, a pipeline ignores `device` and stays where its model is
    return JointExtractionPipeline(model, processor=processor, task=TASK, device=device)
