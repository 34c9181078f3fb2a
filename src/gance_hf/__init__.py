"""Joint entity and relation extraction. Importing this package registers its Auto classes and its pipeline."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .configuration_gance import GanceConfig
from .display import show
from .encoders.elmo import ElmoConfig, ElmoModel
from .errors import DataError, GanceError, TrainingError, UsageError
from .evaluation.scores import score
from .inspection import inspect_annotations
from .modeling_gance import GanceForJointExtraction, GanceOutput
from .pipeline import TASK, JointExtractionPipeline
from .processing_gance import GanceProcessor
from .training import GanceTrainingArguments, TrainingResult, build_model, calibrate, distill, train
from .writing import save_annotations

if TYPE_CHECKING:
    from .data.benchmarks import load_benchmark
    from .data.columns import RESULT_FEATURES
    from .data.dataset import load_annotations

__version__ = "0.1.0"

__all__ = [
    "RESULT_FEATURES",
    "DataError",
    "GanceConfig",
    "GanceError",
    "GanceForJointExtraction",
    "GanceOutput",
    "GanceProcessor",
    "GanceTrainingArguments",
    "JointExtractionPipeline",
    "TrainingError",
    "TrainingResult",
    "UsageError",
    "build_model",
    "calibrate",
    "distill",
    "inspect_annotations",
    "load_annotations",
    "load_benchmark",
    "save_annotations",
    "score",
    "show",
    "train",
]

AutoConfig.register(GanceConfig.model_type, GanceConfig, exist_ok=True)
AutoModel.register(GanceConfig, GanceForJointExtraction, exist_ok=True)
AutoConfig.register(ElmoConfig.model_type, ElmoConfig, exist_ok=True)
AutoModel.register(ElmoConfig, ElmoModel, exist_ok=True)
AutoProcessor.register(GanceConfig, GanceProcessor, exist_ok=True)
PIPELINE_REGISTRY.register_pipeline(TASK, pipeline_class=JointExtractionPipeline, pt_model=AutoModel, type="text")

# Only these need `datasets`, which is slow to import.
_ON_DEMAND = {
    "RESULT_FEATURES": ".data.columns",
    "load_annotations": ".data.dataset",
    "load_benchmark": ".data.benchmarks",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name], __name__), name)
