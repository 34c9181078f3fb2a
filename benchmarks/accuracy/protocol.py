"""The runs behind the default model's results. All but the backbone, and a short run's epochs, is left to `train`."""

from dataclasses import dataclass

from experiments.training import SMALL_BACKBONE, Training

LEARNING_CURVE = (50, 100, 300)
LARGE_BACKBONE = "FacebookAI/roberta-large"
SHORT_EPOCHS = 5


@dataclass(frozen=True)
class Run(Training):
    """`sentences` limits the training set, and the development set in proportion. `ordinary_text` adds to both."""

    sentences: int | None = None
    ordinary_text: bool = False


def runs(full=False):
    """Yield the protocol for two cores; or, if `full`, three seeds throughout and all ADE folds."""
    three = range(3)
    seeds = three if full else [0]
    yield from (Run("conll04", "conll04", seed=seed) for seed in three)
    for seed in seeds:
        yield from (Run(f"conll04-{size}", "conll04", seed=seed, sentences=size) for size in LEARNING_CURVE)
        yield Run("conll04-ordinary", "conll04", seed=seed, ordinary_text=True)
        yield from (Run(name, name, seed=seed) for name in ("scierc", "webnlg"))
    for fold in range(10 if full else 3):
        yield Run("ade", "ade", fold=fold)
        yield Run("ade-small", "ade", {"encoder": SMALL_BACKBONE}, fold=fold)
    for seed in seeds:
        yield from (Run(f"{name}-small", name, {"encoder": SMALL_BACKBONE}, seed) for name in ("conll04", "webnlg"))
        yield Run("webnlg-short", "webnlg", {"epochs": SHORT_EPOCHS}, seed)
        yield Run("conll04-large-short", "conll04", {"encoder": LARGE_BACKBONE, "epochs": SHORT_EPOCHS}, seed)
        yield Run("conll04-large", "conll04", {"encoder": LARGE_BACKBONE}, seed)
