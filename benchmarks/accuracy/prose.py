"""Score a model on a tokenised corpus that is retyped as prose."""

import re

import gance_hf

# The spaces that tokenisation added: before closing marks and clitics, after opening ones, and inside numbers.
ADDED_SPACE = re.compile(r" (?=[.,;:!?%)'])|(?<=[($`]) |(?<=\d ,) (?=\d{3}\b)")


def as_prose(record):
    """Return the record as someone would type it, with its annotations and without the corpus's segmentation."""
    text = record["text"]
    removed = {match.start() for match in ADDED_SPACE.finditer(text)}
    for number, quote in enumerate(re.finditer('"', text)):
        beside = quote.start() - 1 if number % 2 else quote.end()
        if text[beside : beside + 1] == " ":
            removed.add(beside)

    def moved(offset):
        return offset - sum(position < offset for position in removed)

    return {
        "text": "".join(character for position, character in enumerate(text) if position not in removed),
        "entities": [{**e, "start": moved(e["start"]), "end": moved(e["end"])} for e in record["entities"]],
        "relations": record["relations"],
    }


def without_final_stop(record):
    """Leave the sentence's own full stop out of any entity.

    The corpus has both "Texas ." and "Texas." at a sentence's end, and only in the second does the entity hold the
    stop. Typed as prose, the two cannot be told apart.
    """
    stop = re.search(r"\.\W*$", record["text"])
    return record | {
        "entities": [
            {
                "start": e["start"],
                "end": e["end"] - bool(stop and e["start"] < stop.start() == e["end"] - 1),
                "type": e["type"],
            }
            for e in record["entities"]
        ]
    }


def prose_scores(extract, published):
    prose = [as_prose(record) for record in published]
    found = extract([record["text"] for record in prose])
    lenient = gance_hf.score(map(without_final_stop, found), map(without_final_stop, prose))
    return {"as prose, a final full stop ignored": lenient, "as prose, by character": gance_hf.score(found, prose)}
