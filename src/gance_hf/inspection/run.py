"""`inspect_annotations`: read the data, and gather the report."""

import os
from collections.abc import Iterable
from typing import Any

from ..data.annotations import Annotations, read_records
from .ceiling import best_scores
from .counts import count_split
from .findings import find_problems
from .plan import Split, plan_training


def inspect_annotations(
    data: Annotations,
    dev: Annotations | None = None,
    test: Annotations | None = None,
    *,
    language: str | None = None,
    encoder: str | os.PathLike[str] | None = None,
    symmetric_types: Iterable[str] = (),
    format: str | None = None,
) -> dict[str, Any]:
    """Report what annotations hold, what in them will hurt, and the best score of a model trained on them.

    Args:
        data: The training data: a file, a folder, a `Dataset` or a list of records.
        dev: Development data, which is judged against the labels and windows that `data` gives.
        test: Test data, likewise.
        language: As for `train`.
        encoder: As for `train`. Only its tokenizer is loaded.
        symmetric_types: As for `train`.
        format: The format of all sets. By default each one's is recognised from its content.

    Returns:
        Plain data: `splits` with the counts and `best_scores` of each set, the `model` that training would build,
        and `findings`, each with its `kind`, `problem`, `advice` and the `cases` in each set.

    Example:
        >>> [finding["problem"] for finding in inspect_annotations("train.jsonl", test="test.jsonl")["findings"]]
    """
    sources = {"train": data, "dev": dev, "test": test}
    sets = {name: read_records(source, name, format) for name, source in sources.items() if source is not None}
    plan = plan_training(
        sets["train"], sets.get("dev"), language, os.fspath(encoder) if encoder else None, symmetric_types
    )
    splits = [Split(name, records, plan.processor.documents(records)) for name, records in sets.items()]
    return {
        "splits": {split.name: count_split(split) | {"best_scores": best_scores(split, plan)} for split in splits},
        "model": {
            "encoder": plan.encoder,
            **{key: getattr(plan.processor, key) for key in ("language", "window_sentences", "window_tokens")},
            **{key: getattr(plan.config, key) for key in ("entity_layers", "symmetric_types")},
        },
        "findings": find_problems(splits, plan),
    }
