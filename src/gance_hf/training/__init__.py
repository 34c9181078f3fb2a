"""Training: from annotated records to a checkpoint."""

from .arguments import GanceTrainingArguments
from .calibrating import calibrate
from .distillation import distill
from .preparation import build_model
from .run import TrainingResult, train

__all__ = ["GanceTrainingArguments", "TrainingResult", "build_model", "calibrate", "distill", "train"]
