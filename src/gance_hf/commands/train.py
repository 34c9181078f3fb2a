"""Train a model on annotations."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from ..precision import PRECISIONS
from ..training import train
from ..training.presets import PRESETS
from ._options import (
    ANNOTATIONS_HELP,
    add_format_option,
    add_overwrite_option,
    add_resume_option,
    add_symmetric_option,
)


def run(model_settings: Any = (), **options: Any) -> None:
    train(model_settings=dict(model_settings), **options)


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
    add_format_option(command)
    add("--dev", dest="dev_data", metavar="FILE", type=Path, help="development data (default: a tenth of TRAIN)")
    add("--output", dest="output_dir", metavar="DIR", required=True, help="the checkpoint to write")
    add_overwrite_option(command)
    add_resume_option(command)
    add("--preset", choices=list(PRESETS), help="the kind of model: the default, or one of the papers'")
    add("--encoder", metavar="NAME", help="the backbone (default: the preset's, for the data's language)")
    add("--from", dest="checkpoint", metavar="CHECKPOINT", help="a trained model to fine-tune")
    add("--language", metavar="CODE", help="the language of the text (default: en)")
    add_symmetric_option(command)
    add("--epochs", metavar="N", type=int, help="passes over the data (default: the preset's, more on little data)")
    add("--seed", metavar="N", type=int, help="the same seed gives the same model (default: 0)")
    add("--push-to-hub", metavar="REPO", help="publish the finished checkpoint")
    add("--report-to", metavar="TRACKER", action="append", help="an Accelerate tracker, such as tensorboard")
    add = command.add_argument_group("tuning").add_argument
    add("--batch-tokens", metavar="N", type=int, help="sub-tokens in a batch (default: 256)")
    add("--gradient-accumulation-steps", metavar="N", type=int, help="batches for each update (default: 1)")
    add("--encoder-learning-rate", metavar="RATE", type=float, help="default: 6e-5 for a base-size backbone")
    add("--head-learning-rate", metavar="RATE", type=float, help="default: the preset's")
    add("--weight-decay", metavar="X", type=float, help="default: 0.01")
    add("--adversarial-norm", metavar="X", type=float, help="0 halves the time, at a cost in accuracy")
    add("--precision", choices=PRECISIONS, help="default: auto")
    add = command.add_argument_group("parts of the model").add_argument
    summary = "a field of the model's config, such as label_gate=false; may be repeated"
    add("--set", dest="model_settings", metavar="FIELD=VALUE", type=_setting, action="append", help=summary)
    add("--word-vectors", metavar="FILE", help="for gance, a word2vec or GloVe text file (default: learn them)")
    summary = "for cascade, rjieba, a token classifier or none; may be repeated (default: by the language)"
    add("--tagger", dest="taggers", metavar="NAME", action="append", help=summary)
    summary = "keep the output of frozen backbones and taggers here, for later runs"
    add("--feature-cache", metavar="DIR", type=Path, help=summary)
