"""Train an extractor on your annotations.

python examples/finetune.py examples/sample.jsonl my-model
accelerate launch --multi_gpu examples/finetune.py examples/sample.jsonl my-model
"""

import argparse

import gance_hf

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("annotations")
parser.add_argument("output_dir")
parser.add_argument("--encoder")
parser.add_argument("--epochs", type=int)
args = parser.parse_args()

data = gance_hf.load_annotations(args.annotations)
result = gance_hf.train(data, output_dir=args.output_dir, encoder=args.encoder, epochs=args.epochs, resume=True)
print(f"Strict relation F1 on held-out documents: {result.scores['relations_strict']['micro']['f1']:.3f}")
