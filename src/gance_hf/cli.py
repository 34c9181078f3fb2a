"""The `gance` command: a thin layer over the package's functions."""

import argparse
import json
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import HTTPError

from . import __version__
from .corpus import check_output, extract_files
from .data.annotations import read_records
from .errors import GanceError, UsageError
from .evaluation.scores import score
from .evaluation.table import format_scores
from .loading import load_checkpoint
from .pipeline import TASK, JointExtractionPipeline
from .precision import PRECISIONS
from .staging import StagedOutput
from .training import train
from .training.arguments import PRESETS

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(argv))
    command = options.pop("command")
    logging.basicConfig(format="%(message)s")
    logging.getLogger(__package__).setLevel(logging.INFO)
    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        command(**options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return _PIPE_CLOSED
    except (GanceError, OSError, HTTPError) as error:
        print(f"gance: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("gance: interrupted. A run with an --output goes on with --resume.", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _extract(
    model: str,
    inputs: list[Path],
    output: Path | None = None,
    overwrite: bool = False,
    resume: bool = False,
    device: str | None = None,
    **options: Any,
) -> None:
    staged = None if output is None or output == Path("-") else StagedOutput(output, overwrite, resume)
    if staged:
        check_output(staged, inputs)
    elif resume:
        raise UsageError("--resume needs --output")
    extract_files(_pipeline(model, device), inputs, staged or sys.stdout.buffer, **options)


def _evaluate(
    gold: Path,
    model: str | None = None,
    predictions: Path | None = None,
    as_json: bool = False,
    symmetric_types: Sequence[str] = (),
    device: str | None = None,
    **options: Any,
) -> None:
    references = read_records(gold)
    if unknown := set(symmetric_types) - {r["type"] for record in references for r in record["relations"]}:
        raise UsageError(f"--symmetric names {sorted(unknown)}, but {gold} has no such relations")
    if model is not None:
        extract = _pipeline(model, device)
        predictions = extract(references, **options)
        symmetric_types = [*symmetric_types, *extract.model.config.symmetric_types]
    elif options or device:
        raise UsageError("--precision, --threshold, --given-entities and --device go with --model")
    scores = score(predictions or (), references, symmetric_types)
    print(json.dumps(scores, indent=2) if as_json else format_scores(scores))


def _pipeline(name: str, device: str | None) -> JointExtractionPipeline:
    if device is not None:
        device = f"cuda:{device}" if device.isdecimal() else device
        try:
            torch.empty(0, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise UsageError(f"cannot use the device {device}: {str(error).splitlines()[0]}") from None
    model, processor = load_checkpoint(name)
    return JointExtractionPipeline(model, processor=processor, task=TASK, device=device)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="gance", description="Joint entity and relation extraction.")
    parser.add_argument("--version", action="version", version=f"gance-hf {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, function, add_options, summary in (
        ("train", train, _train_options, "Train a model on annotations."),
        ("extract", _extract, _extract_options, "Extract entities and relations from text, as JSON Lines."),
        ("evaluate", _evaluate, _evaluate_options, "Score a model, or its predictions, against gold annotations."),
    ):
        # An option that is not given is not passed on, so that each default stands once, in the function.
        command = commands.add_parser(name, help=summary, description=summary, argument_default=argparse.SUPPRESS)
        command.set_defaults(command=function)
        add_options(command)
    return parser


def _train_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("train_data", metavar="TRAIN", type=Path, help="annotations, as JSON Lines records or SpERT JSON")
    add("--dev", dest="dev_data", metavar="FILE", type=Path, help="development data (default: a tenth of TRAIN)")
    add("--output", dest="output_dir", metavar="DIR", required=True, help="the checkpoint to write")
    _output_options(command)
    add("--preset", choices=list(PRESETS), help="the kind of model")
    add("--encoder", metavar="NAME", help="the backbone (default: RoBERTa-base, or XLM-RoBERTa-base if not English)")
    add("--from", dest="checkpoint", metavar="CHECKPOINT", help="a trained model to fine-tune")
    add("--language", metavar="CODE", help="the language of the text (default: en)")
    _symmetric_option(command)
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


def _extract_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", metavar="MODEL", help="a checkpoint folder or Hub repository")
    add("inputs", metavar="INPUT", nargs="+", type=Path, help="a .txt, .jsonl or .json file, a folder of .txt, or -")
    add("--output", metavar="FILE", type=Path, help="default: standard output")
    _output_options(command)
    add("--text-column", metavar="NAME", help="the field of each row that holds its text (default: text)")
    _model_options(command)


def _evaluate_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("gold", metavar="GOLD", type=Path, help="annotations, as JSON Lines records or SpERT JSON")
    source = command.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", metavar="DIR", help="a checkpoint folder or Hub repository")
    source.add_argument("--predictions", metavar="FILE", type=Path, help="records of GOLD's texts, in its order")
    command.add_argument("--json", dest="as_json", action="store_true", help="print JSON, not a table")
    _symmetric_option(command)
    _model_options(command)


def _output_options(command: argparse.ArgumentParser) -> None:
    command.add_argument("--overwrite", action="store_true", help="replace the output, once the new one is whole")
    command.add_argument("--resume", action="store_true", help="continue an unfinished run")


def _symmetric_option(command: argparse.ArgumentParser) -> None:
    summary = "a relation type without a direction; may be repeated"
    command.add_argument("--symmetric", dest="symmetric_types", metavar="TYPE", action="append", help=summary)


def _model_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--precision", choices=PRECISIONS, help="default: auto, which is bf16 where the hardware has it")
    add("--threshold", metavar="P", type=float, help="the lowest score of a relation (default: chosen in training)")
    add("--given-entities", action="store_true", help="keep the input's entities, and predict only relations")
    add("--device", metavar="D", help="such as cpu or cuda:1 (default: a GPU if there is one)")
