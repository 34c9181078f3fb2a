"""Options that several commands share."""

from argparse import ArgumentParser
from pathlib import Path

from ..data.formats import FORMAT_NAMES
from ..errors import UsageError
from ..precision import PRECISIONS, TRAINING_PRECISIONS
from ..writing import WRITERS

ANNOTATIONS_HELP = "annotations: a file or folder in any known format"
TEXTS_HELP = "text, JSON Lines, CSV or Parquet; a folder of .txt; or -"


def add_format_option(command: ArgumentParser) -> None:
    summary = f"one of {', '.join(FORMAT_NAMES)} (default: recognised from the content)"
    command.add_argument("--format", metavar="NAME", choices=FORMAT_NAMES, help=summary)


def add_output_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--output", metavar="FILE", type=Path, help="for brat, a folder (default: JSON Lines on standard output)")
    add("--to", metavar="FORMAT", choices=list(WRITERS), help=f"one of {', '.join(WRITERS)} (default: by the suffix)")
    add_overwrite_option(command)


def output_file(output: Path | None, to: str | None = None) -> Path | None:
    """Return `None` for standard output, which takes only the command's plain format."""
    if output is not None and output != Path("-"):
        return output
    if to not in (None, "jsonl"):
        raise UsageError(f"--to {to} needs --output")
    return None


def add_overwrite_option(command: ArgumentParser) -> None:
    command.add_argument("--overwrite", action="store_true", help="replace the output, once the new one is whole")


def add_resume_option(command: ArgumentParser) -> None:
    command.add_argument("--resume", action="store_true", help="continue an unfinished run")
    command.set_defaults(resumable=True)


def add_symmetric_option(command: ArgumentParser) -> None:
    summary = "a relation type without a direction; may be repeated"
    command.add_argument("--symmetric", dest="symmetric_types", metavar="TYPE", action="append", help=summary)


def add_model_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--precision", choices=PRECISIONS, help="default: auto, the fastest that keeps the results")
    add("--threshold", metavar="P", type=float, help="the lowest score of a relation (default: chosen in training)")
    add("--given-entities", action="store_true", help="keep the input's entities, and predict only relations")
    add("--device", metavar="D", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def add_filter_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--threshold", metavar="P", type=float, help="leave out the relations that score less")
    add("--related-only", action="store_true", help="leave out the entities that are in no relation")


def add_text_column_option(command: ArgumentParser) -> None:
    command.add_argument("--text-column", metavar="NAME", help="the field that holds a row's text (default: text)")


def add_training_options(command: ArgumentParser, encoder: str, language: str, epochs: str, adversary: str) -> None:
    """The arguments describe the defaults that differ between commands."""
    add = command.add_argument
    add_format_option(command)
    add("--dev", dest="dev_data", metavar="FILE", type=Path, help="development data (default: a tenth of TRAIN)")
    add("--output", dest="output_dir", metavar="DIR", required=True, help="the checkpoint to write")
    add_overwrite_option(command)
    add_resume_option(command)
    add("--encoder", metavar="NAME", help=f"the backbone (default: {encoder})")
    add("--language", metavar="CODE", help=f"the language of the text (default: {language})")
    add_symmetric_option(command)
    add("--epochs", metavar="N", type=int, help=f"passes over the data (default: {epochs})")
    add("--seed", metavar="N", type=int, help="on a CPU, the same seed gives the same model (default: 0)")
    add("--push-to-hub", metavar="REPO", help="publish the finished checkpoint; a new repository is public")
    add("--private", action="store_true", help="create that repository as a private one")
    add("--report-to", metavar="TRACKER", action="append", help="an Accelerate tracker, such as tensorboard")
    add = command.add_argument_group("tuning").add_argument
    add("--batch-tokens", metavar="N", type=int, help="sub-tokens in a batch (default: 256)")
    add("--gradient-accumulation-steps", metavar="N", type=int, help="batches for each update (default: 1)")
    add("--encoder-learning-rate", metavar="RATE", type=float, help="default: 6e-5 for a base-size backbone")
    add("--head-learning-rate", metavar="RATE", type=float, help="default: the preset's")
    add("--weight-decay", metavar="X", type=float, help="default: 0.01")
    summary = f"0 halves the time, at a cost in accuracy (default: {adversary})"
    add("--adversarial-norm", metavar="X", type=float, help=summary)
    add("--precision", choices=TRAINING_PRECISIONS, help="default: auto")
