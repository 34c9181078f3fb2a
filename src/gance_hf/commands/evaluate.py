"""Score a model, or its predictions, against gold annotations."""

import json
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.annotations import read_records
from ..data.filtering import check_threshold, scoring_at_least
from ..display.report import report_view
from ..errors import UsageError
from ..evaluation.comparison import compare
from ..evaluation.scores import aligned_records, score_records
from ..evaluation.table import format_scores
from ..pipeline import load_pipeline
from ..staging import StagedOutput
from ._options import (
    ANNOTATIONS_HELP,
    add_format_option,
    add_model_options,
    add_overwrite_option,
    add_symmetric_option,
)

_CURVE_THRESHOLD = 0.01  # low enough for a whole curve; at 0, every pair would have every relation


def add_options(command: ArgumentParser) -> None:
    command.add_argument("gold", metavar="GOLD", type=Path, help=ANNOTATIONS_HELP)
    add_format_option(command)
    source = command.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", metavar="DIR", help="a checkpoint folder or Hub repository")
    source.add_argument("--predictions", metavar="FILE", type=Path, help="records of GOLD's texts")
    command.add_argument("--json", dest="as_json", action="store_true", help="print JSON, not a table")
    command.add_argument(
        "--report", metavar="FILE", type=Path, help="also write an .html page that explains the errors"
    )
    add_overwrite_option(command)
    add_symmetric_option(command)
    add_model_options(command)


def run(
    gold: Path,
    model: str | None = None,
    predictions: Path | None = None,
    format: str | None = None,
    as_json: bool = False,
    report: Path | None = None,
    overwrite: bool = False,
    symmetric_types: Sequence[str] = (),
    threshold: float | None = None,
    device: str | None = None,
    **options: Any,
) -> None:
    check_threshold(threshold)
    if report == Path("-"):
        raise UsageError("--report needs a file, since the scores go to standard output")
    if report:
        StagedOutput(report, overwrite).check_apart_from(gold, predictions, model)
    references = read_records(gold, format=format)
    if unknown := set(symmetric_types) - {r["type"] for record in references for r in record["relations"]}:
        raise UsageError(f"--symmetric names {sorted(unknown)}, but {gold} has no such relations")
    if model is not None:
        extract = load_pipeline(model, device)
        symmetric_types = [*symmetric_types, *extract.model.config.symmetric_types]
        threshold = extract.model.config.threshold if threshold is None else threshold
        lowest = min(threshold, _CURVE_THRESHOLD) if report else threshold
        candidates, references = aligned_records(extract(references, threshold=lowest, **options), references)
        predicted = scoring_at_least(candidates, threshold)
        subject = f"The model {model}, at the threshold {threshold:g}, on {gold}."
    elif options or device or threshold is not None:
        raise UsageError("--precision, --threshold, --given-entities and --device go with --model")
    else:
        predicted, references = aligned_records(predictions or (), references)
        candidates, subject = predicted, f"The predictions in {predictions}, against {gold}."
    scores = score_records(predicted, references, symmetric_types)
    print(json.dumps(scores, indent=2) if as_json else format_scores(scores))
    if report:
        comparisons = (compare(records, references, symmetric_types) for records in (predicted, candidates))
        report_view(subject, scores, *comparisons).save(report, overwrite)
