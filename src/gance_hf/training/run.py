"""`train`: check everything that can be checked, then run the loop and deliver its best model."""

import hashlib
import json
import logging
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from accelerate.utils import set_seed

from ..data.annotations import Annotations, read_records
from ..data.record import Record
from ..data.splitting import split_off_development
from ..errors import DataError, TrainingError
from ..evaluation.scores import Scores
from ..hub import create_repository
from ..modeling_gance import GanceForJointExtraction
from ..weights import fingerprint
from .accelerator import training_accelerator
from .arguments import GanceTrainingArguments
from .checkpoints import RunFolder
from .loop import TrainingLoop
from .preparation import prepare

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingResult:
    """Where the checkpoint is, its decision threshold, and its scores on the development data."""

    output_dir: Path
    threshold: float
    scores: Scores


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
    feature_cache: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> TrainingResult:
    """Train an extractor and save its best checkpoint.

    Args:
        train_data: A file, a `Dataset` or a list of records. The labels and the windows' reach are taken from it.
        dev_data: Records that choose the checkpoint and threshold. By default a tenth of the training documents.
        output_dir: Where the checkpoint goes, once it is whole. Until then the run lies in `<output_dir>.partial`.
        format: The format of both sets. By default each one's is recognised from its content.
        resume: Continue an unfinished run with the same data and settings.
        overwrite: Replace an existing checkpoint; without `resume`, also drop an unfinished run.
        report_to: Accelerate trackers, as names such as "tensorboard" or as objects. Logs go to `<output_dir>.logs`.
        push_to_hub: A repository to publish the checkpoint to.
        feature_cache: A folder that keeps the output of frozen backbones and taggers for later runs.
        settings: Fields of `GanceTrainingArguments`, such as `encoder`, `epochs` and `seed`.

    Example:
        >>> train("annotations.jsonl", output_dir="my-model").scores["relations_strict"]["micro"]["f1"]
    """
    arguments = GanceTrainingArguments.from_keywords(settings)
    annotated = read_records(train_data, "train_data", format)
    training, development = training_and_development(annotated, dev_data, format, arguments.seed)
    folder = RunFolder(output_dir, overwrite, resume)

    with training_accelerator(arguments.precision, report_to, f"{folder.path}.logs") as accelerator:
        is_main = accelerator.is_main_process
        if is_main:
            folder.check()
            if push_to_hub:
                create_repository(push_to_hub)  # a missing token should show now, not in an hour
        set_seed(arguments.seed)
        model, processor, examples = prepare(training, annotated, arguments, feature_cache, accelerator.device)
        arguments = arguments.completed(model.config.preset)
        loop = TrainingLoop(model, processor, examples, development, arguments, accelerator, folder)

        used = {key: value for key, value in asdict(arguments).items() if isinstance(value, int | float)} | {
            "preset": arguments.preset,
            **arguments.model_settings,
            "epochs": loop.plan.epochs,
            "encoder_learning_rate": float(f"{loop.encoder_rate:.3g}"),
            "mixed_precision": str(accelerator.mixed_precision),
            "processes": accelerator.num_processes,
        }
        summary = {
            "training": _described(training, _source_name(train_data)),
            "development": _described(development, _source_name(train_data if dev_data is None else dev_data)),
            "settings": used,
        }
        run = used | {
            "taggers": [tagger.name for tagger in processor.taggers],
            "taggers' weights": [fingerprint(tagger.model) for tagger in processor.neural_taggers],
            "language": processor.language,
            "symmetric_types": model.config.symmetric_types,
            "starting weights": model.fingerprint(),
            "training data": _digest(training),
            "development data": _digest(development),
        }
        with folder.working(run) if is_main else nullcontext():
            accelerator.wait_for_everyone()
            loop.cache_features(Path(feature_cache or folder.work / "features"))
            accelerator.init_trackers(folder.path.name, used)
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
            if is_main:
                folder.finish(progress.best_update)
                logger.info("Saved the best model, with threshold %s, in %s", progress.threshold, folder.path)
        accelerator.wait_for_everyone()
    if push_to_hub and is_main:
        logger.info("Published: %s", GanceForJointExtraction.from_pretrained(folder.path).push_to_hub(push_to_hub))
    return TrainingResult(folder.path, progress.threshold, progress.scores)


def training_and_development(
    annotated: list[Record], dev_data: Annotations | None, format: str | None, seed: int
) -> tuple[list[Record], list[Record]]:
    known = {key: _types(annotated, key) for key in ("entities", "relations")}
    if not known["entities"]:
        raise DataError("the training data holds no entities")
    if dev_data is None:
        training, development = split_off_development(annotated, seed)
    else:
        training, development = annotated, read_records(dev_data, "dev_data", format)
    for key, names in known.items():
        found = _types(development, key)
        if names and not names & found:
            problem = f"the development data has no {key} of the training data's types {sorted(names)}"
            if found or key == "entities":
                raise DataError(f"{problem}; its own types are {sorted(found)}")
            logger.warning("Warning: %s, so it cannot show whether relations are learnt.", problem)
        elif found - names:
            logger.warning("Only the development data has %s of the types %s.", key, sorted(found - names))
    return training, development


def _types(records: list[Record], key: str) -> set[str]:
    return {item["type"] for record in records for item in record[key]}


def _source_name(source: Annotations) -> str:
    """Name the data for the model card, without the folders that it lies in."""
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    return getattr(getattr(source, "info", None), "dataset_name", None) or "unnamed"


def _described(records: list[Record], source: str) -> dict[str, Any]:
    counts = {key: sum(len(record[key]) for record in records) for key in ("entities", "relations")}
    return {"source": source, "records": len(records), **counts}


def _digest(records: list[Record]) -> str:
    digest = hashlib.sha256()
    for record in records:
        content = [record.get(key) for key in ("text", "words", "sentences", "entities", "relations", "triples")]
        digest.update(json.dumps(content, sort_keys=True, default=str).encode())
    return digest.hexdigest()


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
