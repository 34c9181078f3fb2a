"""Share work among the processes that torchrun or Accelerate launched. Only the main one reads and writes."""

import atexit
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import batched
from typing import Any

import torch
from accelerate import PartialState
from torch import distributed

from .errors import GanceError, UsageError
from .precision import may_use_accelerator

_PATIENCE = timedelta(days=7)  # the others wait while the main process checks a corpus, or a pipe is idle
_SET_BY_LAUNCHERS = ("LOCAL_RANK", "ACCELERATE_USE_CPU")
_STOP = "stop"


class Processes:
    """All of them construct this. Then the main one calls `map` once, and each other one `serve`."""

    def __init__(self) -> None:
        self.count, self.is_main = 1, True
        self.device: str | None = None  # this process's own GPU; `None` leaves the choice to the pipeline
        # A cluster's shell can have WORLD_SIZE set without any launcher, and then no other process would come.
        if any(name in os.environ for name in _SET_BY_LAUNCHERS):
            # They exchange only Python objects, for which the CPU's backend serves on GPUs too.
            state = PartialState(cpu=True, timeout=_PATIENCE)
            atexit.register(state.destroy_process_group)
            self.count, self.is_main = state.num_processes, state.is_main_process
            self.device = "cpu"
            if may_use_accelerator() and (accelerator := torch.accelerator.current_accelerator()):
                self.device = f"{accelerator.type}:{state.local_process_index % torch.accelerator.device_count()}"

    def check_same(self, what: str, value: Any) -> None:
        """Raise unless every process has this `value`. All of them call this."""
        values = [value] * self.count
        if self.count > 1:
            _exchange(distributed.all_gather_object, values, value)
        if any(other != value for other in values):
            raise UsageError(f"these {self.count} processes share one run, and so need the same {what}")

    def map[ItemT, ResultT](self, work: Callable[[ItemT], ResultT], items: Iterable[ItemT]) -> Iterator[ResultT]:
        """Yield the result of each item, in order. In each round, every process takes one item."""
        if self.count == 1:
            yield from map(work, items)
            return
        for taken in batched(items, self.count, strict=False):
            results: list[Any] = [None] * self.count
            self._share([*taken, *results[len(taken) :]])
            _exchange(distributed.gather_object, work(taken[0]), results)
            yield from results[: len(taken)]
        self._share([_STOP] * self.count)

    def serve(self, work: Callable[[Any], Any]) -> None:
        while (item := self._share(None)) != _STOP:
            _exchange(distributed.gather_object, None if item is None else work(item))

    def _share(self, items: list[Any] | None) -> Any:
        own: list[Any] = [None]
        _exchange(distributed.scatter_object_list, own, items, 0)
        return own[0]


def _exchange(collective: Callable[..., None], *arguments: Any) -> None:
    try:
        collective(*arguments)
    except RuntimeError as error:
        raise GanceError("another process of this run has stopped; see its message") from error
