"""A way into more text than one can scroll through: counts, and each relation in the words around it."""

from collections import Counter

from ..data.record import Record, mention
from ..data.schema import type_counts
from .figures import statement_figures
from .markup import columns, table, viewer

_ROWS, _STATEMENTS_ON_A_PAGE = 15, 10
_MANY_CHARACTERS, _LONG_TEXT = 20_000, 2_000


def overview(figures: list[Record]) -> str:
    """Return what goes above the records, which is nothing if they are short enough to read."""
    lengths = [len(figure["text"]) for figure in figures]
    if sum(lengths) < _MANY_CHARACTERS:
        return ""
    triples = Counter(_triple(figure, relation) for figure in figures for relation in figure["relations"])
    types = table(["Entity type", "Mentions"], type_counts(figures, "entities").most_common(_ROWS))
    types += table(["Relation type", "Statements"], type_counts(figures, "relations").most_common(_ROWS))
    commonest = table(["Relation", "Statements"], triples.most_common(_ROWS))
    parts = ["<h2>The commonest</h2>", columns(f"<div>{types}</div>", commonest)]
    if triples and max(lengths) > _LONG_TEXT:
        parts += [
            "<h2>Each relation</h2>",
            viewer(statement_figures(figures, _LONG_TEXT), _STATEMENTS_ON_A_PAGE, figures),
        ]
    return "".join([*parts, "<h2>The whole texts</h2>"])


def _triple(figure: Record, relation: Record) -> str:
    names = [" ".join(mention(figure, figure["entities"][relation[end]]).split()) for end in ("head", "tail")]
    if relation.get("symmetric"):
        return f" ← {relation['type']} → ".join(sorted(names))
    return f" — {relation['type']} → ".join(names)
