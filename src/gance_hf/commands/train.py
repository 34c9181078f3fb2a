"""Train a model on annotations."""

from argparse import ArgumentParser
from pathlib import Path

from ..precision import PRECISIONS
from ..training import train
from ..training.arguments import PRESETS
from ._options import (
    ANNOTATIONS_HELP,
    add_format_option,
    add_overwrite_option,
    add_resume_option,
    add_symmetric_option,
)

run = train


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("train_data", metavar="TRAIN", type=Path, help=ANNOTATIONS_HELP)
    add_format_option(command)
    add("--dev", dest="dev_data", metavar="FILE", type=Path, help="development data (default: a tenth of TRAIN)")
    add("--output", dest="output_dir", metavar="DIR", required=True, help="the checkpoint to write")
    add_overwrite_option(command)
    add_resume_option(command)
    add("--preset", choices=list(PRESETS), help="the kind of model")
    add("--encoder", metavar="NAME", help="the backbone (default: RoBERTa-base, or XLM-RoBERTa-base if not English)")
    add("--from", dest="checkpoint", metavar="CHECKPOINT", help="a trained model to fine-tune")
    add("--language", metavar="CODE", help="the language of the text (default: en)")
    add_symmetric_option(command)
    add("--epochs", metavar="N", type=int, help="passes over the data (default: 12, more on little data)")
    add("--seed", metavar="N", type=int, help="the same seed gives the same model (default: 0)")
    add("--push-to-hub", metavar="REPO", help="publish the finished checkpoint")
    add("--report-to", metavar="TRACKER", action="append", help="an Accelerate tracker, such as tensorboard")
    add = command.add_argument_group("tuning").add_argument
    add("--batch-tokens", metavar="N", type=int, help="sub-tokens in a batch (default: 256)")
    add("--gradient-accumulation-steps", metavar="N", type=int, help="batches for each update (default: 1)")
    add("--encoder-learning-rate", metavar="RATE", type=float, help="default: 6e-5 for a base-size backbone")
    add("--head-learning-rate", metavar="RATE", type=float, help="default: 1e-3")
    add("--adversarial-norm", metavar="X", type=float, help="0 halves the time, at a cost in accuracy (default: 1)")
    add("--precision", choices=PRECISIONS, help="default: auto")
