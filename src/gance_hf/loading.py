"""Load models by name, with failures that name their cause."""

import os
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from transformers import AutoConfig, PreTrainedConfig

from .configuration_gance import GanceConfig
from .errors import GanceError, UsageError
from .modeling_gance import GanceForJointExtraction
from .processing_gance import GanceProcessor
from .remote_code import NO_FOREIGN_CODE

_REPOSITORY = re.compile(r"\w[\w.-]*/[\w.-]+")
_LONGEST_CAUSE = 400
# transformers advises arguments for these that the commands do not have, and should not.
_REPHRASED = {
    "trust_remote_code": "it comes with code of its own, which gance-hf does not run",
    "weights_only": "its weights file holds something besides tensors: it is cut, was never fetched, or could run code",
    "ignore_mismatched_sizes": "its weights do not have the shapes that its config.json describes",
}


@contextmanager
def loading(what: str, remedy: str = "") -> Iterator[None]:
    """Turn the errors by which the libraries report a missing or broken model, of any class, into a `UsageError`."""
    try:
        yield
    except GanceError:
        raise
    except Exception as error:
        cause = next((text for mark, text in _REPHRASED.items() if mark in str(error)), None)
        cause = cause or textwrap.shorten(str(error), _LONGEST_CAUSE, placeholder=" ...")
        raise UsageError(f"cannot load {what}: {cause.rstrip('.')}. {remedy}".rstrip()) from error


def load_checkpoint(name: str | os.PathLike[str]) -> tuple[GanceForJointExtraction, GanceProcessor]:
    if Path(name).is_dir():
        remedy = "If a file in it is cut or foreign, copy the checkpoint anew."
    elif _REPOSITORY.fullmatch(os.fspath(name)):
        remedy = "There is no folder of that name either."
    else:
        raise UsageError(f"cannot load the model {name}: no such folder, and a Hub repository is named as user/model")
    with loading(f"the model {name}", remedy):
        check_is_checkpoint(AutoConfig.from_pretrained(name, **NO_FOREIGN_CODE), name)
        model, report = GanceForJointExtraction.from_pretrained(name, output_loading_info=True)
        processor = GanceProcessor.from_pretrained(name)
        if unused := sorted(report["unexpected_keys"]):
            raise ValueError(f"its config.json has no place for {len(unused)} weights, such as {unused[0]}")
    return model, processor


def check_is_checkpoint(config: PreTrainedConfig, name: str | os.PathLike[str]) -> None:
    if not isinstance(config, GanceConfig):
        raise UsageError(f"{name} is not a gance-hf checkpoint; train one on it with `gance train --encoder`")
