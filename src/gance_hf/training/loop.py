"""The one training loop."""

import logging
import math
import random
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from tqdm.auto import tqdm

from ..data.record import Record
from ..errors import TrainingError
from ..evaluation.scores import TASKS
from ..evaluation.threshold import THRESHOLDS, choose_threshold
from ..extraction import Extractor
from ..layers.kernels import attention_for_any_length
from ..modeling_gance import GanceForJointExtraction
from ..processing_gance import GanceProcessor
from ..subwords import Example
from .arguments import GanceTrainingArguments
from .batching import Batch, BatchPlan
from .optimization import EmbeddingAdversary, WeightAverage, build_optimizer, default_encoder_rate, set_rates
from .presets import PRESETS
from .progress import Progress
from .run_folder import RunFolder

logger = logging.getLogger(__name__)

_EVALUATIONS = 12
_SECONDS_BETWEEN_SAVES = 600
_MAX_GRADIENT_NORM = 1.0


class TrainingLoop:
    """Trains a model, scores its averaged weights on the development data, and keeps the best of them in `folder`."""

    def __init__(
        self,
        model: GanceForJointExtraction,
        processor: GanceProcessor,
        examples: list[Example],
        development: list[Record],
        arguments: GanceTrainingArguments,
        accelerator: Accelerator,
        folder: RunFolder,
    ) -> None:
        self.processor = processor
        self.examples = examples
        self.development = development
        self.arguments = arguments
        self.accelerator = accelerator
        self.folder = folder
        self.progress = Progress()
        self.plan = BatchPlan(
            [len(example["input_ids"]) for example in examples],
            arguments.batch_tokens,
            arguments.gradient_accumulation_steps * accelerator.num_processes,
            arguments.epochs,
            arguments.seed,
            PRESETS[model.config.preset].epochs,
        )
        assert arguments.head_learning_rate is not None and arguments.adversarial_norm is not None
        backbone = model.encoder.backbone
        usual_rate = 0.0 if backbone is None else default_encoder_rate(backbone.config.hidden_size)
        self.encoder_rate = usual_rate if arguments.encoder_learning_rate is None else arguments.encoder_learning_rate

        model.to(accelerator.device).train()
        for part in model.encoder.fixed_parts():
            part.requires_grad_(False)
        self.decoder = model.decoder
        self.adversary = EmbeddingAdversary(model.get_input_embeddings(), arguments.adversarial_norm)
        model.config.calibration = {}  # that of a checkpoint belongs to its old weights
        self.average = WeightAverage(model)
        if accelerator.device.type == "cpu" and accelerator.mixed_precision == "bf16" and not model.encoder.needs_fp32:
            backbone.set_attn_implementation("eager")  # sdpa's bf16 backward pass is far slower on CPUs
        # Gradients keep their memory, since on a CPU faulting it in anew costs as much as the arithmetic.
        for _, weights in self.average.pairs:
            weights.grad = torch.zeros_like(weights)
        optimizer = build_optimizer(model, self.encoder_rate, arguments.head_learning_rate, arguments.weight_decay)
        self.model, self.optimizer = accelerator.prepare(model, optimizer)
        parts = {
            "progress": self.progress,
            "weights": self.average,
            "optimizer": optimizer,
            "scaler": accelerator.scaler,
        }
        self.resumed_parts: dict[str, Any] = {name: part for name, part in parts.items() if part is not None}

    def check_room(self) -> None:
        # For each trained weight, a state has the weight, its average and AdamW's two moments.
        trained = sum(weights.nbytes for _, weights in self.average.pairs)
        self.folder.check_room(sum(weights.nbytes for weights in self.model.parameters()), 4 * trained)

    def cache_features(self, folder: Path) -> None:
        """Let the frozen backbone and the taggers compute each window once, in training and in evaluation."""
        self.processor.cache_tags(folder)
        for model in (self.accelerator.unwrap_model(self.model), self.average.model):
            model.encoder.cache_features(folder)

    def run(self, summary: dict[str, Any]) -> Progress:
        """Train to the end, from the last saved state if there is one. `summary` goes into the saved config."""
        progress, total = self.progress, self.plan.total_updates
        if self._resume():
            logger.info("Resuming after update %d of %d.", progress.update, total)
        count = min(_EVALUATIONS, self.plan.epochs)
        evaluations = {math.ceil(total * number / count) for number in range(1, count + 1)}
        saved_at = time.monotonic()
        hidden = not self.accelerator.is_main_process
        with tqdm(
            desc="Training", initial=progress.update, total=total, disable=hidden, smoothing=0, mininterval=1
        ) as bar:
            for batches in self.plan.updates(progress.update):
                loss = self._update(batches)
                progress.update += 1
                bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
                bar.update()
                logged = {"loss": loss, **self.decoder.statistics()}
                self.accelerator.log({f"train/{key}": value for key, value in logged.items()}, step=progress.update)
                if progress.update in evaluations:
                    bar.clear()
                    self._evaluate(summary)
                overdue = self._mean(time.monotonic() - saved_at) > _SECONDS_BETWEEN_SAVES
                if progress.update < total and (progress.update in evaluations or overdue):
                    self._save_state()
                    saved_at = time.monotonic()
        return progress

    def _resume(self) -> bool:
        if (state := self.folder.load_state()) is None:
            return False
        with self.folder.reading_work():
            for name, part in self.resumed_parts.items():
                part.load_state_dict(state[name])
        return True

    def _save_state(self) -> None:
        """Every process has the same state, since each update seeds its own randomness."""
        if self.accelerator.is_main_process:
            state = {name: part.state_dict() for name, part in self.resumed_parts.items()}
            self.folder.save_state(state, self.progress.update, self.progress.best_update)

    @attention_for_any_length()
    def _update(self, batches: list[Batch]) -> float:
        accelerator, update = self.accelerator, self.progress.update
        # Seeding each update makes dropout repeat after a resume.
        torch.manual_seed(random.Random(f"{self.arguments.seed}/{update}/{accelerator.process_index}").getrandbits(63))
        own = batches[accelerator.process_index :: accelerator.num_processes]
        contexts: list[Callable[[], AbstractContextManager[None]]] = [nullcontext]
        if self.adversary.norm:
            contexts = [self.adversary.watching, self.adversary.pushing]
        passes = [(batch, context) for batch in own for context in contexts]

        total = torch.zeros((), device=accelerator.device)
        for number, (batch, context) in enumerate(passes, 1):
            inputs = self.processor.collate([self.examples[index] for index in batch])
            inputs = {key: value.to(accelerator.device) for key, value in inputs.items()}
            with context(), nullcontext() if number == len(passes) else accelerator.no_sync(self.model):
                loss = self.model(**inputs).loss / len(passes)
                accelerator.backward(loss)
            total += loss.detach()
        mean_loss = self._mean(total.item())
        norm = accelerator.clip_grad_norm_(self.model.parameters(), _MAX_GRADIENT_NORM)
        # Under fp16 an overflowing gradient is routine: the scaler skips that update.
        if not math.isfinite(mean_loss) or (accelerator.scaler is None and not norm.isfinite()):
            raise TrainingError(self._why_diverged())

        set_rates(self.optimizer, update, self.plan.total_updates)
        self.optimizer.step()
        self.optimizer.zero_grad(set_to_none=False)
        self.average.update(update)
        return mean_loss

    def _evaluate(self, summary: dict[str, Any]) -> None:
        accelerator, progress, model = self.accelerator, self.progress, self.average.model
        shares = [self.development[rank :: accelerator.num_processes] for rank in range(accelerator.num_processes)]
        found = Extractor(model, self.processor).extract(shares[accelerator.process_index], THRESHOLDS[0])
        gold = [record for share in shares for record in share]
        threshold, scores = choose_threshold(gather_object(list(found)), gold, model.config.symmetric_types)

        f1 = {task: scores[task]["micro"]["f1"] for task in TASKS}
        accelerator.log({f"dev/{task}_f1": value for task, value in f1.items()}, step=progress.update)
        is_best = progress.record(scores, learns_relations=bool(model.config.relation_types))
        if not accelerator.is_main_process:
            return
        logger.info(
            "Epoch %.3g of %d: dev F1 %.1f for entities, %.1f for strict relations%s",
            round(self.plan.epochs * progress.update / self.plan.total_updates, 1),
            self.plan.epochs,
            100 * f1["entities"],
            100 * f1["relations_strict"],
            " (kept)" if is_best else "",
        )
        if is_best:
            model.config.threshold = threshold
            model.config.training_summary = summary | {"scores": scores, "weights": model.fingerprint()}
            self.folder.save_best(model, self.processor, progress.update)

    def _mean(self, value: float) -> float:
        """Average over the processes, so that all of them take the same branch."""
        return float(self.accelerator.reduce(torch.tensor(value, device=self.accelerator.device), "mean"))

    def _why_diverged(self) -> str:
        message = f"the loss or its gradient became NaN or infinite at update {self.progress.update + 1}. "
        if self.progress.update == 0:
            message += "No weight had changed yet, so the backbone is damaged or overflows; try --precision fp32"
        else:
            message += (
                f"The usual cause is too high a learning rate (here {self.encoder_rate:.2g} for the backbone and "
                f"{self.arguments.head_learning_rate:.2g} for the heads); lower them, or try --precision fp32"
            )
        if self.progress.best_update:
            message += f". The best model before that is in {self.folder.best(self.progress.best_update)}"
        return message
