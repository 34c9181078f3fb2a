"""The page that `gance evaluate --report` writes."""

from collections import Counter

from ..evaluation.analysis import Measures, precision_recall_curve, scores_by_distance
from ..evaluation.calibration import calibration_error, outcomes, reliability
from ..evaluation.comparison import Comparison
from ..evaluation.mistakes import KINDS, Mistake, mistakes_by_kind
from ..evaluation.scores import TASKS, Scores
from ..evaluation.table import COLUMNS, percents, score_rows
from .charts import curve_chart, distance_chart
from .figures import mistake_figures
from .markup import STATUS_LEGEND, columns, escaped, page, table, viewer
from .view import View

_EXAMPLES, _EXAMPLES_ON_A_PAGE = 150, 3
_COMMONEST = 5
_CURVE_THRESHOLDS = (0.9, 0.7, 0.5, 0.3, 0.1, 0.05)


def report_view(subject: str, scores: Scores, comparisons: list[Comparison], candidates: list[Comparison]) -> View:
    """Lay out `scores` and the `comparisons` behind them. `candidates` may add relations below the threshold."""
    title = "Evaluation report"
    by_strings = sum(comparison.by_strings for comparison in comparisons)
    sections = [
        f"<h1>{title}</h1><p>{escaped(subject)} Records: {len(comparisons):,}.",
        f" Scored by strings, not spans: {by_strings:,}.</p>" if by_strings else "</p>",
        "<h2>Scores</h2>",
        columns(*(_score_table(scores, task) for task in TASKS)),
        "<h2>Precision and recall by threshold</h2>",
        _curve_section(candidates, scores["relations_strict"]["micro"]),
        "<h2>What the scores mean</h2>",
        _reliability_section(comparisons),
        "<h2>F1 by entity distance</h2>",
        _distance_section(comparisons),
        "<h2>Errors in entities</h2>",
        _mistake_section(comparisons, "entities"),
        "<h2>Errors in relations</h2>",
        _mistake_section(comparisons, "relations_strict"),
    ]
    return View(title, page(title, "\n".join(sections)))


def _score_table(scores: Scores, task: str) -> str:
    *types, micro, macro = score_rows(scores, task)
    return table([TASKS[task], *COLUMNS], types, [micro, macro])


def _curve_section(candidates: list[Comparison], chosen: Measures) -> str:
    curve = precision_recall_curve(candidates)
    if not curve:
        return "<p>There is no curve, since that needs predicted relations, each with a score.</p>"
    lowest, best = min(curve), max(curve, key=lambda threshold: curve[threshold]["f1"])
    rows = [
        _row(f"{threshold:g}", curve[min(score for score in curve if score >= threshold)], "predicted")
        for threshold in _CURVE_THRESHOLDS
        if lowest <= threshold <= max(curve)
    ]
    totals = [_row("as scored", chosen, "predicted"), _row(f"best F1, at {best:.3g}", curve[best], "predicted")]
    return (
        f"<p>Strict relations, down to the lowest predicted score, {lowest:.3g}. The dot marks the scores above. "
        "A threshold that is chosen on this data flatters its score.</p>"
    ) + columns(curve_chart(curve.values(), chosen), table(["Threshold", *COLUMNS[:-1], "Predicted"], rows, totals))


def _reliability_section(comparisons: list[Comparison]) -> str:
    bins = reliability(outcomes(comparisons, "relations_strict"))
    if not bins:
        return "<p>No predicted relation has a score.</p>"
    rows = [[f"{row.lowest:.1f}", row.size, f"{row.mean_score:.2f}", f"{row.precision:.2f}"] for row in bins]
    return (
        "<p>Of the strict relations that score 0.9, nine in ten should be right. The mean gap between score and share "
        f"right (the expected calibration error) is {calibration_error(bins):.3f}.</p>"
    ) + columns(table(["Scores from", "Predicted", "Mean score", "Share right"], rows))


def _distance_section(comparisons: list[Comparison]) -> str:
    distances = scores_by_distance(comparisons)
    if not distances:
        return "<p>There are no relations.</p>"
    rows = [_row(name, row, "gold", "predicted") for name, row in distances.items()]
    return "<p>Strict relations. A punctuation mark counts as a word, and so does a Chinese character.</p>" + columns(
        distance_chart(distances), table(["Words between", *COLUMNS, "Predicted"], rows)
    )


def _mistake_section(comparisons: list[Comparison], task: str) -> str:
    groups = mistakes_by_kind(comparisons, task)
    if not groups:
        return "<p>There are none.</p>"
    total = sum(map(len, groups.values()))
    rows = [[kind, len(group), f"{len(group) / total:.0%}"] for kind, group in groups.items()]
    examples = (_examples(kind, KINDS[task][kind], group) for kind, group in groups.items())
    return columns(table(["Kind", "Errors", "Share"], rows, [["all", total, ""]])) + STATUS_LEGEND + "".join(examples)


def _examples(kind: str, meaning: str, mistakes: list[Mistake]) -> str:
    types = Counter(
        " predicted as ".join(
            dict.fromkeys(f"<bdi>{escaped(item.type)}</bdi>" for item in (m.missed, m.spurious) if item)
        )
        for m in mistakes
    )
    commonest = ", ".join(f"{name} ({count:,})" for name, count in types.most_common(_COMMONEST))
    shown = min(len(mistakes), _EXAMPLES)
    sample = [mistakes[number * len(mistakes) // shown] for number in range(shown)]
    note = f" These are {shown} of them, taken evenly from the data." if shown < len(mistakes) else ""
    return f"<h3>{kind}: {len(mistakes):,}</h3><p>{meaning} Most often: {commonest}.{note}</p>" + viewer(
        mistake_figures(sample), _EXAMPLES_ON_A_PAGE
    )


def _row(name: str, row: Measures, *counts: str) -> list[object]:
    return [name, *percents(row), *(row[key] for key in counts)]
