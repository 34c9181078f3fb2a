"""Train with the stock `transformers.Trainer`, in place of this package's own loop and recipe.

python examples/finetune_with_trainer.py examples/sample.jsonl my-model
"""

import argparse

from transformers import Trainer, TrainingArguments, pipeline, set_seed

from gance_hf import build_model, calibrate, load_annotations, score

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("annotations")
parser.add_argument("output_dir")
parser.add_argument("--encoder")
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--learning-rate", type=float, default=1e-4)
args = parser.parse_args()

set_seed(0)  # the Trainer seeds too late for the first weights of the heads
data, held_out = load_annotations(args.annotations).train_test_split(0.1, seed=0).values()
model, processor = build_model(data, encoder=args.encoder)
extract = pipeline("joint-extraction", model=model, processor=processor)


def f1_on_documents(_):
    """The Trainer's own predictions are for windows, which may overlap. The pipeline always has the latest weights."""
    return {f"{task}_f1": row["micro"]["f1"] for task, row in score(extract(held_out), held_out).items()}


trainer = Trainer(
    model,
    TrainingArguments(
        args.output_dir,
        num_train_epochs=args.epochs,
        learning_rate=args.learning_rate,
        eval_strategy="epoch",
        save_strategy="no",
    ),
    train_dataset=processor.training_examples(data, model.config),
    eval_dataset=processor.training_examples(held_out, model.config),
    compute_metrics=f1_on_documents,
    data_collator=processor.collate,
    processing_class=processor,
)
trainer.train()
calibrate(model, processor, held_out)
trainer.save_model()
