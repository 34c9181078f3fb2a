"""Extract entities and relations from text."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, BinaryIO

from ..corpus import CorpusRun
from ..data.files import file_kind
from ..data.texts import input_files
from ..errors import UsageError
from ..pipeline import load_pipeline
from ..processes import Processes
from ..staging import StagedOutput, check_standard_output_apart_from
from ..writing import FOLDER_FORMATS, output_format
from ._options import (
    TEXTS_HELP,
    add_model_options,
    add_output_options,
    add_resume_option,
    add_text_column_option,
    output_file,
)

_FINISHED_WITH_BAD_ROWS = 3


def add_options(command: ArgumentParser) -> None:
    add = command.add_argument
    add("model", metavar="MODEL", help="a checkpoint folder or Hub repository")
    add("inputs", metavar="INPUT", nargs="+", type=Path, help=TEXTS_HELP)
    add_output_options(command)
    add_resume_option(command)
    add_text_column_option(command)
    add_model_options(command)


def run(
    model: str,
    inputs: list[Path],
    output: Path | None = None,
    to: str | None = None,
    overwrite: bool = False,
    resume: bool = False,
    device: str | None = None,
    text_column: str = "text",
    **options: Any,
) -> int:
    processes = Processes()
    processes.check_same("inputs and output", [inputs, output])

    def started() -> CorpusRun:
        return CorpusRun(load_pipeline(model, device or processes.device), processes, **options)

    if not processes.is_main:
        started().assist()
        return 0
    files = input_files(inputs)
    target: StagedOutput | BinaryIO = sys.stdout.buffer
    format = "jsonl"
    if output := output_file(output, to):
        format = output_format(output, to or ("jsonl" if file_kind(output) in ("", ".json") else None))
        target = StagedOutput(output, overwrite, resume)
        target.check_apart_from(*files, *_model_files(model), is_folder=format in FOLDER_FORMATS)
    elif resume:
        raise UsageError("--resume needs --output")
    else:
        check_standard_output_apart_from(*files)
    corpus = started()
    corpus.write(files, target, format, text_column)
    return _FINISHED_WITH_BAD_ROWS if corpus.bad_rows else 0


def _model_files(model: str) -> list[Path]:
    """Results may lie in a checkpoint's folder, but not in place of its files."""
    return [
        file for pattern in ("*config.json", "tokenizer.json", "*.safetensors") for file in Path(model).glob(pattern)
    ]
