"""Train a model on annotations."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from accelerate import PartialState

from ..staging import StagedOutput
from ..training import train
from ..training.presets import PRESETS
from ..writing import output_format, save_annotations
from ._options import ANNOTATIONS_HELP, add_training_options


def run(model_settings: Any = (), save_dev: Path | None = None, **options: Any) -> None:
    overwrite = options.get("overwrite", False)
    if save_dev:
        output_format(save_dev)
        StagedOutput(save_dev, overwrite).check_apart_from(options["train_data"], options.get("dev_data"))
    result = train(model_settings=dict(model_settings), **options)
    if save_dev and PartialState().is_main_process:
        save_annotations(result.development, save_dev, overwrite=overwrite)


def _setting(assignment: str) -> tuple[str, Any]:
    key, equals, value = assignment.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected FIELD=VALUE, such as label_gate=false, not {assignment!r}")
    try:
        return key, json.loads(value.lower().replace("none", "null"))
    except ValueError:
        return key, value


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("train_data", metavar="TRAIN", type=Path, help=ANNOTATIONS_HELP)
    add("--preset", choices=list(PRESETS), help="the kind of model: the default, or one of the papers'")
    add("--from", dest="checkpoint", metavar="CHECKPOINT", help="a trained model to fine-tune")
    add("--save-dev", metavar="FILE", type=Path, help="write out the development data, to look at its errors later")
    add_training_options(
        command,
        encoder="the preset's, for the data's language",
        language="en, or zh for Chinese",
        epochs="the preset's, more on little data",
        adversary="the preset's",
    )
    add = command.add_argument_group("parts of the model").add_argument
    summary = "a field of the model's config, such as label_gate=false; may be repeated"
    add("--set", dest="model_settings", metavar="FIELD=VALUE", type=_setting, action="append", help=summary)
    add("--word-vectors", metavar="FILE", help="for gance, a word2vec or GloVe text file (default: learn them)")
    summary = "for cascade, rjieba, a token classifier or none; may be repeated (default: by the language)"
    add("--tagger", dest="taggers", metavar="NAME", action="append", help=summary)
    summary = "keep the output of frozen backbones and taggers here, for later runs"
    add("--feature-cache", metavar="DIR", type=Path, help=summary)
