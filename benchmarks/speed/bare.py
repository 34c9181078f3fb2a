"""The yardstick: transformers' full backbone, on batches that are tokenised and sorted beforehand."""

import copy
import time

import torch
from transformers import AutoModel

from gance_hf.layers.indexing import padded_tokens
from gance_hf.precision import resolve_precision

BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}


def seconds(work):
    start = time.perf_counter()
    work()
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter() - start


class Bare:
    """The backbone of a pipeline's model, with its trained weights: in bf16 if the hardware has it, else in fp32."""

    def __init__(self, extract):
        self.processor, self.device = extract.processor, extract.model.device
        self.precision = resolve_precision("auto", self.device)
        self.model = AutoModel.from_config(copy.deepcopy(extract.model.config.encoder_config))
        self.model.load_state_dict(extract.model.encoder.backbone.state_dict(), strict=False)  # all but the pooler
        self.model.to(self.device)

    def batches(self, records, budget=None):
        documents = self.processor.documents(records)
        windows = sorted((e["input_ids"] for d in documents for e in self.processor.examples(d)), key=len, reverse=True)
        batches = []
        while windows:
            size = max(1, (budget or BATCH_TOKENS[self.device.type]) // len(windows[0]))
            batch, windows = padded_tokens(windows[:size], self.processor.tokenizer.pad_token_id), windows[size:]
            batches.append({key: value.to(self.device) for key, value in batch.items()})
        return batches

    def reader(self, calls, budget=None):
        """Return the work of reading each list of records in `calls`."""
        self.model.to(torch.bfloat16 if self.precision == "bf16" else torch.float32).eval()
        batches = [batch for records in calls for batch in self.batches(records, budget)]

        @torch.inference_mode()
        def read():
            for batch in batches:
                self.model(**batch)

        return read

    def updater(self):
        """Return the work of one forward pass, backward pass and AdamW step."""
        optimizer = torch.optim.AdamW(self.model.float().train().parameters(), lr=1e-5, fused=True)
        if self.precision == "bf16" and self.device.type == "cpu":
            self.model.set_attn_implementation("eager")  # the faster choice there

        def update(batch):
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bf16"):
                self.model(**batch).last_hidden_state.float()[..., 0].square().mean().backward()
            optimizer.step()
            optimizer.zero_grad(set_to_none=False)

        return update
