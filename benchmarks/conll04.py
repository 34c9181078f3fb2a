"""Train on CoNLL04 with default settings, and score its test set, both as published and retyped as prose.

python benchmarks/conll04.py runs/conll04
"""

import argparse
from pathlib import Path

from accuracy.prose import prose_scores
from transformers import pipeline

import gance_hf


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
    forms = {"as published": gance_hf.score(extract(published), published), **prose_scores(extract, published)}
    for form, scores in forms.items():
        print(f"{form}:", ", ".join(f"{task} {100 * row['micro']['f1']:.1f}" for task, row in scores.items()))


if __name__ == "__main__":
    main()
