"""Batches by token budget, the same for a given seed however often a run is stopped."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import islice

_MAX_EPOCHS = 100
_FULL_EPOCH = 50
_LENGTH_JITTER = 0.1

type Batch = list[int]


class BatchPlan:
    """The updates of a whole run, each made of `batches_per_update` batches of example indices.

    Unless `epochs` are given there are `usual_epochs`, and more if an epoch has under 50 updates.
    """

    def __init__(
        self,
        lengths: Sequence[int],
        budget: int,
        batches_per_update: int,
        epochs: int | None,
        seed: int,
        usual_epochs: int,
    ) -> None:
        self.lengths = lengths
        self.budget = budget
        self.batches_per_update = batches_per_update
        self.seed = seed
        raised = math.ceil(usual_epochs * _FULL_EPOCH / len(self.epoch(0)))
        self.epochs = epochs or max(usual_epochs, min(_MAX_EPOCHS, raised))
        self.total_updates = sum(len(self.epoch(number)) for number in range(self.epochs))

    def updates(self, start: int = 0) -> Iterator[list[Batch]]:
        return islice((update for number in range(self.epochs) for update in self.epoch(number)), start, None)

    def epoch(self, number: int) -> list[list[Batch]]:
        """Batch examples of like length, with jitter so that batch mates change between epochs."""
        rng = random.Random(f"{self.seed}/{number}")
        keys = [length * rng.uniform(1 - _LENGTH_JITTER, 1 + _LENGTH_JITTER) for length in self.lengths]
        batches: list[Batch] = []
        longest = 0
        for index in sorted(range(len(keys)), key=keys.__getitem__):
            longest = max(longest, self.lengths[index])
            if not batches or longest * (len(batches[-1]) + 1) > self.budget:
                batches.append([])
                longest = self.lengths[index]
            batches[-1].append(index)
        rng.shuffle(batches)
        size = self.batches_per_update
        # The last update is filled from the first batches, since every process must take the same number of steps.
        return [
            [batches[index % len(batches)] for index in range(start, start + size)]
            for start in range(0, len(batches), size)
        ]
