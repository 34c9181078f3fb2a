"""Extract from files into a file or a stream."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from tqdm.auto import tqdm

from .data.files import json_line, json_rows
from .data.record import Record
from .data.texts import read_inputs
from .errors import UsageError
from .pipeline import JointExtractionPipeline
from .staging import StagedOutput
from .writing import write_records


def extract_files(
    extract: JointExtractionPipeline,
    files: Sequence[Path],
    output: StagedOutput | BinaryIO,
    format: str = "jsonl",
    text_column: str = "text",
    **options: Any,
) -> None:
    """Write a result for each input record. A stream gets JSON Lines. `options` are the pipeline's."""
    given_types = extract.model.config.entity_types if options.get("given_entities") else None
    total, digest = None, None
    if all(file.is_file() for file in files):  # a pipe can be read only once
        total, digest = _survey(read_inputs(files, text_column, given_types))
    records = read_inputs(files, text_column, given_types)

    if not isinstance(output, StagedOutput):
        _write(extract(records, **options), output, 0, total)
        return
    if output.resume and digest is None:
        raise UsageError("--resume needs input files, since there is no telling whether a pipe's content has changed")
    model = [extract.model.fingerprint(), extract.model.config.threshold, extract.processor.to_json_string()]
    with output.working({"model": model, "input": digest, **options}):
        partial = output.work / "records.jsonl"
        with partial.open("a+b") as stream:
            done = _keep_whole_lines(stream)
            _write(extract(islice(records, done, None), **options), stream, done, total)
            stream.flush()
            os.fsync(stream.fileno())
        if format == "jsonl" and output.path.suffix.lower() != ".gz":
            partial.replace(output.path)
        else:
            made = output.empty_scratch() / output.path.name
            write_records((row for _, row in json_rows(partial)), made, format)
            made.replace(output.path)
            output.discard_work()


def _survey(records: Iterable[Record]) -> tuple[int, str]:
    """Read all the input first, so that a bad row shows before any work. Return its count and digest."""
    count, digest = 0, hashlib.sha256()
    for record in records:
        count += 1
        digest.update(json_line(record))
    return count, digest.hexdigest()


def _write(results: Iterable[Record], stream: BinaryIO, done: int, total: int | None) -> None:
    for record in tqdm(results, desc="Extracting", unit=" records", initial=done, total=total, delay=2, mininterval=1):
        stream.write(json_line(record))


def _keep_whole_lines(stream: BinaryIO) -> int:
    """Cut off a line that a kill left unfinished, and return how many remain."""
    stream.seek(0)
    count = size = 0
    for line in stream:
        if line.endswith(b"\n"):
            count += 1
            size += len(line)
    stream.truncate(size)
    return count
