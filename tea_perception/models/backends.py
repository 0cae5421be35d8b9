"""What a back end must do, and which one a model file needs."""

from pathlib import Path
from typing import Protocol

from tea_perception.core.arrays import NamedArrays
from tea_perception.core.errors import InputError, needs_extra
from tea_perception.models.catalogue import SHIPPED_FLOATS, SHIPPED_ONNX
from tea_perception.models.model_info import ModelInfo


class Graph(Protocol):
    def run(self, inputs: NamedArrays) -> NamedArrays:
        """Map a network's inputs to its outputs, under the names that it gives them."""


class Backend(Graph, Protocol):
    @property
    def info(self) -> ModelInfo: ...

    @property
    def reader(self) -> Graph | None:
        """The model's close reader, if it has one."""


def load_backend(model: str | Path, device: str, threads: int) -> Backend:
    """An empty name stands for the shipped model, in the form that suits the device."""
    path = Path(model or (SHIPPED_ONNX if device == "cpu" else SHIPPED_FLOATS)).expanduser()
    if path.suffix.lower() not in (".onnx", ".safetensors"):
        raise InputError(
            f"{path} is neither .onnx nor .safetensors. Pickled models (.pt, .pth) can run "
            "code when opened, and are never loaded."
        )
    if not path.is_file():
        raise InputError(f"the model {path} does not exist")
    if path.suffix.lower() == ".onnx":
        from tea_perception.models.onnx_backend import OnnxBackend

        return OnnxBackend(path, device, threads)
    with needs_extra("train", "a .safetensors model"):
        from tea_perception.models.torch_backend import TorchBackend

    return TorchBackend(path, device, threads)
