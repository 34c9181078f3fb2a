"""The files of a run. Each is written under a scratch name and then renamed, so that a kill spoils none."""

import json
import re
from pathlib import Path

from accelerate import Accelerator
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


class RunFolder(StagedOutput):
    """A checkpoint in the making: `best-N` is the best model so far, and `state-N` resumes after update N."""

    def check(self) -> None:
        if self.path.exists() and not (
            self.path.is_dir() and (_is_checkpoint(self.path) or not any(self.path.iterdir()))
        ):
            raise UsageError(f"{self.path} exists and is not a gance-hf checkpoint; choose another output")
        super().check()

    def latest(self, kind: str) -> Path | None:
        return max(self.work.glob(f"{kind}-*"), key=lambda path: int(path.name.split("-")[1]), default=None)

    def best(self, update: int) -> Path:
        return self.work / f"best-{update}"

    def save_best(self, model: GanceForJointExtraction, processor: GanceProcessor, update: int) -> None:
        if self.best(update).exists():  # from a run that was killed before it saved its state
            self.discard(self.best(update))
        self._save_model(model, processor, self.best(update))

    def save_state(self, accelerator: Accelerator, update: int, best_update: int) -> None:
        """Save what resuming needs, and only then drop what that makes obsolete. Every process calls this."""
        if accelerator.is_main_process:
            self.empty_scratch()
        accelerator.wait_for_everyone()
        # On a GPU an LSTM's weights share one buffer, and Accelerate's safetensors path would keep only the first.
        accelerator.save_state(self.scratch, safe_serialization=False)
        accelerator.wait_for_everyone()
        if accelerator.is_main_process:
            state = self.scratch.rename(self.work / f"state-{update}")
            for entry in [*self.work.glob("state-*"), *self.work.glob("best-*")]:
                if entry not in (state, self.best(best_update)):
                    self.discard(entry)

    def finish(self, model: GanceForJointExtraction, processor: GanceProcessor) -> None:
        """Put the model in the output's place. Files that the user added to an earlier checkpoint stay."""
        result, replaced = self.work / "result", self.work / "replaced"
        if not result.exists():
            self._save_model(model, processor, result)
        if self.path.exists():
            if replaced.exists():
                self.discard(replaced)
            self.path.rename(replaced)
        for entry in list(replaced.iterdir()) if replaced.exists() else ():
            if not (result / entry.name).exists() and not _STALE.fullmatch(entry.name):
                entry.rename(result / entry.name)
        result.rename(self.path)
        self.discard_work()

    def _save_model(self, model: GanceForJointExtraction, processor: GanceProcessor, target: Path) -> None:
        # transformers' own bar for the save would break up the training bar.
        hook = set_tqdm_hook(lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True}))
        try:
            save_checkpoint(model, processor, self.empty_scratch(), self.path.name)
        finally:
            set_tqdm_hook(hook)
        self.scratch.rename(target)


def _is_checkpoint(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / "config.json").read_bytes())["model_type"] == GanceConfig.model_type)
    except (OSError, ValueError, KeyError, TypeError):
        return False
