"""Count what a reader or writer had to alter, so that one line can report it all."""

import re
from collections import Counter

Changes = Counter[str]
"""What a reader altered, as counts by description."""
_SURROGATE = re.compile("[\ud800-\udfff]")


def summarise_changes(changes: Changes) -> str:
    return "; ".join(f"{count} {change}" for change, count in changes.items() if count)


def encodable(text: str, changes: Changes) -> str:
    """Replace the halves of surrogate pairs, which have no UTF-8 form. Offsets stay as they are."""
    text, halves = _SURROGATE.subn("\N{REPLACEMENT CHARACTER}", text)
    if halves:
        changes["halves of surrogate pairs replaced"] += halves
    return text
