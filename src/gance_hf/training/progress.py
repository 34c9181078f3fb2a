"""Where a run stands, and which of its models is the best."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..evaluation.scores import MAIN_TASKS, Scores


@dataclass
class Progress:
    """Where a run stands. Until a model is usable, `best_update` is 0 and `scores` are the latest."""

    update: int = 0
    best_update: int = 0
    scores: Scores = field(default_factory=dict)

    def record(self, scores: Scores, learns_relations: bool) -> bool:
        """Note the present model's scores, and return whether it is the best so far."""
        needs_relations = learns_relations and scores["relations_strict"]["micro"]["gold"]
        usable = scores["relations_strict" if needs_relations else "entities"]["micro"]["f1"] > 0
        is_best = bool(usable) and (not self.best_update or _merit(scores) >= _merit(self.scores))
        if is_best or not self.best_update:
            self.scores = scores
        if is_best:
            self.best_update = self.update
        return is_best

    def state_dict(self) -> dict[str, Any]:
        return asdict(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


def _merit(scores: Scores) -> float:
    return float(sum(scores[task]["micro"]["f1"] for task in MAIN_TASKS))
