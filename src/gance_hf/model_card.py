"""Generate a checkpoint's model card."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from transformers import PreTrainedModel

from .configuration_gance import GanceConfig
from .evaluation.scores import TASKS
from .evaluation.table import COLUMNS, score_rows
from .processing_gance import GanceProcessor
from .weights import fingerprint

_HUB_TASK = "token-classification"  # the Hub accepts only its own task names

_INTRODUCTION = """\
A joint entity and relation extractor, made with gance-hf {backbone}.

## Usage

With gance-hf installed:

```python
import gance_hf  # registers the model and the pipeline
from transformers import pipeline

extract = pipeline("joint-extraction", model={name})
record = extract("Your text, from a sentence to a book.")
for relation in record["relations"]:
    head, tail = record["entities"][relation["head"]], record["entities"][relation["tail"]]
    print(head["text"], relation["type"], tail["text"], relation["score"])
```

It finds relations within {reach}, and returns those that score at least {threshold}."""


def model_card(model: PreTrainedModel, processor: GanceProcessor, name: str, tags: Sequence[str] = ()) -> ModelCard:
    """Describe the labels and usage, and the data and scores too if they belong to the present weights."""
    config = model.config
    summary = config.summary_of(fingerprint(model))
    backbone = f"on the backbone {_plain(config.backbone_name)}" if config.backbone_name else "without a backbone"
    metadata = ModelCardData(
        library_name="transformers",
        pipeline_tag=_HUB_TASK,
        tags=["gance", "joint-extraction", "named-entity-recognition", "relation-extraction", *tags],
        language=processor.language,
        base_model=None if config.encoder_is_local else getattr(config.encoder_config, "name_or_path", None) or None,
        model_name=name,
        eval_results=_eval_results(summary) if summary else None,
    )
    reach = "one sentence" if processor.window_sentences == 1 else f"{processor.window_sentences} sentences"
    sections = [
        f"# {_plain(name)}",
        _INTRODUCTION.format(backbone=backbone, name=json.dumps(name), reach=reach, threshold=config.threshold),
        *_labels(config),
        *(_training(summary) if summary else ()),
    ]
    return ModelCard(f"---\n{metadata.to_yaml()}\n---\n\n" + "\n\n".join(sections) + "\n")


def _labels(config: GanceConfig) -> list[str]:
    rows = []
    for name in config.relation_types:
        arrow = " ↔ " if name in config.symmetric_types else " → "
        rows.append([name, ", ".join(map(arrow.join, config.type_pairs.get(name, [["any", "any"]])))])
    sections = ["## Labels", f"Entity types: {_plain(', '.join(config.entity_types))}."]
    return [*sections, _table(["Relation type", "Joins"], rows)] if rows else sections


def _training(summary: dict[str, Any]) -> list[str]:
    columns = ("source", "records", "entities", "relations")
    parts = [part for part in ("training", "development") if part in summary]  # `calibrate` alone knows only the last
    data = [[part.capitalize(), *(summary[part][key] for key in columns)] for part in parts]
    settings = summary.get("settings")
    return [
        "## Data",
        _table(["Part", *map(str.capitalize, columns)], data),
        "## Scores",
        "Measured on the development data. Choices such as the threshold were made on it, so expect somewhat less on "
        "new text. A strict relation needs its type and both entities' spans and types right.",
        *(_table([TASKS[task], *COLUMNS], score_rows(summary["scores"], task)) for task in _scored_tasks(summary)),
        *(["## Training settings", _table(["Setting", "Value"], settings.items())] if settings else ()),
    ]


def _eval_results(summary: dict[str, Any]) -> list[EvalResult]:
    return [
        EvalResult(
            task_type=_HUB_TASK,
            task_name="Joint entity and relation extraction",
            dataset_type="custom",
            dataset_name=summary["development"]["source"],
            dataset_split="validation",
            metric_type="f1",
            metric_name=f"{TASKS[task]}: micro F1",
            metric_value=round(summary["scores"][task]["micro"]["f1"], 4),
        )
        for task in _scored_tasks(summary)
    ]


def _scored_tasks(summary: dict[str, Any]) -> list[str]:
    return [task for task in TASKS if summary["scores"][task]["micro"]["gold"]]


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(_plain(str(cell)) for cell in line) + " |" for line in lines)


def _plain(text: str) -> str:
    """Escape what Markdown would read as markup. An underscore inside a word is none."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
