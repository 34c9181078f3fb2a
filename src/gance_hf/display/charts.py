"""The report's two charts, as inline SVG. Their vertical axis runs from 0 to 100 percent."""

from collections.abc import Iterable, Mapping

from ..evaluation.analysis import Measures
from .markup import escaped

_LEFT, _TOP, _WIDTH, _HEIGHT = 52, 20, 450, 260
_TICKS = [step / 5 for step in range(6)]


def distance_chart(rows: Mapping[str, Measures]) -> str:
    shapes = []
    step = 1 / len(rows)
    for number, (name, row) in enumerate(rows.items()):
        middle, half = (number + 0.5) * step, min(0.3 * step, 0.05)
        outline = [(middle - half, 0.0), (middle - half, row["f1"]), (middle + half, row["f1"]), (middle + half, 0.0)]
        shapes += [
            f'<polygon class="bar" points="{_points(outline)}"/>',
            _text(f"{100 * row['f1']:.1f}", middle, row["f1"], down=-5),
            _text(name, middle, 0, down=17),
        ]
    return _chart("Words between the entities", "F1", shapes)


def curve_chart(curve: Iterable[Measures], chosen: Measures) -> str:
    """Draw the curve, and a dot at the `chosen` precision and recall."""
    shapes = [_text(f"{100 * tick:.0f}", tick, 0, down=17) for tick in _TICKS]
    shapes.append(f'<polyline points="{_points((row["recall"], row["precision"]) for row in curve)}"/>')
    x, y = _position(chosen["recall"], chosen["precision"])
    return _chart("Recall", "Precision", [*shapes, f'<circle cx="{x}" cy="{y}" r="5"/>'])


def _chart(x_name: str, y_name: str, shapes: Iterable[str]) -> str:
    grid = "".join(
        f'<path class="grid" d="M{_points([(0, tick), (1, tick)])}"/>'
        + _text(f"{100 * tick:.0f}", -0.015, tick, anchor="end")
        for tick in _TICKS
    )
    return (
        f'<svg class="chart" viewBox="0 0 {_LEFT + _WIDTH + 18} {_TOP + _HEIGHT + 44}" role="img" '
        f'aria-label="{y_name} by {x_name.lower()}">{grid}{"".join(shapes)}{_text(x_name, 0.5, 0, down=37)}'
        f'<text transform="translate(12 {_TOP + _HEIGHT // 2}) rotate(-90)">{y_name}</text></svg>'
    )


def _position(across: float, up: float) -> tuple[int, int]:
    return round(_LEFT + across * _WIDTH), round(_TOP + (1 - up) * _HEIGHT)


def _points(shares: Iterable[tuple[float, float]]) -> str:
    """Name each pixel once, so that a million predictions make no larger a chart than a thousand."""
    return " ".join(f"{x},{y}" for x, y in dict.fromkeys(_position(*pair) for pair in shares))


def _text(content: str, across: float, up: float, down: int = 4, anchor: str = "middle") -> str:
    x, y = _position(across, up)
    return f'<text class="{anchor}" x="{x}" y="{y + down}">{escaped(content)}</text>'
