"""Train on CoNLL04 with default settings, and score its test set, both as published and retyped as prose.

python benchmarks/conll04.py runs/conll04
"""

import argparse
import re
from pathlib import Path

from transformers import pipeline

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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path, help="the checkpoint; it is trained, or resumed, unless it exists")
    parser.add_argument("--data-dir", help="a folder with the data (default: download it)")
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    data = gance_hf.load_benchmark("conll04", data_dir=args.data_dir)
    if not args.model.exists():
        gance_hf.train(data["train"], data["validation"], output_dir=args.model, seed=args.seed, resume=True)
    extract = pipeline("joint-extraction", model=str(args.model))
    published = list(data[args.split])
    prose = [as_prose(record) for record in published]
    found = extract([record["text"] for record in prose])
    for form, scores in {
        "as published": gance_hf.score(extract(published), published),
        "as prose, by character": gance_hf.score(found, prose),
        "as prose, a final full stop ignored": gance_hf.score(
            map(without_final_stop, found), map(without_final_stop, prose)
        ),
    }.items():
        print(f"{form}:", ", ".join(f"{task} {100 * row['micro']['f1']:.1f}" for task, row in scores.items()))


if __name__ == "__main__":
    main()
