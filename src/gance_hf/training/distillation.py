"""`distill`: a trained model labels text, and a small one learns from that."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from ..data.annotations import Annotations, read_records
from ..data.bad_rows import BadRow
from ..data.held_out import HeldOut
from ..data.record import Record, located
from ..data.segmentation import segment
from ..data.texts import checked_input, input_files, read_inputs
from ..errors import DataError, UsageError
from ..extraction import Extractor
from ..loading import load_checkpoint, loading
from .arguments import GanceTrainingArguments
from .backbone import choose_encoder
from .checkpoints import RunFolder
from .presets import PRESETS
from .run import TrainingResult, fit
from .run_data import RunData, source_name, training_and_development

logger = logging.getLogger(__name__)

STUDENTS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "*": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}

_CHARACTERS_TO_READ = 10_000_000
_LEAST_EPOCHS, _USUAL_EPOCHS = 2, PRESETS["default"].epochs

Texts = str | os.PathLike[str] | Iterable[Any]
"""A file or folder, a list of `Path`s, or strings and rows as the pipeline takes them."""


def distill(
    teacher: str | os.PathLike[str],
    texts: Texts,
    train_data: Annotations | None = None,
    dev_data: Annotations | None = None,
    *,
    output_dir: str | os.PathLike[str],
    exclude: Sequence[Texts] = (),
    text_column: str = "text",
    format: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    report_to: Sequence[Any] = (),
    push_to_hub: str | None = None,
    **settings: Any,
) -> TrainingResult:
    """Train a small, fast model on what `teacher` finds in `texts`, and on gold data if there is any.

    Args:
        teacher: A checkpoint, in a folder or on the Hub.
        texts: Unlabelled text, like that which the model will read.
        train_data: Gold annotations, usually those that the teacher learnt from.
        dev_data: By default a tenth of `train_data`, or without that of the labelled text.
        output_dir: Where the checkpoint goes.
        exclude: Test sets. Their sentences are left out of `texts`, as are those of the gold data.
        text_column: The field that holds the text, in files of `texts`.
        format: The format of `train_data` and `dev_data`.
        resume: Continue an unfinished run. The text is labelled again.
        overwrite: As for `train`.
        report_to: As for `train`.
        push_to_hub: As for `train`.
        settings: As for `train`. `encoder` is the small backbone.

    Example:
        >>> distill("my-model", "articles/", "train.jsonl", output_dir="my-small-model", exclude=["test.jsonl"])
    """
    arguments = GanceTrainingArguments.from_keywords({"adversarial_norm": 0.0} | settings)
    folder = RunFolder(output_dir, overwrite, resume)
    if folder.path == Path(teacher).resolve():
        raise UsageError(f"{output_dir} is the teacher; choose another output")
    folder.check()
    gold = [] if train_data is None else read_records(train_data, "train_data", format)
    development = None if dev_data is None else read_records(dev_data, "dev_data", format)
    tests = [exclude] if isinstance(exclude, str | os.PathLike) else exclude
    kept_out = [*gold, *(development or ()), *(record for test in tests for record in _test_set(test))]

    state = PartialState(cpu=not torch.accelerator.is_available())
    model, processor = load_checkpoint(teacher)
    held_out = HeldOut(kept_out, processor.language)
    unlabelled = [
        part for record in _readable(_unlabelled(texts, text_column)) for part in held_out.removed_from(record)
    ]
    logger.info("Left %d sentences of the gold and test data out of the text.", held_out.left_out)
    if not any(record["text"].strip() for record in unlabelled):
        raise DataError("there is no text to label, besides that of the gold and test data")
    labelled = _labelled(Extractor(model.to(state.device), processor), unlabelled, state)

    annotated = [*gold, *labelled]
    training, development = training_and_development(gold or labelled, development, None, arguments.seed)
    epochs = arguments.epochs or _epochs(annotated)
    if gold:
        # Gold is read as often as in a usual run, however few the passes over the text are.
        training = [*training * math.ceil(_USUAL_EPOCHS / (epochs or _USUAL_EPOCHS)), *labelled]
    text_name = "text labelled by a model"
    gold_name = text_name if train_data is None else source_name(train_data)
    data = RunData(
        training,
        development,
        annotated,
        f"{gold_name}, and {text_name}" if gold else text_name,
        gold_name if dev_data is None else source_name(dev_data),
    )
    arguments = replace(
        arguments,
        language=arguments.language or processor.language,
        symmetric_types=[*arguments.symmetric_types, *_used(model.config.symmetric_types, annotated)],
        epochs=epochs,
    )
    del model  # training needs the memory
    return fit(data, _with_student(arguments, annotated), folder, report_to, push_to_hub)


def _unlabelled(texts: Texts, text_column: str = "text") -> Iterator[Record]:
    for index, item in enumerate([Path(texts)] if isinstance(texts, str | os.PathLike) else texts):
        if isinstance(item, os.PathLike):
            yield from read_inputs(input_files([Path(item)]), text_column)
        else:
            with located(f"texts[{index}]"):
                yield checked_input(item)


def _readable(records: Iterable[Record]) -> Iterator[Record]:
    errors = []
    for record in records:
        if isinstance(record, BadRow):
            errors.append(record["error"])
        else:
            yield record
    if errors:
        logger.warning("%d rows of the text cannot be read, and are left out. The first is %s", len(errors), errors[0])


def _test_set(test: Texts) -> list[Record]:
    """Read annotations in any format, or else plain text."""
    test = test if isinstance(test, str | os.PathLike) else list(test)
    try:
        return read_records(test, "exclude")
    except DataError:
        records = list(_unlabelled(test))
    if bad := next((record for record in records if isinstance(record, BadRow)), None):
        raise DataError(bad["error"])  # its sentence might slip into the text
    return records


def _labelled(teacher: Extractor, records: list[Record], state: PartialState) -> list[Record]:
    own = records[state.process_index :: state.num_processes]
    bar = tqdm(
        teacher.extract(own), "Labelling", len(own), unit=" records", smoothing=0, disable=not state.is_main_process
    )
    keys = ("text", "words", "sentences", "entities", "relations")
    return list(gather_object([{key: record[key] for key in keys if key in record} for record in bar]))


def _used(relation_types: list[str], records: list[Record]) -> list[str]:
    found = {relation["type"] for record in records for relation in record["relations"]}
    return [name for name in relation_types if name in found]


def _epochs(records: list[Record]) -> int | None:
    """Fewer passes than usual over much text; `None` leaves the number to the preset."""
    epochs = max(_LEAST_EPOCHS, round(_CHARACTERS_TO_READ / sum(len(record["text"]) for record in records)))
    return epochs if epochs < _USUAL_EPOCHS else None


def _with_student(arguments: GanceTrainingArguments, records: list[Record]) -> GanceTrainingArguments:
    if arguments.encoder or arguments.checkpoint:
        return arguments
    assert arguments.language is not None
    sample = [segment(record, arguments.language) for record in records[:: 1 + len(records) // 1000]]
    with loading("the backbone"):
        return replace(arguments, encoder=choose_encoder(sample, arguments.language, STUDENTS))
