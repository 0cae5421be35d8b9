"""The five architectures, as far as they can be described without torch."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from tea_perception.core.errors import InputError

SHOOT_ARCHITECTURE = "improved-yolov7-tiny"
SHIPPED_ONNX = Path(__file__).parents[1] / "weights" / "tea_shoots.onnx"
SHIPPED_FLOATS = SHIPPED_ONNX.with_stem("tea_shoots_floats")
"""For a GPU. TensorRT rejects the unsigned integers that suit a CPU."""
SHIPPED_WEIGHTS = SHIPPED_ONNX.with_suffix(".safetensors")


class Task(Enum):
    GRADING = "shoot grading"
    DETECTION = "disease detection"
    CLASSIFICATION = "disease classification"


@dataclass(frozen=True)
class Size:
    """At width 1, with its paper's classes and square input. A test counts both on the network."""

    classes: int
    input_px: int
    million_parameters: float
    gflops: float
    """Twice the multiply-adds of its convolutions and matrix products."""


@dataclass(frozen=True)
class Architecture:
    name: str
    title: str
    task: Task
    network: str
    """Its class, within `tea_perception.networks.architectures`."""
    size: Size
    paper: str
    weights: Path | None = None
    """The shipped model, if there is one."""


ARCHITECTURES = {
    architecture.name: architecture
    for architecture in (
        Architecture(
            SHOOT_ARCHITECTURE,
            "Improved YOLOv7-tiny",
            Task.GRADING,
            "yolov7_tiny:ImprovedYoloV7Tiny",
            Size(4, 640, 6.85, 14.80),
            "Hong et al. 2024, Journal of Tea Science 44(1)",
            SHIPPED_WEIGHTS,
        ),
        Architecture(
            "improved-yolov7",
            "Improved YOLOv7",
            Task.DETECTION,
            "yolov7:ImprovedYoloV7",
            Size(4, 640, 32.70, 94.44),
            "Li et al. 2023, doi:10.12677/MOS.2023.126525",
        ),
        Architecture(
            "cbam-tealeafnet",
            "CBAM-TealeafNet",
            Task.CLASSIFICATION,
            "tealeafnet:TealeafNet",
            Size(5, 224, 3.39, 0.46),
            "as WaveLiteNet in Yang et al. 2025, doi:10.1371/journal.pone.0323322",
        ),
        Architecture(
            "dense-yolov4",
            "Dense YOLOv4",
            Task.DETECTION,
            "dense_yolov4:DenseYoloV4",
            Size(4, 512, 57.76, 78.50),
            "a study of grape leaf diseases; its citation is untraced",
        ),
        Architecture(
            "bkw-yolov8s",
            "BKW-YOLOv8s",
            Task.DETECTION,
            "bkw_yolov8s:BkwYoloV8s",
            Size(6, 640, 11.40, 28.82),
            "a study of tomato leaf diseases; its citation is untraced",
        ),
    )
}


def architecture_named(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise InputError(f"this release has no architecture {name!r}. Upgrade tea_perception.")
    return ARCHITECTURES[name]


def listing() -> str:
    return "\n".join(
        f"{a.name}: {a.title}, for {a.task.value}\n"
        f"  at width 1: {a.size.million_parameters:.2f} M parameters, "
        f"{a.size.gflops:.2f} GFLOPs at {a.size.input_px} px\n"
        f"  paper: {a.paper}\n"
        f"  weights: {'shipped' if a.weights else 'none shipped; see docs/crop-health.md'}"
        for a in ARCHITECTURES.values()
    )
