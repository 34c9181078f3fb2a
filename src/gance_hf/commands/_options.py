"""Options that several commands share."""

from argparse import ArgumentParser
from pathlib import Path

from ..data.formats import FORMAT_NAMES
from ..errors import UsageError
from ..precision import PRECISIONS
from ..writing import WRITERS

ANNOTATIONS_HELP = "annotations: a file or folder in any known format"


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


def add_symmetric_option(command: ArgumentParser) -> None:
    summary = "a relation type without a direction; may be repeated"
    command.add_argument("--symmetric", dest="symmetric_types", metavar="TYPE", action="append", help=summary)


def add_model_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--precision", choices=PRECISIONS, help="default: auto, which is bf16 where the hardware has it")
    add("--threshold", metavar="P", type=float, help="the lowest score of a relation (default: chosen in training)")
    add("--given-entities", action="store_true", help="keep the input's entities, and predict only relations")
    add("--device", metavar="D", help="such as cpu or cuda:1 (default: a GPU if there is one)")
