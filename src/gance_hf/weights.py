"""Chores on a model's weights."""

import hashlib
import shutil
from pathlib import Path

import torch
from torch import nn


def fingerprint(module: nn.Module) -> str:
    """Return a short digest of a sample of every weight, which any training changes."""
    digest = hashlib.sha256()
    for weights in module.parameters():
        digest.update(weights.detach().flatten()[:: 1 + weights.numel() // 256].float().cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def version(module: nn.Module) -> list[object]:
    """Return what differs once weights are moved, loaded or trained. It is quicker than a fingerprint."""
    # Fused optimisers, such as the Trainer's, do not count their writes, so each matrix also shows one of its values.
    parameters = list(module.parameters())
    corners = torch.stack([weights.data[0, 0] for weights in parameters if weights.ndim == 2])
    return [corners.tolist(), *((weights.data_ptr(), weights._version) for weights in parameters)]


def make_weights_readable(folder: Path) -> None:
    """Give weights their config's permissions. safetensors ignores the umask, and lets only the owner read."""
    for weights in folder.glob("model*.safetensors"):
        shutil.copymode(folder / "config.json", weights)
