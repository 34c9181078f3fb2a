"""The model: one encoder and one decoder, chosen by the config."""

import copy
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput

from .configuration_gance import LABEL_FIELDS, GanceConfig
from .data.record import name_list
from .decoders import DECODERS
from .decoders.base import Gold, Prediction
from .decoders.calibrated import decode_calibrated
from .decoders.relabelling import copy_known_labels
from .encoders import ENCODERS
from .encoders.backbones import load_backbone
from .encoders.base import Windows
from .errors import UsageError
from .hub import push_checkpoint
from .layers.indexing import PADDING, padded, unpadded
from .layers.recurrent import UNITS
from .processing_gance import GanceProcessor
from .remote_code import MODEL_AUTO_MAP, NeverCopied, write_stub
from .weights import fingerprint, make_weights_readable

_EMBEDDING_SPREAD = 0.3


@dataclass
class GanceOutput(ModelOutput):
    """Each window's results. Unused places hold -100.

    Args:
        loss: The mean loss of a window, if labels were given.
        entities: First word, end word (exclusive) and type, of shape (batch, entities, 3).
        entity_scores: Of shape (batch, entities).
        relations: Head and tail, which index `entities`, and type, of shape (batch, relations, 3).
        relation_scores: Of shape (batch, relations).
    """

    loss: Tensor | None = None
    entities: Tensor | None = None
    entity_scores: Tensor | None = None
    relations: Tensor | None = None
    relation_scores: Tensor | None = None

    @classmethod
    def from_predictions(cls, found: list[Prediction], loss: Tensor | None, device: torch.device) -> Self:
        def tensors(windows: list[dict[Any, float]]) -> tuple[Tensor, Tensor]:
            scores = padded([list(window.values()) for window in windows], value=float(PADDING))
            return padded([list(window) for window in windows], 3).to(device), scores.to(device)

        entities, entity_scores = tensors([entities for entities, _ in found])
        relations, relation_scores = tensors([relations for _, relations in found])
        return cls(loss, entities, entity_scores, relations, relation_scores)

    def predictions(self) -> list[Prediction]:
        """Return each window's entities and relations, with their scores and without padding."""
        entities, relations = (
            [dict(zip(*row, strict=False)) for row in zip(unpadded(self[items]), self[scores].tolist(), strict=True)]
            for items, scores in (("entities", "entity_scores"), ("relations", "relation_scores"))
        )
        return list(zip(entities, relations, strict=True))


class GanceForJointExtraction(NeverCopied, PreTrainedModel):
    """Finds entities and the relations between them, in windows that a `GanceProcessor` has prepared."""

    config: GanceConfig
    base_model_prefix = "gance"
    supports_gradient_checkpointing = True
    _supports_sdpa = True

    def __init__(self, config: GanceConfig) -> None:
        config.check_labels()
        check_parts(config)
        super().__init__(config)
        self.encoder = ENCODERS[config.encoder_type](config)
        self.decoder = DECODERS[config.decoder_type](config)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if first_weights := getattr(module, "first_weights", None):  # a layer of ours that starts in a way of its own
            for name, weights in first_weights().items():
                init.copy_(module.get_parameter(name), weights)
        elif self.config.fan_in_init and isinstance(module, nn.Linear | nn.Conv1d):
            init.normal_(module.weight, std=module.weight[0].numel() ** -0.5)
        elif self.config.fan_in_init and isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=_EMBEDDING_SPREAD)

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.input_embeddings()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        word_starts: Tensor,
        word_ids: Tensor | None = None,
        word_bytes: Tensor | None = None,
        word_tags: Tensor | None = None,
        entity_labels: Tensor | None = None,
        relation_labels: Tensor | None = None,
        undecided_labels: Tensor | None = None,
        given_entities: Tensor | None = None,
        threshold: float | None = None,
        word_cases: Tensor | None = None,
    ) -> GanceOutput:
        """Return the loss if labels are given, and predictions unless the model is training on them.

        Args:
            input_ids: Sub-tokens, of shape (batch, tokens).
            attention_mask: 1 at sub-tokens and 0 at padding.
            word_starts: The position of each word's first sub-token, of shape (batch, words), padded with -100.
            word_ids: For the "bilstm" encoder, each word's place in the vocabulary, shaped as `word_starts`.
            word_bytes: For the "bilstm" encoder, each word in UTF-8, of shape (batch, words, bytes).
            word_tags: For the "tagged" encoder, each word's tags, of shape (batch, words, taggers).
            entity_labels: Gold entities, laid out as `GanceOutput.entities`. They affect only the loss.
            relation_labels: Gold relations, laid out as `GanceOutput.relations`. They affect only the loss.
            undecided_labels: Relations that count as neither right nor wrong, laid out as `relation_labels`.
            given_entities: Distinct entities to use in place of predicted ones.
            threshold: The lowest score of a relation that is returned; by default the config's.
            word_cases: For a backbone that ignores letter case, each word's case, shaped as `word_starts`.
        """
        inputs = Windows(input_ids, attention_mask, word_starts, word_ids, word_bytes, word_tags, word_cases)
        words, mask = self.encoder(inputs), inputs.word_mask  # (batch, words, hidden), (batch, words)
        loss = None
        if entity_labels is not None:
            labels = (entity_labels, relation_labels, undecided_labels)
            lists: list[Any] = [[[] for _ in range(len(words))] if part is None else unpadded(part) for part in labels]
            loss = self.decoder.loss(words, mask, [Gold(*window) for window in zip(*lists, strict=True)]) / len(words)
            if self.training:
                return GanceOutput(loss=loss)
        given = None if given_entities is None else unpadded(given_entities)
        threshold = self.config.threshold if threshold is None else threshold
        # Decoding is a small share of the work, and in bf16 its scores would move with the batch's shape.
        with torch.no_grad(), torch.autocast(words.device.type, enabled=False):
            found = decode_calibrated(self.decoder, self.config.calibration, words, mask, threshold, given)
        return GanceOutput.from_predictions(found, loss, words.device)

    @classmethod
    def from_encoder_pretrained(
        cls,
        name: str | os.PathLike[str],
        entity_types: Sequence[str],
        relation_types: Sequence[str] = (),
        encoder_kwargs: dict[str, Any] | None = None,
        **settings: Any,
    ) -> Self:
        """Build an untrained model on a pretrained backbone.

        Args:
            name: A transformers encoder, on the Hub or in a folder. For the "bilstm" encoder, also ELMo's weights or
                "none".
            entity_types: Names of the entity types.
            relation_types: Names of the relation types.
            encoder_kwargs: Passed to `AutoModel.from_pretrained`, such as `revision`.
            settings: Other fields of `GanceConfig`.
        """
        if unknown := sorted(settings.keys() - GanceConfig.__dataclass_fields__.keys()):
            raise UsageError(f"{unknown} are not fields of GanceConfig")
        backbone = load_backbone(name, **(encoder_kwargs or {}))
        encoder_config = None if backbone is None else backbone.config
        if encoder_config is not None and Path(name).exists():
            encoder_config.name_or_path = Path(name).resolve().name  # the config gets published; the path must not
            settings["encoder_is_local"] = True
        labels = {"entity_types": name_list(entity_types), "relation_types": name_list(relation_types)}
        model = cls(GanceConfig(encoder_config=encoder_config, **labels, **settings))
        if backbone is not None:
            model.encoder.backbone.load_state_dict(backbone.state_dict(), strict=False)  # all but the pooler
        return model

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a checkpoint. Label fields among the arguments, such as `relation_types`, go to `with_labels`."""
        labels = {key: kwargs.pop(key) for key in LABEL_FIELDS if key in kwargs}
        wants_report = kwargs.pop("output_loading_info", False)
        model, report = super().from_pretrained(
            pretrained_model_name_or_path, *args, output_loading_info=True, **kwargs
        )
        if missing := sorted(report["missing_keys"]):
            raise UsageError(f"{pretrained_model_name_or_path} lacks {len(missing)} weights, such as {missing[0]}")
        if labels:
            model = model.with_labels(**labels)
        return (model, report) if wants_report else model

    def with_labels(self, **labels: Any) -> Self:
        """Return a copy for another label set. Types that stay, matched by name, keep their weights and rules.

        Args:
            labels: New values for label fields of the config, such as `entity_types` and `relation_types`.
        """
        if unknown := sorted(labels.keys() - set(LABEL_FIELDS)):
            raise UsageError(f"{unknown} are not among the label fields {list(LABEL_FIELDS)}")
        types = {
            key: name_list(labels.get(key, getattr(self.config, key))) for key in ("entity_types", "relation_types")
        }
        config = copy.deepcopy(self.config)
        config.update({**self.config.rules_for(**types), **labels, **types, "training_summary": None})
        model = type(self)(config).to(self.device, self.dtype).train(self.training)
        model.encoder.load_state_dict(self.encoder.state_dict())
        copy_known_labels(self.decoder, model.decoder)
        return model

    def fingerprint(self) -> str:
        """Return a short digest of a sample of every weight, which any training changes."""
        return fingerprint(self)

    def save_pretrained(self, save_directory: str | os.PathLike[str], *args: Any, **kwargs: Any) -> None:
        """Save the weights and config. A pipeline also needs the processor, saved to the same folder."""
        self.config.auto_map = dict(MODEL_AUTO_MAP)
        write_stub(Path(save_directory))
        super().save_pretrained(save_directory, *args, **kwargs)
        make_weights_readable(Path(save_directory))

    def push_to_hub(self, repo_id: str, processor: GanceProcessor | None = None, **options: Any) -> str:
        """Publish the model, its processor and a generated card in one commit, and return the commit's address.

        Args:
            repo_id: The repository, such as "user/model". It is created if need be.
            processor: By default, the one in the checkpoint that this model was loaded from.
            options: `private`, `token`, `tags`, `revision`, `create_pr`, `commit_message` and `commit_description`.
        """
        if processor is None:
            if not self.name_or_path:
                raise UsageError("this model came from no checkpoint, so call push_to_hub(repo_id, processor=...)")
            processor = GanceProcessor.from_pretrained(self.name_or_path, token=options.get("token"))
        return push_checkpoint(self, processor, repo_id, **options)


def check_parts(config: GanceConfig) -> None:
    for field, known in (("encoder_type", ENCODERS), ("decoder_type", DECODERS), ("recurrent_unit", UNITS)):
        if getattr(config, field) not in known:
            raise UsageError(f"{field} must be one of {', '.join(known)}, not {getattr(config, field)!r}")
