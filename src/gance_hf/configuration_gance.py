"""The model's configuration."""

from dataclasses import field
from typing import Any, ClassVar

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from .errors import UsageError
from .remote_code import NeverCopied

FORMAT_VERSION = 2

LABEL_FIELDS = ("entity_types", "relation_types", "type_pairs", "symmetric_types", "reflexive_types", "entity_layers")


@strict
class GanceConfig(NeverCopied, PreTrainedConfig):
    """Configuration of a `GanceForJointExtraction`.

    Args:
        preset: The preset whose training values apply when the model is fine-tuned.
        encoder_config: The backbone's configuration; `None` if there is no backbone.
        encoder_is_local: Whether the backbone came from a folder, so that its name is not a Hub repository's.
        encoder_type: The key of the encoder in `encoders.ENCODERS`.
        decoder_type: The key of the decoder in `decoders.DECODERS`.
        entity_types: Names of the entity types.
        relation_types: Names of the relation types; may be empty.
        type_pairs: For a relation type, the `[head type, tail type]` pairs it may join. Without an entry, any.
        symmetric_types: Relation types whose direction means nothing.
        reflexive_types: Relation types that may join an entity to itself.
        entity_layers: How many entities may cover one word; 1 allows no nesting.
        threshold: The lowest score of a relation that is returned.
        calibration: For "entities" and "relations", the slope and bias that turn a raw score into a probability.
        hidden_size: Width of the word and pair vectors.
        case_embedding: Whether each word's letter case is added to its vector, for a backbone that ignores it.
        dropout: Dropout outside the backbone.
        fan_in_init: Scale new weights by their number of inputs, as suits a deep stack that is not pretrained.
        training_summary: The data, settings and scores of the run that trained the weights, and its check of int8.
        format_version: Version of the checkpoint's layout.

    For the "bilstm" encoder:
        vocabulary_size: The processor's words, and one for all others.
        word_size: Width of a word's own vector.
        character_size: Width of the vector of a word's spelling.
        lstm_layers: How many BiLSTM layers there are. Each direction has half of `hidden_size`.
        freeze_backbone: Whether the backbone only supplies features, or is fine-tuned.
        freeze_word_vectors: Whether the word vectors are pretrained, and stay as they are.

    For the "tagged" encoder:
        tag_counts: How many tags each of the processor's taggers has.
        xception: Whether a block of separable convolutions follows.

    For the "selection" and "cascade" decoders:
        attention_heads: Heads of each self-attention.
        attention_head_size: Width of a head.
        attention_residual: Whether attention adds to its input. GANCE's equations print it without.

    For the "selection" decoder:
        label_size: Width of a tag's vector.
        token_attention: Whether there is attention before the CRF.
        label_gate: Whether a gate mixes words and tags. Otherwise they are added.
        fusion_attention: Whether there is attention after that mix.
        uncertainty_weighting: Whether the weights of the two losses are learnt. Otherwise both are 1.
        max_loss_weight: The bound on a learnt weight. With `None` there is none, as printed.

    For the "cascade" decoder:
        recurrent_unit: "lstm" or "gru".
    """

    model_type = "gance"
    sub_configs_defaults: ClassVar = {
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert", optional=True)
    }

    preset: str = "default"
    encoder_config: Any = None
    encoder_is_local: bool = False
    encoder_type: str = "transformer"
    decoder_type: str = "entity_pairs"
    entity_types: list[str] = field(default_factory=list)
    relation_types: list[str] = field(default_factory=list)
    type_pairs: dict[str, list[list[str]]] = field(default_factory=dict)
    symmetric_types: list[str] = field(default_factory=list)
    reflexive_types: list[str] = field(default_factory=list)
    entity_layers: int = 1
    threshold: float | int = 0.5
    calibration: dict[str, list[float]] = field(default_factory=dict)
    hidden_size: int = 256
    case_embedding: bool = False
    dropout: float | int = 0.1
    fan_in_init: bool = False
    training_summary: dict | None = None
    format_version: int = FORMAT_VERSION

    vocabulary_size: int = 1
    word_size: int = 128
    character_size: int = 128
    lstm_layers: int = 3
    freeze_backbone: bool = True
    freeze_word_vectors: bool = False

    tag_counts: list[int] = field(default_factory=list)
    xception: bool = False

    attention_heads: int = 8
    attention_head_size: int = 16
    attention_residual: bool = True

    label_size: int = 25
    token_attention: bool = True
    label_gate: bool = True
    fusion_attention: bool = True
    uncertainty_weighting: bool = True
    max_loss_weight: float | int | None = 1.0

    recurrent_unit: str = "lstm"

    @property
    def backbone_name(self) -> str | None:
        if self.encoder_config is None:
            return None
        return str(self.encoder_config.name_or_path or self.encoder_config.model_type)

    def summary_of(self, fingerprint: str) -> dict[str, Any]:
        """Return `training_summary` if it belongs to the weights with this fingerprint, and otherwise nothing."""
        summary = self.training_summary
        return summary if summary and summary["weights"] == fingerprint else {}

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        if (version := config_dict.get("format_version", FORMAT_VERSION)) not in range(1, FORMAT_VERSION + 1):
            raise UsageError(
                f"this checkpoint has format {version}, and the installed gance-hf reads formats up to "
                f"{FORMAT_VERSION}; upgrade gance-hf"
            )
        # Format 1 only lacks `calibration` and `case_embedding`, whose defaults leave its results as they were.
        config_dict = config_dict | {"format_version": FORMAT_VERSION}
        if not kwargs.get("return_unused_kwargs"):
            return super().from_dict(config_dict, **kwargs)
        # `AutoModel` hands what is unused to the model, which moves its weights to fit the new labels.
        labels = {key: kwargs.pop(key) for key in LABEL_FIELDS if key in kwargs}
        config, unused = super().from_dict(config_dict, **kwargs)
        return config, unused | labels

    def check_labels(self) -> None:
        """Raise unless the label fields agree with each other."""
        if not self.entity_types:
            raise UsageError(
                "the configuration names no entity types. To start from a plain backbone, call "
                "GanceForJointExtraction.from_encoder_pretrained(name, entity_types=[...], relation_types=[...])"
            )
        for names in (self.entity_types, self.relation_types):
            if len(set(names)) < len(names):
                raise UsageError(f"a type is named twice in {names}")
        relations = {*self.type_pairs, *self.symmetric_types, *self.reflexive_types}
        if unknown := sorted(relations - set(self.relation_types)):
            raise UsageError(f"{unknown} are not among the relation types {self.relation_types}")
        arguments = {name for pairs in self.type_pairs.values() for pair in pairs for name in pair}
        if unknown := sorted(arguments - set(self.entity_types)):
            raise UsageError(f"type_pairs names {unknown}, which are not among the entity types {self.entity_types}")

    def permits(self, head_type: str, relation_type: str, tail_type: str) -> bool:
        pairs = self.type_pairs.get(relation_type)
        mirrored = relation_type in self.symmetric_types
        return pairs is None or [head_type, tail_type] in pairs or (mirrored and [tail_type, head_type] in pairs)

    def rules_out(self, labels: dict[str, Any]) -> list[str]:
        """Describe the relations that the label fields `labels` allow and this config does not."""
        typed = [(head, name, tail) for name, pairs in labels["type_pairs"].items() for head, tail in pairs]
        return [
            *(f"{name} from {head} to {tail}" for head, name, tail in typed if not self.permits(head, name, tail)),
            *(
                f"{name} from an entity to itself"
                for name in labels["reflexive_types"]
                if name not in self.reflexive_types
            ),
        ]

    def rules_for(self, entity_types: list[str], relation_types: list[str]) -> dict[str, Any]:
        """Return the type pairs, symmetric types and reflexive types that still apply to another label set."""
        type_pairs = {
            name: [pair for pair in pairs if set(pair) <= set(entity_types)]
            for name, pairs in self.type_pairs.items()
            if name in relation_types
        }
        return {
            "type_pairs": {name: pairs for name, pairs in type_pairs.items() if pairs},
            "symmetric_types": [name for name in self.symmetric_types if name in relation_types],
            "reflexive_types": [name for name in self.reflexive_types if name in relation_types],
        }
