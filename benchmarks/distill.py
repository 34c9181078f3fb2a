"""Distil a model that was trained on CoNLL04, with the text of the corpus's sentences that hold no relation.

python benchmarks/distill.py runs/conll04 runs/conll04-small
"""

import argparse

from accuracy.ordinary_text import load_ordinary_text

import gance_hf


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("teacher")
    parser.add_argument("student", help="the checkpoint to write; an unfinished run is resumed")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--data-dir", help="a folder with the data (default: download it)")
    args = parser.parse_args()

    gold = gance_hf.load_benchmark("conll04", data_dir=args.data_dir)
    texts = [record["text"] for record in load_ordinary_text(args.data_dir)["train"]]
    options = {"output_dir": args.student, "exclude": [gold["test"]], "epochs": args.epochs, "resume": True}
    result = gance_hf.distill(args.teacher, texts, gold["train"], gold["validation"], **options)
    print({task: round(100 * row["micro"]["f1"], 1) for task, row in result.scores.items()})


if __name__ == "__main__":
    main()
