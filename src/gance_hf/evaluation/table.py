"""Scores as a table."""

from collections.abc import Mapping

from ..terminal import printable
from .scores import MEASURES, TASKS, Scores

COLUMNS = ("Precision", "Recall", "F1", "Gold")


def percents(row: Mapping[str, float]) -> list[str]:
    return [f"{100 * row[key]:.1f}" for key in MEASURES]


def score_rows(scores: Scores, task: str) -> list[list[str]]:
    """Return a name and the `COLUMNS` for each type, and for both averages. Measures are in percent."""
    rows = [*scores[task]["per_type"].items(), *((f"{key} average", scores[task][key]) for key in ("micro", "macro"))]
    return [[name, *percents(row), str(row.get("gold", ""))] for name, row in rows]


def format_scores(scores: Scores) -> str:
    tables = [
        [[title, *COLUMNS], *([printable(name), *cells] for name, *cells in score_rows(scores, task))]
        for task, title in TASKS.items()
    ]
    width = max(len(row[0]) for table in tables for row in table)
    return "\n\n".join(
        "\n".join((name.ljust(width) + "".join(cell.rjust(11) for cell in cells)).rstrip() for name, *cells in table)
        for table in tables
    )
