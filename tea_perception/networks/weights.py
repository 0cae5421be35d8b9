"""Networks in safetensors files."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from tea_perception.detection.model_info import ModelInfo
from tea_perception.errors import InputError
from tea_perception.files import replacing
from tea_perception.networks.yolov7_tiny import ImprovedYoloV7Tiny


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(save({k: v.cpu().contiguous() for k, v in tensors.items()}, metadata))


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is not a readable safetensors file: {error}") from error


def build_network(info: ModelInfo) -> ImprovedYoloV7Tiny:
    return ImprovedYoloV7Tiny(info.width, info.cbam, info.pooling)


def load_network(path: Path) -> tuple[ImprovedYoloV7Tiny, ModelInfo]:
    """Return the network in a model file, ready for inference."""
    tensors, metadata = read_tensors(path)
    info = ModelInfo.from_metadata(metadata, path)
    network = build_network(info)
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path} does not hold the weights of {info.architecture}") from error
    return network.eval(), info
