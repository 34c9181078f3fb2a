"""Read ELMo from the two files that AllenNLP published for each model."""

import json
import os
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from torch import Tensor

from ..errors import UsageError
from ..extras import import_extra
from .elmo import ElmoConfig, ElmoModel

_WEIGHTS, _OPTIONS = "weights.hdf5", "options.json"
_PARTS = ("char_embed", "CNN", "RNN")


def find_elmo_weights(name: str | os.PathLike[str]) -> Path | None:
    """Return the weights, if `name` is an .hdf5 file or a folder with one file whose name ends in weights.hdf5."""
    path = Path(name)
    if path.suffix == ".hdf5":
        return path
    found = sorted(path.glob(f"*{_WEIGHTS}")) if path.is_dir() else []
    if len(found) > 1:
        raise UsageError(f"{name} holds several ELMo models; name one, such as {found[0]}")
    return found[0] if found else None


def load_elmo(weights: Path) -> ElmoModel:
    """The options are in the file that is named like the weights, or else in options.json beside them."""
    h5py = import_extra("h5py", "elmo")
    options = weights.with_name(weights.name.removesuffix(_WEIGHTS) + _OPTIONS)
    options = options if options.exists() else weights.with_name(_OPTIONS)
    mismatch = f"{weights} does not hold the ELMo model that {options} describes"
    with h5py.File(weights, "r") as arrays:
        model = ElmoModel(read_options(options))
        try:
            model.load_state_dict(_state(arrays, model.config))
        except (KeyError, RuntimeError) as error:
            raise UsageError(mismatch) from error
        sizes: list[int] = []
        arrays.visititems(lambda name, item: sizes.append(getattr(item, "size", 0) * name.startswith(_PARTS)))
    if sum(sizes) != model.num_parameters():  # the options leave layers out
        raise UsageError(mismatch)
    return model.eval()


def read_options(path: Path) -> ElmoConfig:
    options = json.loads(path.read_bytes())
    try:
        cnn, lstm = options["char_cnn"], options["lstm"]
        if cnn["activation"] not in ("relu", "tanh"):
            raise UsageError(f"{path} names the activation {cnn['activation']!r}; ELMo has relu or tanh")
        return ElmoConfig(
            character_size=cnn["embedding"]["dim"],
            word_length=cnn["max_characters_per_token"],
            filters=cnn["filters"],
            activation=cnn["activation"],
            highway_layers=cnn["n_highway"],
            projection_size=lstm["projection_dim"],
            cell_size=lstm["dim"],
            num_hidden_layers=lstm["n_layers"],
            cell_clip=lstm.get("cell_clip"),
            projection_clip=lstm.get("proj_clip"),
            skip_connections=lstm["use_skip_connections"],
        )
    except KeyError as error:
        raise UsageError(f"{path} is not ELMo's options file: it lacks {error}") from None
    except (TypeError, StrictDataclassError) as error:
        raise UsageError(f"{path} is not ELMo's options file: {' '.join(str(error).split())}") from None


def _state(arrays: Any, config: ElmoConfig) -> dict[str, Tensor]:
    """Rename TensorFlow's arrays, and transpose its matrices, whose rows are inputs."""

    def read(name: str) -> Tensor:
        return torch.from_numpy(arrays[name][...])

    state = {
        "characters.weight": read("char_embed"),
        "projection.weight": read("CNN_proj/W_proj").T,
        "projection.bias": read("CNN_proj/b_proj"),
    }
    for number in range(len(config.filters)):
        state[f"convolutions.{number}.weight"] = read(f"CNN/W_cnn_{number}")[0].permute(2, 1, 0)
        state[f"convolutions.{number}.bias"] = read(f"CNN/b_cnn_{number}")
    for number in range(config.highway_layers):
        for ours, theirs in (("gate", "carry"), ("transform", "transform")):
            state[f"highways.{number}.{ours}.weight"] = read(f"CNN_high_{number}/W_{theirs}").T
            state[f"highways.{number}.{ours}.bias"] = read(f"CNN_high_{number}/b_{theirs}")
    for direction, name in enumerate(("forwards", "backwards")):
        for layer in range(config.num_hidden_layers):
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
            from_input, from_state = read(f"{cell}/W_0").T.chunk(2, dim=1)
            state[f"{name}.{layer}.from_input.weight"] = from_input
            state[f"{name}.{layer}.from_input.bias"] = read(f"{cell}/B")
            state[f"{name}.{layer}.from_state.weight"] = from_state
            state[f"{name}.{layer}.projection.weight"] = read(f"{cell}/W_P_0").T
    return state
