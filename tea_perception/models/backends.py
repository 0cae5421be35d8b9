"""What a back end must do, and which one a model file needs."""

from pathlib import Path
from typing import NamedTuple, Protocol

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.errors import InputError, needs_extra
from tea_perception.models.model_info import SHIPPED_ONNX, ModelInfo


class Outputs(NamedTuple):
    """N candidates before suppression, in the pixels of the network's input."""

    xyxy: Floats
    score: Floats
    grade_probabilities: Floats
    keypoints_xyz: Floats
    visible: Floats
    spread_px: Floats
    mask_logits: Floats


class Backend(Protocol):
    info: ModelInfo

    def run(self, rgb: Pixels, threshold: float) -> tuple[Floats, ...]:
        """Map (H, W, 3), both multiples of 32, to the model's outputs: `Outputs` for shoots."""


def load_backend(model: str | Path, device: str, threads: int) -> Backend:
    """An empty name stands for the shipped model."""
    path = Path(model or SHIPPED_ONNX).expanduser()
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
