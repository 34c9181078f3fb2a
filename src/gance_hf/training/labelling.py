"""Let a teacher label text. That can take hours, so the labels outlast a kill."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from accelerate import Accelerator
from tqdm.auto import tqdm

from ..data.fields import other_fields
from ..data.files import json_line
from ..data.record import Record, segmented_text
from ..extraction import Extractor, chunks
from ..modeling_gance import GanceForJointExtraction
from ..processing_gance import GanceProcessor
from ..staging import StagedOutput
from .run_data import content_digest


class LabelFolder(StagedOutput):
    """The labels for a student that is yet to be saved, in one file for each chunk of `records`."""

    work_suffix = ".labels.partial"

    def __init__(self, student: StagedOutput, records: list[Record]) -> None:
        super().__init__(student.path, student.overwrite, student.resume)
        self.records = records

    @contextmanager
    def kept(self, teacher: list[object]) -> Iterator[None]:
        """Hold the folder, and empty it if the work inside succeeds. `teacher` is all that decides the labels."""
        with self.working({"teacher": teacher, "text": content_digest(self.records)}):
            self.empty_scratch()
            yield
            self.discard_work()

    def labelled(
        self, model: GanceForJointExtraction, processor: GanceProcessor, accelerator: Accelerator
    ) -> list[Record]:
        """Return the records with their labels. The processes share out the chunks that have none yet."""
        parts = chunks(self.records, torch.device("cpu"))  # the same wherever a run goes on
        files = {self.work / f"{number}.json": chunk for number, chunk in enumerate(parts)}
        accelerator.wait_for_everyone()
        own = [
            file for file in list(files)[accelerator.process_index :: accelerator.num_processes] if not file.exists()
        ]
        if own:
            teacher = Extractor(model.to(accelerator.device), processor)
            self._label(teacher, {file: files[file] for file in own}, hidden=not accelerator.is_main_process)
        accelerator.wait_for_everyone()
        with self.reading_work():
            return [record for file in files for record in json.loads(file.read_bytes())]

    def _label(self, teacher: Extractor, files: dict[Path, list[Record]], hidden: bool) -> None:
        total = sum(map(len, files.values()))
        with tqdm(desc="Labelling", total=total, unit=" records", smoothing=0, disable=hidden) as bar:
            for file, chunk in files.items():
                unfinished = self.scratch / file.name
                unfinished.write_bytes(json_line([_as_annotation(found) for found in teacher.extract(chunk)]))
                unfinished.replace(file)
                bar.update(len(chunk))


def _as_annotation(record: Record) -> Record:
    own = segmented_text(record)
    return own | {key: [other_fields(item, "score") for item in record[key]] for key in ("entities", "relations")}
