"""Publish a checkpoint to the Hub, after `hf auth login`.

python examples/publish.py my-model my-name/my-model --private
"""

import argparse

from gance_hf import GanceForJointExtraction

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("checkpoint")
parser.add_argument("repo_id")
parser.add_argument("--private", action="store_true", default=None)
args = parser.parse_args()

model = GanceForJointExtraction.from_pretrained(args.checkpoint)
print(model.push_to_hub(args.repo_id, private=args.private))
