"""Extract from files into a file or a stream, on one process or many."""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from tqdm.auto import tqdm

from .data.bad_rows import BadRow, error_of
from .data.files import json_line, json_rows
from .data.record import Record
from .data.texts import read_inputs
from .errors import DataError, UsageError
from .extraction import chunks, model_identity
from .pipeline import JointExtractionPipeline
from .processes import Processes
from .staging import StagedOutput
from .writing import write_records

logger = logging.getLogger(__name__)

_ERRORS_SHOWN = 5


class CorpusRun:
    """One pass over a corpus. `options` are the pipeline's, and `bad_rows` counts the records that carry an error."""

    def __init__(self, extract: JointExtractionPipeline, processes: Processes, **options: Any) -> None:
        self.extract, self.processes, self.options = extract, processes, options
        self.bad_rows = 0
        self.settings = {"model": model_identity(extract.model, extract.processor), **options}
        processes.check_same("model and options", self.settings)

    def assist(self) -> None:
        """Work for the main process, until it has no more to give."""
        self.processes.serve(self._lines)

    def write(
        self, files: Sequence[Path], output: StagedOutput | BinaryIO, format: str = "jsonl", text_column: str = "text"
    ) -> None:
        """Write a result for each input record. A stream gets JSON Lines."""
        given_types = self.extract.model.config.entity_types if self.options.get("given_entities") else None
        total, digest = None, None
        if all(file.is_file() for file in files):  # a pipe can be read only once
            total, digest = _survey(read_inputs(files, text_column, given_types))
        records = read_inputs(files, text_column, given_types)

        if not isinstance(output, StagedOutput):
            self._append(records, output, 0, total)
            return
        if output.resume and digest is None:
            raise UsageError(
                "--resume needs input files, since there is no telling whether a pipe's content has changed"
            )
        with output.working({**self.settings, "input": digest}):
            partial = output.work / "records.jsonl"
            with partial.open("a+b") as stream:
                self._append(records, stream, self._keep_whole_lines(stream), total)
                os.fsync(stream.fileno())
            if format == "jsonl" and output.path.suffix.lower() != ".gz":
                output.deliver(partial)
            else:
                made = output.empty_scratch() / output.path.name
                write_records((row for _, row in json_rows(partial)), made, format)
                output.deliver(made)
                output.discard_work()

    def _append(self, records: Iterable[Record], stream: BinaryIO, done: int, total: int | None) -> None:
        if done:
            logger.info("Resuming after record %d of %d.", done, total)
        tasks = _unfinished(chunks(records, self.extract.model.device), done)
        with tqdm(desc="Extracting", unit=" records", initial=done, total=total, delay=2, smoothing=0) as bar:
            for lines in self.processes.map(self._lines, tasks):
                stream.writelines(lines)
                stream.flush()
                for line in lines:
                    self._note_error(line)
                done += len(lines)
                bar.update(len(lines))
        if self.bad_rows:
            logger.error('%d of %d rows could not be read. Each one\'s record has an "error".', self.bad_rows, done)

    def _lines(self, task: tuple[list[Record], int]) -> list[bytes]:
        chunk, written = task
        return [json_line(record) for record in self._results(chunk)[written:]]

    def _results(self, chunk: list[Record]) -> list[Record]:
        try:
            found = iter(self.extract([row for row in chunk if not isinstance(row, BadRow)], **self.options))
        except DataError as error:  # such as too many given entities, which shows only once a text is cut into windows
            if len(chunk) == 1:
                return [BadRow.of(chunk[0], error)]
            return [result for row in chunk for result in self._results([row])]
        return [row if isinstance(row, BadRow) else next(found) for row in chunk]

    def _keep_whole_lines(self, stream: BinaryIO) -> int:
        """Cut off a line that a kill left unfinished, and return how many remain."""
        stream.seek(0)
        count = size = 0
        for line in stream:
            if line.endswith(b"\n"):
                count += 1
                size += len(line)
                self._note_error(line)
        stream.truncate(size)
        return count

    def _note_error(self, line: bytes) -> None:
        if error := error_of(line):
            self.bad_rows += 1
            if self.bad_rows <= _ERRORS_SHOWN:
                logger.error("%s", error)


def _survey(records: Iterable[Record]) -> tuple[int, str]:
    """Read all the input first, so that an unreadable file shows before any work. Return its count and digest."""
    count, digest = 0, hashlib.sha256()
    for record in records:
        count += 1
        digest.update(json_line(record))
    return count, digest.hexdigest()


def _unfinished(all_chunks: Iterable[list[Record]], done: int) -> Iterator[tuple[list[Record], int]]:
    """Yield chunks with how many of their records are written. Kept whole, they round as in an unbroken run."""
    for chunk in all_chunks:
        if done < len(chunk):
            yield chunk, done
        done = max(0, done - len(chunk))
