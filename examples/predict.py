"""Print the relations in a text.

python examples/predict.py my-model "Marie Curie was born in Warsaw."
"""

import argparse

from transformers import pipeline

import gance_hf  # noqa: F401 (registers the pipeline)

PARAGRAPH = (
    "Grace Hopper worked for Remington Rand in the 1950s, and spent her last years in Arlington, Virginia. "
    "Ingvar Kamprad was only seventeen when he founded IKEA. The company has changed a great deal since. "
    "Today Inter IKEA Systems is based in Delft. "
    "Wangari Maathai, who was born in Nyeri, Kenya, started the Green Belt Movement in 1977."
)

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("model")
parser.add_argument("text", nargs="?", default=PARAGRAPH)
args = parser.parse_args()

record = pipeline("joint-extraction", model=args.model)(args.text)
print(f"\n{record['text']}\n")
for relation in record["relations"]:
    head, tail = record["entities"][relation["head"]], record["entities"][relation["tail"]]
    print(f"{relation['score']:.2f}  {head['text']} --{relation['type']}--> {tail['text']}")
