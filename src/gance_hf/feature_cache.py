"""Keep what a frozen model computes for each window on disk, so that training computes it once."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from .weights import fingerprint

_BOOKKEEPING = ("_name_or_path", "architectures", "dtype", "transformers_version")


class FeatureCache:
    """One file for each input of `model`. Processes and runs can share a folder, even with other models."""

    def __init__(self, folder: str | os.PathLike[str], model: PreTrainedModel) -> None:
        config = {key: value for key, value in model.config.to_dict().items() if key not in _BOOKKEEPING}
        self.folder = Path(folder) / _digest([fingerprint(model), json.dumps(config, sort_keys=True)])
        self.folder.mkdir(parents=True, exist_ok=True)

    def fetch(self, inputs: Sequence[object], compute: Callable[[list[int]], list[Tensor]]) -> list[Tensor]:
        """Return the features of each input. `compute` gets the positions of those that are not yet known."""
        paths = [self.folder / f"{_digest(item)}.npy" for item in inputs]
        found = [_read(path) for path in paths]
        missing = [position for position, features in enumerate(found) if features is None]
        computed = dict(zip(missing, compute(missing) if missing else (), strict=True))
        for position, features in computed.items():
            # Written under another name first, so that neither a kill nor another process meets half a file.
            unfinished = self.folder / f"{uuid.uuid4()}.npy"
            np.save(unfinished, features.cpu().numpy())
            unfinished.replace(paths[position])
        return [computed[position] if features is None else features for position, features in enumerate(found)]


def _read(path: Path) -> Tensor | None:
    try:
        return torch.from_numpy(np.load(path))
    except FileNotFoundError, EOFError, ValueError:  # a power cut can leave a file short
        return None


def _digest(item: object) -> str:
    return hashlib.sha256(repr(item).encode()).hexdigest()[:32]
