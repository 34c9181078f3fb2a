"""Training: from annotated records to a checkpoint."""

from .arguments import GanceTrainingArguments
from .run import TrainingResult, train

__all__ = ["GanceTrainingArguments", "TrainingResult", "train"]
