"""A page of drawn records, for a notebook or a file."""

import html
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..data.annotations import Annotations, read_records
from ..data.frames import rows_of
from ..data.record import symmetric_in
from ..evaluation.comparison import compare
from ..evaluation.scores import aligned_records
from ..staging import StagedOutput
from .figures import comparison_figure, record_figure
from .markup import STATUS_LEGEND, page, viewer
from .overview import overview

_PAGE_SIZE = 50


@dataclass(frozen=True)
class View:
    """One HTML document that needs no network."""

    title: str
    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write the document. An existing file is replaced only with `overwrite`."""
        output = StagedOutput(path, overwrite)
        output.check_apart_from()
        with output.writing() as made:
            made.write_bytes(self.html.encode())

    def _repr_html_(self) -> str:
        # A frame keeps the notebook's styles out, and several views apart. The page sets the frame's height.
        style = "width: 100%; height: 400px; max-height: 720px; border: 0"
        return f'<iframe title="{html.escape(self.title)}" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def show(
    records: Annotations | Mapping[str, Any],
    gold: Annotations | Mapping[str, Any] | None = None,
    symmetric_types: Iterable[str] = (),
) -> View:
    """Draw entities in their text, and relations as arcs. A notebook displays the result, and `save` writes it.

    Args:
        records: One record, any number of them, or a file or folder of annotations or predictions.
        gold: The gold of the same texts. With it, items are marked as right, missed or spurious.
        symmetric_types: Relation types without a direction, besides those marked in the records.

    Example:
        >>> show(extract("Richard Celeste lives in Ohio.")).save("found.html")
    """
    if gold is None:
        checked = read_records(_as_many(records), "records")
        symmetric = symmetric_in(checked, symmetric_types)
        figures = [record_figure(record, number, symmetric) for number, record in enumerate(checked, 1)]
    else:
        comparisons = compare(*aligned_records(_as_many(records), _as_many(gold)), symmetric_types)
        figures = [comparison_figure(comparison) for comparison in comparisons]
    title = f"Entities and relations of {len(figures):,} record{'s' * (len(figures) != 1)}"
    body = viewer(figures, _PAGE_SIZE) if figures else "<p>There are no records.</p>"
    return View(title, page(title, (overview(figures) if gold is None else STATUS_LEGEND) + body))


def _as_many(source: Annotations | Mapping[str, Any]) -> Any:
    """Wrap one record in a list. A mapping of splits is left for the reader to refuse."""
    source = rows_of(source)
    return [source] if isinstance(source, Mapping) and {"text", "tokens"} & source.keys() else source
