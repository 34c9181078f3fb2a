"""Train a small, fast model on text that a trained one labels."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ..training import distill
from ._options import TEXTS_HELP, add_text_column_option, add_training_options


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("teacher", metavar="MODEL", help="the trained model: a checkpoint folder or Hub repository")
    add("texts", metavar="TEXT", nargs="+", type=Path, help=TEXTS_HELP)
    add_text_column_option(command)
    add("--train", dest="train_data", metavar="TRAIN", type=Path, help="gold annotations to learn from as well")
    add("--exclude", metavar="FILE", type=Path, action="append", help="a test set to keep out of TEXT; may be repeated")
    add_training_options(
        command,
        encoder="MiniLM, for the text's language",
        language="the teacher's",
        epochs="enough to read ten million characters",
        adversary="0",
    )


def run(**options: Any) -> None:
    distill(**options)
