"""Where a run stands, and which of its models is the best."""

from dataclasses import asdict, dataclass, field
from statistics import fmean
from typing import Any

from ..evaluation.scores import MAIN_TASKS, Scores
from ..evaluation.threshold import chance_margin


@dataclass
class Progress:
    """Where a run stands. Until a model is usable, `best_update` is 0 and `scores` are the latest."""

    update: int = 0
    best_update: int = 0
    scores: Scores = field(default_factory=dict)
    highest_merit: float = 0.0

    def record(self, scores: Scores, learns_relations: bool) -> bool:
        """Note the present model's scores, and return whether it is the best so far. The later wins a close call."""
        needs_relations = learns_relations and scores["relations_strict"]["micro"]["gold"]
        main = scores["relations_strict" if needs_relations else "entities"]["micro"]
        merit = fmean(scores[task]["micro"]["f1"] for task in MAIN_TASKS)
        is_best = main["f1"] > 0 and merit >= self.highest_merit - chance_margin(main["gold"])
        if is_best or not self.best_update:
            self.scores = scores
        if is_best:
            self.best_update, self.highest_merit = self.update, max(merit, self.highest_merit)
        return is_best

    def state_dict(self) -> dict[str, Any]:
        return asdict(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
