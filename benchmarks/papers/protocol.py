"""The runs behind the papers' experiments."""

from dataclasses import dataclass

from experiments.training import SMALL_BACKBONE, Training

GANCE_VARIANTS = {
    "no-gate": {"label_gate": False},
    "no-token-attention": {"token_attention": False},
    "no-fusion-attention": {"fusion_attention": False},
    "no-attention": {"token_attention": False, "fusion_attention": False},
    "no-residual": {"attention_residual": False},
    "equal-weights": {"uncertainty_weighting": False},
    "unbounded-weights": {"max_loss_weight": None},
    "low-dropout": {"dropout": 0.1},
    "low-dropout-unbounded-weights": {"dropout": 0.1, "max_loss_weight": None},
}


def _heads(count, width):
    return {"model_settings": {"attention_heads": count, "attention_head_size": width}}


CASCADE_VARIANTS = {
    "2x16": _heads(2, 16),
    "4x16": _heads(4, 16),
    "8x4": _heads(8, 4),
    "8x8": _heads(8, 8),
    "no-dropout-or-l2": {"model_settings": {"dropout": 0.0}, "weight_decay": 0.0},
    "xception": {"model_settings": {"xception": True}},
}


@dataclass(frozen=True)
class Run(Training):
    timed_on: str | None = None

    def splits(self, data):
        """Return training, development and test data. Without development data, `train` splits off a tenth."""
        if self.timed_on:  # NYT's training set is not published with it
            return data["validation"].select(range(500)), None, None
        if "test" not in data:  # DuIE's test labels are not public, so its development set is the test
            return data["train"], None, data["validation"]
        return data["train"], data.get("validation"), data["test"]


def runs(full=False, elmo=None):
    """Yield the protocol for two cores, cheapest first; or, if `full`, three seeds, all folds and BERT throughout."""
    seeds, three = range(3 if full else 1), range(3)
    gance, cascade = {"preset": "gance"}, {"preset": "cascade"}
    small = cascade | {"encoder": SMALL_BACKBONE}
    # Other features are another experiment, and must not be averaged with these.
    frozen, suffix = (gance | {"encoder": elmo}, "-elmo") if elmo else (gance, "")

    yield from (Run(f"gance{suffix}", "conll04-paper", frozen, seed) for seed in three)
    for name, switches in GANCE_VARIANTS.items():
        settings = frozen | {"model_settings": switches}
        yield from (Run(f"gance-{name}{suffix}", "conll04-paper", settings, seed) for seed in seeds)
    ade = frozen if full else frozen | {"epochs": 12}
    name = f"gance-ade{'' if full else '-short'}{suffix}"
    yield from (Run(name, "ade", ade, fold=fold) for fold in range(10 if full else 3))

    tuned = gance | {"model_settings": {"freeze_backbone": False}}
    variants = {"": {}} | {f"-{name}": settings for name, settings in CASCADE_VARIANTS.items()}
    if full:
        fine_tuned = [("cascade-duie", "duie", cascade), ("gance-fine-tuned", "conll04-paper", tuned)]
        fine_tuned += [(f"cascade-webnlg{name}", "webnlg-star", cascade | item) for name, item in variants.items()]
    else:
        short = small | {"epochs": 3}
        fine_tuned = [
            *((f"cascade-webnlg-small-short{name}", "webnlg-star", short | item) for name, item in variants.items()),
            ("cascade-webnlg-small", "webnlg-star", small),
            ("gance-fine-tuned-short", "conll04-paper", tuned | {"epochs": 8}),
            ("cascade-duie-short", "duie", cascade | {"epochs": 4}),
        ]
    yield from (Run(*experiment, seed) for experiment in fine_tuned for seed in seeds)
    yield Run("cascade-nyt11-time", "nyt", cascade | {"epochs": 3}, timed_on="nyt11")
