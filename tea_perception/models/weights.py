"""Networks in safetensors files."""

from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from tea_perception.core.errors import InputError
from tea_perception.core.files import replacing
from tea_perception.models.catalogue import architecture_named
from tea_perception.models.model_info import ModelInfo
from tea_perception.networks import architectures
from tea_perception.networks.architectures.close_reader import CloseReader
from tea_perception.networks.layers.blocks import rectify
from tea_perception.networks.network import Network


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(save({k: v.cpu().contiguous() for k, v in tensors.items()}, metadata))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is not a readable safetensors file: {error}") from error


def build_network(info: ModelInfo) -> Network:
    """Return the network with random weights. Only its own architecture is imported."""
    kind: type[Network] = resolve_name(
        f"{architectures.__name__}.{architecture_named(info.architecture).network}"
    )
    network = kind.described_by(len(info.classes), info.width, info.cbam, info.pooling)
    if info.reader:
        network.reader = CloseReader(info.reader)
    if info.activation == "relu":
        rectify(network)
    return network


def load_network(path: Path) -> tuple[Network, ModelInfo]:
    """Return the network in a model file, ready for inference."""
    tensors, metadata = read_tensors(path)
    if "run" in (metadata or {}):
        raise InputError(f"{path} is a training checkpoint; use the model.safetensors beside it")
    info = ModelInfo.from_metadata(metadata, path)
    network = build_network(info)
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path} does not hold the weights of {info.architecture}") from error
    return network.eval(), info
