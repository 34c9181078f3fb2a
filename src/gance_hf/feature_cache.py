"""Keep what a frozen model computes for each window on disk, so that training computes it once."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .weights import fingerprint


class FeatureCache:
    """One file for each input of `model`. Processes and runs can share a folder, even with other models."""

    def __init__(self, folder: str | os.PathLike[str], model: nn.Module) -> None:
        self.folder = Path(folder) / fingerprint(model)
        self.folder.mkdir(parents=True, exist_ok=True)

    def fetch(self, inputs: Sequence[object], compute: Callable[[list[int]], list[Tensor]]) -> list[Tensor]:
        """Return the features of each input. `compute` gets the positions of those that are not yet known."""
        paths = [self.folder / f"{hashlib.sha256(repr(item).encode()).hexdigest()[:32]}.npy" for item in inputs]
        if missing := [position for position, path in enumerate(paths) if not path.exists()]:
            for position, features in zip(missing, compute(missing), strict=True):
                # Written under another name first, so that neither a kill nor another process meets half a file.
                with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
                    np.save(file, features.cpu().numpy())
                Path(file.name).replace(paths[position])
        return [torch.from_numpy(np.load(path)) for path in paths]
