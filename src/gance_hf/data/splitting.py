"""Set aside development data."""

import random
from collections import defaultdict

from ..errors import DataError
from .record import Record

_DEVELOPMENT_SHARE = 0.1
_MAX_DEVELOPMENT_DOCUMENTS = 1000


def split_off_development(records: list[Record], seed: int) -> tuple[list[Record], list[Record]]:
    """Return training and development records. Records of one text stay together, and both parts get annotations."""
    documents = defaultdict(list)
    for record in records:
        documents[record["text"]].append(record)
    share = min(_DEVELOPMENT_SHARE, _MAX_DEVELOPMENT_DOCUMENTS / len(documents))

    kinds = defaultdict(list)
    for text, copies in documents.items():
        kinds[any(r["entities"] for r in copies), any(r["relations"] for r in copies)].append(text)
    rng = random.Random(seed)
    held_out = set()
    for (annotated, _), texts in sorted(kinds.items()):
        at_least = 1 if annotated and len(texts) > 1 else 0
        held_out.update(rng.sample(texts, max(at_least, round(share * len(texts)))))

    development = [record for record in records if record["text"] in held_out]
    if not any(record["entities"] for record in development):
        raise DataError(
            "there are too few annotated documents to set some aside for development; "
            "cut the text into several records, or give development data with --dev"
        )
    return [record for record in records if record["text"] not in held_out], development
