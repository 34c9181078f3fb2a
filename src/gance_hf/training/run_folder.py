"""The files of a run. Each is written under a scratch name and then renamed, so that a kill spoils none."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers.utils.logging import set_tqdm_hook

from ..configuration_gance import GanceConfig
from ..errors import UsageError
from ..hub import save_checkpoint
from ..modeling_gance import GanceForJointExtraction
from ..processing_gance import GanceProcessor
from ..staging import StagedOutput

# Files that would be loaded along with the new checkpoint's, if the replaced one left them behind.
_STALE = re.compile(
    r"model(-\d+-of-\d+)?\.safetensors(\.index\.json)?|tokenizer\.(json|model)|vocab\.(txt|json)|merges\.txt"
    r"|(special_tokens_map|added_tokens)\.json|chat_template\.jinja|tagger_\d+"
)
_STATE, _RESULT, _REPLACED = "state.pt", "result", "replaced"


class RunFolder(StagedOutput):
    """A checkpoint in the making: `best-N` is the best model so far, and `state-N` resumes after update N."""

    def check(self) -> None:
        if self.path.exists() and not (
            self.path.is_dir() and (_is_checkpoint(self.path) or not any(self.path.iterdir()))
        ):
            raise UsageError(f"{self.path} exists and is not a gance-hf checkpoint; choose another output")
        super().check()

    def best(self, update: int) -> Path:
        return self.work / f"best-{update}"

    def save_best(self, model: GanceForJointExtraction, processor: GanceProcessor, update: int) -> None:
        if self.best(update).exists():  # from a run that was killed before it saved its state
            self.discard(self.best(update))
        self._save_model(model, processor, self.best(update))

    def check_room(self, model_bytes: int, state_bytes: int) -> None:
        """At the fullest, a new state and a new best model lie beside the last ones."""
        held = sum(file.stat().st_size for kind in ("state", "best") for file in self.work.glob(f"{kind}-*/*"))
        needed, free = 2 * (model_bytes + state_bytes) - held, shutil.disk_usage(self.work).free
        if free < needed:
            raise UsageError(
                f"training needs {needed / 1e9:.1f} GB beside {self.path}, and {free / 1e9:.1f} GB are free; "
                "make room, or choose another output"
            )

    def save_state(self, state: dict[str, Any], update: int, best_update: int) -> None:
        """Save what resuming needs, and only then drop what that makes obsolete."""
        with self._saving():
            torch.save(state, self.empty_scratch() / _STATE)
        saved = self.scratch.rename(self.work / f"state-{update}")
        for entry in [*self.work.glob("state-*"), *self.work.glob("best-*")]:
            if entry not in (saved, self.best(best_update)):
                self.discard(entry)

    def load_state(self) -> dict[str, Any] | None:
        """Return the last saved state. Only tensors and plain values are read, so a planted file runs no code."""
        latest = max(self.work.glob("state-*"), key=lambda path: int(path.name.split("-")[1]), default=None)
        with self.reading_work():
            return None if latest is None else torch.load(latest / _STATE, "cpu", weights_only=True)

    def finish(self, model: GanceForJointExtraction, processor: GanceProcessor) -> None:
        """Put the model in the output's place. Files that the user added to an earlier checkpoint stay."""
        if not (self.work / _RESULT).exists():
            self._save_model(model, processor, self.work / _RESULT)
        if self.path.exists():
            if (self.work / _REPLACED).exists():
                self.discard(self.work / _REPLACED)
            self.path.rename(self.work / _REPLACED)
        self._move_result_in()
        self.discard_work()

    def discard_work(self) -> None:
        if (self.work / _REPLACED).exists() and (self.work / _RESULT).exists() and not self.path.exists():
            self._move_result_in()  # a kill came in the midst of `finish`, and the user's own files lie in the work
        super().discard_work()

    def _move_result_in(self) -> None:
        result, replaced = self.work / _RESULT, self.work / _REPLACED
        if replaced.exists():
            shutil.copymode(replaced, result)
            for entry in list(replaced.iterdir()):
                if not (result / entry.name).exists() and not _STALE.fullmatch(entry.name):
                    entry.rename(result / entry.name)
        result.rename(self.path)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """torch, safetensors and tokenizers each report a full disk with an error of their own."""
        try:
            yield
        except Exception as error:
            raise self.write_failure(str(error).partition("\n")[0]) from error

    def _save_model(self, model: GanceForJointExtraction, processor: GanceProcessor, target: Path) -> None:
        # transformers' own bar for the save would break up the training bar.
        hook = set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
        try:
            with self._saving():
                save_checkpoint(model, processor, self.empty_scratch(), self.path.name)
        finally:
            set_tqdm_hook(hook)
        self.scratch.rename(target)


def _is_checkpoint(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / "config.json").read_bytes())["model_type"] == GanceConfig.model_type)
    except OSError, ValueError, KeyError, TypeError:
        return False
