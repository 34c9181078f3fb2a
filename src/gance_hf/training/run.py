"""`train`: check everything that can be checked, then run the loop and deliver its best model."""

import logging
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, cast

import torch
from accelerate.utils import broadcast_object_list, set_seed

from ..data.annotations import Annotations, read_records
from ..data.record import Record
from ..errors import TrainingError
from ..evaluation.scores import MAIN_TASKS, Scores
from ..hub import create_repository
from ..loading import load_checkpoint
from ..modeling_gance import GanceForJointExtraction
from ..processing_gance import GanceProcessor
from ..weights import fingerprint
from .accelerator import training_accelerator
from .arguments import GanceTrainingArguments
from .calibrating import calibrate_on_records
from .loop import TrainingLoop
from .preparation import prepare
from .run_data import RunData, content_digest, data_summary, source_name, training_and_development
from .run_folder import RunFolder

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingResult:
    """Where the checkpoint is, its decision threshold, its scores on the development data, and that data."""

    output_dir: Path
    threshold: float
    scores: Scores
    development: list[Record] = field(repr=False)


def train(
    train_data: Annotations,
    dev_data: Annotations | None = None,
    *,
    output_dir: str | os.PathLike[str],
    format: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    report_to: Sequence[Any] = (),
    push_to_hub: str | None = None,
    private: bool = False,
    feature_cache: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> TrainingResult:
    """Train an extractor and save its best checkpoint.

    Args:
        train_data: A file, a `Dataset` or a list of records. The labels and the windows' reach are taken from it.
        dev_data: Records that choose the checkpoint, and calibrate it. By default a tenth of the training documents.
        output_dir: Where the checkpoint goes, once it is whole. Until then the run lies in `<output_dir>.partial`.
        format: The format of both sets. By default each one's is recognised from its content.
        resume: Continue an unfinished run with the same data and settings.
        overwrite: Replace an existing checkpoint; without `resume`, also drop an unfinished run.
        report_to: Accelerate trackers, as names such as "tensorboard" or as objects. Logs go to `<output_dir>.logs`.
        push_to_hub: A repository to publish the checkpoint to.
        private: Create that repository as a private one. An existing one keeps its visibility.
        feature_cache: A folder that keeps the output of frozen backbones and taggers for later runs.
        settings: Fields of `GanceTrainingArguments`, such as `encoder`, `epochs` and `seed`.

    Example:
        >>> train("annotations.jsonl", output_dir="my-model").scores["relations_strict"]["micro"]["f1"]
    """
    arguments = GanceTrainingArguments.from_keywords(settings)
    annotated = read_records(train_data, "train_data", format)
    training, development = training_and_development(annotated, dev_data, format, arguments.seed)
    sources = source_name(train_data), source_name(train_data if dev_data is None else dev_data)
    data = RunData(training, development, annotated, *sources)
    folder = RunFolder(output_dir, overwrite, resume)
    return fit(data, arguments, folder, report_to, push_to_hub, private, feature_cache)


def fit(
    data: RunData,
    arguments: GanceTrainingArguments,
    folder: RunFolder,
    report_to: Sequence[Any],
    push_to_hub: str | None,
    private: bool,
    feature_cache: str | os.PathLike[str] | None = None,
) -> TrainingResult:
    """As `train`, for data that is read and split."""
    with training_accelerator(arguments.precision, report_to, f"{folder.path}.logs") as accelerator:
        is_main = accelerator.is_main_process
        if is_main:
            folder.check()
        set_seed(arguments.seed)
        model, processor, examples = prepare(
            data.training, data.annotated, arguments, feature_cache, accelerator.device
        )
        arguments = arguments.completed(model.config.preset)
        loop = TrainingLoop(model, processor, examples, data.development, arguments, accelerator, folder)

        settings = _recorded_settings(loop)
        summary = {
            "training": data_summary(data.training, data.training_source),
            "development": data_summary(data.development, data.development_source),
            "settings": settings,
        }
        run = settings | _starting_point(model, processor, data)
        with folder.working(run) if is_main else nullcontext():
            if is_main:
                loop.check_room()
                if push_to_hub:
                    create_repository(push_to_hub, private or None)  # a missing token should show now, not in an hour
            accelerator.wait_for_everyone()
            loop.cache_features(Path(feature_cache or folder.work / "features"))
            accelerator.init_trackers(folder.path.name, settings)
            if is_main:
                _announce(loop, summary)
            try:
                progress = loop.run(summary)
                if not progress.best_update:
                    raise TrainingError(_why_nothing_was_learnt(progress.scores, progress.update))
            except TrainingError:
                if is_main and not loop.progress.best_update:
                    folder.discard_work()  # resuming would only fail again
                accelerator.wait_for_everyone()
                raise
            result = _deliver(folder, progress.best_update, data, accelerator.device) if is_main else None
        (result,) = broadcast_object_list([result])
    if push_to_hub and is_main:
        logger.info("Published: %s", GanceForJointExtraction.from_pretrained(folder.path).push_to_hub(push_to_hub))
    return cast(TrainingResult, result)


def _recorded_settings(loop: TrainingLoop) -> dict[str, Any]:
    """Return the settings as they were resolved. They get published, so names of files are not among them."""
    arguments = loop.arguments
    return {key: value for key, value in asdict(arguments).items() if isinstance(value, int | float)} | {
        "preset": arguments.preset,
        **arguments.model_settings,
        "epochs": loop.plan.epochs,
        "encoder_learning_rate": float(f"{loop.encoder_rate:.3g}"),
        "mixed_precision": str(loop.accelerator.mixed_precision),
        "processes": loop.accelerator.num_processes,
    }


def _starting_point(model: GanceForJointExtraction, processor: GanceProcessor, data: RunData) -> dict[str, Any]:
    """Return all that must be the same, besides the settings, for a run to resume."""
    return {
        "taggers": [tagger.name for tagger in processor.taggers],
        "taggers' weights": [fingerprint(tagger.model) for tagger in processor.neural_taggers],
        "language": processor.language,
        "symmetric_types": model.config.symmetric_types,
        "starting weights": model.fingerprint(),
        "training data": content_digest(data.training),
        "development data": content_digest(data.development),
    }


def _deliver(folder: RunFolder, best_update: int, data: RunData, device: torch.device) -> TrainingResult:
    """Calibrate the best model, and make it the output."""
    model, processor = load_checkpoint(folder.best(best_update))
    scores = calibrate_on_records(model.to(device), processor, data.development, data.development_source, data.training)
    folder.finish(model, processor)
    logger.info(
        "Saved the best model in %s. With threshold %s, its dev F1 is %.1f for entities, %.1f for strict relations.",
        folder.path,
        model.config.threshold,
        *(100 * scores[task]["micro"]["f1"] for task in MAIN_TASKS),
    )
    return TrainingResult(folder.path, model.config.threshold, scores, data.development)


def _announce(loop: TrainingLoop, summary: dict[str, Any]) -> None:
    config = loop.average.model.config
    logger.info(
        "Training %s on %d records, with %d more for development: %d entity types, %d relation types, "
        "windows of %d sentence(s), %d epochs on %s.",
        config.backbone_name or "a model without a backbone",
        summary["training"]["records"],
        summary["development"]["records"],
        len(config.entity_types),
        len(config.relation_types),
        loop.processor.window_sentences,
        loop.plan.epochs,
        loop.accelerator.device,
    )


def _why_nothing_was_learnt(scores: Scores, updates: int) -> str:
    entities, relations = scores["entities"]["micro"], scores["relations_strict"]["micro"]
    what, counts = ("relations", relations) if entities["correct"] else ("entities", entities)
    finding = f"found no {what}" if not counts["predicted"] else f"found {counts['predicted']} {what}, all wrong"
    return (
        f"F1 for {what} stayed at zero, so no model was saved. After {updates} updates the model {finding}, where the "
        f"development data has {counts['gold']}. It needs some hundreds of updates (raise --epochs), dozens of "
        "examples of each type, a backbone that reads the language, and development data annotated in the same way"
    )
