"""The records of a run: how they are split, checked against each other and described."""

import hashlib
import json
import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data.annotations import Annotations, read_records
from ..data.record import Record
from ..data.schema import type_counts
from ..data.splitting import split_off_development
from ..errors import DataError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunData:
    """Labels are taken from `annotated`: the training records, and any development records split off from them."""

    training: list[Record]
    development: list[Record]
    annotated: list[Record]
    training_source: str
    development_source: str


def training_and_development(
    annotated: list[Record], dev_data: Annotations | None, format: str | None, seed: int
) -> tuple[list[Record], list[Record]]:
    known = {key: type_counts(annotated, key).keys() for key in ("entities", "relations")}
    if not known["entities"]:
        raise DataError("the training data holds no entities")
    if dev_data is None:
        training, development = split_off_development(annotated, seed)
    else:
        training, development = annotated, read_records(dev_data, "dev_data", format)
    for key, names in known.items():
        found = type_counts(development, key).keys()
        if names and not names & found:
            problem = f"the development data has no {key} of the training data's types {sorted(names)}"
            if found or key == "entities":
                raise DataError(f"{problem}; its own types are {sorted(found)}")
            logger.warning("Warning: %s, so it cannot show whether relations are learnt.", problem)
        elif found - names:
            logger.warning("Only the development data has %s of the types %s.", key, sorted(found - names))
    return training, development


def source_name(source: Annotations) -> str:
    """Name the data for the model card, without the folders that it lies in."""
    if isinstance(source, str | os.PathLike):
        return Path(source).name
    return getattr(getattr(source, "info", None), "dataset_name", None) or "unnamed"


def data_summary(records: list[Record], source: str) -> dict[str, Any]:
    records = list({id(record): record for record in records}.values())  # distilling repeats its gold records
    counts = {key: sum(len(record[key]) for record in records) for key in ("entities", "relations")}
    return {"source": source, "records": len(records), **counts}


def content_digest(records: list[Record]) -> str:
    digest = hashlib.sha256()
    for record in records:
        content = [record.get(key) for key in ("text", "words", "sentences", "entities", "relations", "triples")]
        digest.update(json.dumps(content, sort_keys=True, default=str).encode())
    return digest.hexdigest()
