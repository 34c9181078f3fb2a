"""Options that several commands share."""

from argparse import ArgumentParser

from ..data.formats import FORMAT_NAMES
from ..precision import PRECISIONS

ANNOTATIONS_HELP = "annotations: a file or folder in any known format"


def add_format_option(command: ArgumentParser) -> None:
    summary = f"one of {', '.join(FORMAT_NAMES)} (default: recognised from the content)"
    command.add_argument("--format", metavar="NAME", choices=FORMAT_NAMES, help=summary)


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
