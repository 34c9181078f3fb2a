"""Extract entities and relations from text."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ..corpus import check_output, extract_files
from ..errors import UsageError
from ..pipeline import load_pipeline
from ..staging import StagedOutput
from ._options import (
    add_model_options,
    add_overwrite_option,
    add_resume_option,
)


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", metavar="MODEL", help="a checkpoint folder or Hub repository")
    add("inputs", metavar="INPUT", nargs="+", type=Path, help="a .txt, .jsonl or .json file, a folder of .txt, or -")
    add("--output", metavar="FILE", type=Path, help="default: standard output")
    add_overwrite_option(command)
    add_resume_option(command)
    add("--text-column", metavar="NAME", help="the field of each row that holds its text (default: text)")
    add_model_options(command)


def run(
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
    extract_files(load_pipeline(model, device), inputs, staged or sys.stdout.buffer, **options)
