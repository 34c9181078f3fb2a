"""Set up Accelerate for one run."""

import atexit
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, PartialState
from accelerate.state import AcceleratorState
from accelerate.tracking import get_available_trackers

from ..errors import UsageError
from ..precision import TRAINING_PRECISIONS, check_precision, may_use_accelerator, resolve_precision

_FIRST_GPU_WITH_FAST_FP16 = (7, 0)


@contextmanager
def training_accelerator(precision: str, report_to: Sequence[Any], log_folder: str) -> Iterator[Accelerator]:
    trackers = [report_to] if isinstance(report_to, str) else list(report_to)
    installed = [str(tracker) for tracker in get_available_trackers()]
    if missing := [name for name in trackers if isinstance(name, str) and name not in installed]:
        raise UsageError(f"the trackers {missing} are not installed (installed: {', '.join(installed) or 'none'})")

    # Without cpu=True, Accelerate would run each of several CPU processes as if it were alone.
    cpu = not may_use_accelerator()
    state = PartialState(cpu=cpu)
    atexit.register(state.destroy_process_group)
    # Accelerate keeps the precision of a process's first run for all later ones. `Trainer` resets it in the same way.
    AcceleratorState._reset_state()
    accelerator = Accelerator(
        cpu=cpu,
        mixed_precision=_mixed_precision(precision, state.device),
        log_with=trackers or None,
        project_dir=log_folder,
        # A batch without entities does not reach the pair scorer.
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True)],
    )
    try:
        yield accelerator
    finally:
        for tracker in accelerator.trackers:
            tracker.finish()
        accelerator.free_memory()
        AcceleratorState._reset_state()


def _mixed_precision(precision: str, device: torch.device) -> str:
    check_precision(precision, TRAINING_PRECISIONS)
    if resolve_precision(precision, device) == "bf16":
        return "bf16"
    has_fp16 = device.type == "cuda" and torch.cuda.get_device_capability(device) >= _FIRST_GPU_WITH_FAST_FP16
    return "fp16" if precision == "auto" and has_fp16 else "no"
