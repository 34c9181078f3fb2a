"""Score a model, or its predictions, against gold annotations."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.annotations import read_records
from ..errors import UsageError
from ..evaluation.scores import score
from ..evaluation.table import format_scores
from ..pipeline import load_pipeline
from ._options import (
    ANNOTATIONS_HELP,
    add_format_option,
    add_model_options,
    add_symmetric_option,
)


def add_options(command: ArgumentParser) -> None:
    command.add_argument("gold", metavar="GOLD", type=Path, help=ANNOTATIONS_HELP)
    add_format_option(command)
    source = command.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", metavar="DIR", help="a checkpoint folder or Hub repository")
    source.add_argument("--predictions", metavar="FILE", type=Path, help="records of GOLD's texts, in its order")
    command.add_argument("--json", dest="as_json", action="store_true", help="print JSON, not a table")
    add_symmetric_option(command)
    add_model_options(command)


def run(
    gold: Path,
    model: str | None = None,
    predictions: Path | None = None,
    format: str | None = None,
    as_json: bool = False,
    symmetric_types: Sequence[str] = (),
    device: str | None = None,
    **options: Any,
) -> None:
    references = read_records(gold, format=format)
    if unknown := set(symmetric_types) - {r["type"] for record in references for r in record["relations"]}:
        raise UsageError(f"--symmetric names {sorted(unknown)}, but {gold} has no such relations")
    if model is not None:
        extract = load_pipeline(model, device)
        predictions = extract(references, **options)
        symmetric_types = [*symmetric_types, *extract.model.config.symmetric_types]
    elif options or device:
        raise UsageError("--precision, --threshold, --given-entities and --device go with --model")
    scores = score(predictions or (), references, symmetric_types)
    print(json.dumps(scores, indent=2) if as_json else format_scores(scores))
