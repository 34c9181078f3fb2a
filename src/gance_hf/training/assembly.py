"""Put together a new model and its processor from a preset, the user's settings and the data's words."""

import logging
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError

from ..configuration_gance import GanceConfig
from ..data.segmentation import Segmentation
from ..data.vocabulary import frequent_words, read_word_vectors
from ..decoders import DECODERS
from ..encoders import ENCODERS
from ..errors import UsageError
from ..loading import loading
from ..modeling_gance import GanceForJointExtraction, check_parts
from ..processing_gance import GanceProcessor
from .arguments import GanceTrainingArguments
from .backbone_choice import choose_encoder, evident_language
from .presets import PRESETS

logger = logging.getLogger(__name__)

_COMMON_SETTINGS = ("encoder_type", "decoder_type", "hidden_size", "dropout", "fan_in_init")
_SETTABLE = {
    *_COMMON_SETTINGS,
    *(name for parts in (ENCODERS, DECODERS) for part in parts.values() for name in part.settings),
}


def assemble(
    arguments: GanceTrainingArguments, labels: dict[str, Any], segmentations: list[Segmentation], language: str
) -> tuple[GanceForJointExtraction, GanceProcessor]:
    name = arguments.preset or "default"
    preset = PRESETS[name]
    settings = {"preset": name, **preset.config, **arguments.model_settings}
    encoder_type = _checked(settings, arguments).encoder_type

    vocabulary = vectors = None
    if encoder_type == "bilstm":
        words = chain.from_iterable(segmentation.bare_words() for segmentation in segmentations)
        if arguments.word_vectors:
            vocabulary, vectors = read_word_vectors(Path(arguments.word_vectors), words)
            settings |= {"word_size": vectors.shape[1], "freeze_word_vectors": True}
        else:
            vocabulary = frequent_words(words)
        settings["vocabulary_size"] = len(vocabulary) + 1

    with loading("the backbone or a tagger" if encoder_type == "tagged" else "the backbone"):
        encoder = arguments.encoder or choose_encoder(segmentations, language, preset.encoders)
        taggers = arguments.taggers
        if taggers is None and encoder_type == "tagged":
            is_foreign = not arguments.encoder and encoder == preset.encoders["*"]
            taggers = [] if is_foreign else preset.taggers.get(evident_language(segmentations, language), [])
            logger.info("Taggers: %s. Choose others with --tagger.", ", ".join(taggers) or "none")
        processor = GanceProcessor.from_encoder_pretrained(
            encoder, language=language, vocabulary=vocabulary, taggers=taggers or ()
        )
        settings["tag_counts"] = [tagger.tag_count for tagger in processor.taggers]
        settings["case_embedding"] = encoder_type == "transformer" and processor.subwords.ignores_case
        model = GanceForJointExtraction.from_encoder_pretrained(encoder, **settings, **labels)
    if vectors is not None:
        # Words without a vector get zeros.
        table = torch.nn.functional.pad(torch.from_numpy(vectors), (0, 0, 1, 0))
        model.get_input_embeddings().load_state_dict({"weight": table})
    return model, processor


def _checked(settings: dict[str, Any], arguments: GanceTrainingArguments) -> GanceConfig:
    """Refuse what the model's parts would not read, before anything is downloaded."""
    try:
        config = GanceConfig(**{key: value for key, value in settings.items() if key in _SETTABLE})
    except StrictDataclassError as error:
        raise UsageError(" ".join(str(error).split())) from None
    check_parts(config)
    known = [*_COMMON_SETTINGS, *ENCODERS[config.encoder_type].settings, *DECODERS[config.decoder_type].settings]
    if unknown := sorted(arguments.model_settings.keys() - set(known)):
        raise UsageError(f"this model has no settings {unknown}; it has {', '.join(known)}")
    if arguments.word_vectors and config.encoder_type != "bilstm":
        raise UsageError("only the gance preset's encoder reads word vectors")
    if arguments.word_vectors and "word_size" in arguments.model_settings:
        raise UsageError("word vectors from a file have their own width; leave out word_size")
    if arguments.taggers and config.encoder_type != "tagged":
        raise UsageError("only the cascade preset's encoder reads tags")
    for name, value in arguments.model_settings.items():
        if name == "dropout" and not 0 <= value < 1:
            raise UsageError(f"dropout must be at least 0 and under 1, not {value}")
        if name != "dropout" and type(value) in (int, float) and not value > 0:
            raise UsageError(f"{name} must be more than 0, not {value}")
    if config.hidden_size % 8:
        raise UsageError(f"hidden_size must be a multiple of 8, not {config.hidden_size}")
    return config
