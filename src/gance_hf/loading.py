"""Load models by name, with failures that name their cause."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from safetensors import SafetensorError
from transformers import AutoConfig

from .configuration_gance import GanceConfig
from .errors import GanceError, UsageError
from .modeling_gance import GanceForJointExtraction
from .processing_gance import GanceProcessor


@contextmanager
def loading(what: str) -> Iterator[None]:
    """Turn the errors by which transformers reports a missing or broken model into a `UsageError`."""
    try:
        yield
    except GanceError:
        raise
    except (OSError, ValueError, SafetensorError) as error:
        raise UsageError(f"cannot load {what}: {error}") from error


def load_checkpoint(name: str | os.PathLike[str]) -> tuple[GanceForJointExtraction, GanceProcessor]:
    with loading(f"the model {name}"):
        if not isinstance(AutoConfig.from_pretrained(name, trust_remote_code=False), GanceConfig):
            raise UsageError(f"{name} is not a gance-hf checkpoint; train one on it with `gance train --encoder`")
        return GanceForJointExtraction.from_pretrained(name), GanceProcessor.from_pretrained(name)
