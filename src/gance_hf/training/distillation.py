"""`distill`: a trained model labels text, and a small one learns from that."""

import math
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..data.annotations import Annotations, read_records
from ..data.held_out import HeldOut
from ..data.record import Record
from ..data.segmentation import base_language, segment
from ..data.unlabelled import Texts, read_test_sets, read_unlabelled
from ..encoders.backbones import load_backbone
from ..errors import UsageError
from ..extraction import model_identity
from ..hub import create_repository
from ..loading import load_checkpoint, loading
from .accelerator import training_accelerator
from .arguments import GanceTrainingArguments
from .backbone_choice import choose_encoder
from .labelling import LabelFolder
from .presets import PRESETS
from .run import TrainingResult, fit
from .run_data import RunData, source_name, training_and_development
from .run_folder import RunFolder

STUDENTS = {
    "en": "sentence-transformers/all-MiniLM-L6-v2",
    "*": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}

_CHARACTERS_TO_READ = 10_000_000
_LEAST_EPOCHS, _USUAL_EPOCHS = 2, PRESETS["default"].epochs
_LABELLED = "text labelled by a model"
_NARROW_HEADS = {"hidden_size": 128}  # the usual ones take an eighth of a small model's time


def distill(
    teacher: str | os.PathLike[str],
    texts: Texts,
    train_data: Annotations | None = None,
    dev_data: Annotations | None = None,
    *,
    output_dir: str | os.PathLike[str],
    exclude: Texts = (),
    text_column: str = "text",
    format: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    report_to: Sequence[Any] = (),
    push_to_hub: str | None = None,
    private: bool = False,
    **settings: Any,
) -> TrainingResult:
    """Train a small, fast model on what `teacher` finds in `texts`, and on gold data if there is any.

    Args:
        teacher: A checkpoint, in a folder or on the Hub.
        texts: Unlabelled text, like that which the model will read.
        train_data: Gold annotations, usually those that the teacher learnt from.
        dev_data: By default a tenth of `train_data`, or without that of the labelled text.
        output_dir: Where the checkpoint goes.
        exclude: A test set, or a list of them. Their sentences are left out of `texts`, as are those of the gold data.
        text_column: The field that holds the text, in files of `texts`.
        format: The format of `train_data` and `dev_data`.
        resume: Continue an unfinished run, be it in labelling or in training.
        overwrite: As for `train`.
        report_to: As for `train`.
        push_to_hub: As for `train`.
        private: As for `train`.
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
    training, development = (
        training_and_development(gold, development, None, arguments.seed) if gold else ([], development)
    )
    model, processor = load_checkpoint(teacher)
    held_out = HeldOut([*gold, *(development or ()), *read_test_sets(exclude)], processor.language)
    unlabelled = read_unlabelled(texts, text_column, held_out)

    # Labelling can take hours, so whatever would stop the training should show first.
    arguments = _for_student(arguments, [*gold, *unlabelled], processor.language)
    labels = LabelFolder(folder, unlabelled)
    with ExitStack() as until_saved:
        with training_accelerator(arguments.precision, report_to, f"{folder.path}.logs") as accelerator:
            if accelerator.is_main_process:
                until_saved.enter_context(labels.kept(model_identity(model, processor)))
                if push_to_hub:
                    create_repository(push_to_hub, private or None)
            labelled = labels.labelled(model, processor, accelerator)
        del model  # training needs the memory

        if gold:
            # Gold is read as often as in a usual run, however few the passes over the text are.
            training = [*training * math.ceil(_USUAL_EPOCHS / (arguments.epochs or _USUAL_EPOCHS)), *labelled]
        else:
            training, development = training_and_development(labelled, development, None, arguments.seed)
        assert development is not None
        data = RunData(training, development, [*gold, *labelled], *_source_names(train_data, dev_data))
        return fit(data, arguments, folder, report_to, push_to_hub, private)


def _for_student(arguments: GanceTrainingArguments, records: list[Record], language: str) -> GanceTrainingArguments:
    """Fill in the language, the backbone, narrow heads, and fewer passes than usual if there is much text."""
    language, encoder = base_language(arguments.language or language), arguments.encoder
    with loading("the backbone"):
        if not (encoder or arguments.checkpoint):
            sample = [segment(record, language) for record in records[:: 1 + len(records) // 1000]]
            encoder = choose_encoder(sample, language, STUDENTS)
        if encoder:
            load_backbone(encoder)
    passes = max(_LEAST_EPOCHS, round(_CHARACTERS_TO_READ / sum(len(record["text"]) for record in records)))
    epochs = arguments.epochs or (passes if passes < _USUAL_EPOCHS else None)
    is_new = not arguments.checkpoint and arguments.preset in (None, "default")
    model_settings = {**(_NARROW_HEADS if is_new else {}), **arguments.model_settings}
    return replace(arguments, language=language, encoder=encoder, epochs=epochs, model_settings=model_settings)


def _source_names(train_data: Annotations | None, dev_data: Annotations | None) -> tuple[str, str]:
    gold = _LABELLED if train_data is None else source_name(train_data)
    return (
        _LABELLED if train_data is None else f"{gold}, and {_LABELLED}",
        gold if dev_data is None else source_name(dev_data),
    )
