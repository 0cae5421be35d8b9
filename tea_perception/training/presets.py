"""Each architecture's recipes."""

from typing import Any

from tea_perception.models.catalogue import SHOOT_ARCHITECTURE

Values = dict[str, Any]

OWN: dict[str, Values] = {
    SHOOT_ARCHITECTURE: {"crop": 288},
    "improved-yolov7": {"batch": 16, "paste": 0.0, "box_loss": "alpha-ciou"},
    "cbam-tealeafnet": {"batch": 32},
    "dense-yolov4": {"batch": 16, "paste": 0.0, "box_loss": "ciou"},
    "bkw-yolov8s": {"batch": 16, "paste": 0.0, "box_loss": "wise-iou"},
}
"""What every run of an architecture starts from. Without a `crop`, it is the input size."""

_SGD: Values = {"optimiser": "sgd", "learning_rate": 0.01, "weight_decay": 0.0005, "width": 1.0}
_ADAMW: Values = {"optimiser": "adamw", "width": 1.0}
_YOLO = _SGD | {"epochs": 300, "batch": 16, "input_size": 640, "mosaic": 1.0}
_HONG = _YOLO | {"crop": 640, "paste": 0.0}
_QUICK: Values = {"learning_rate": 0.003, "width": 0.25}

PRESETS: dict[str, dict[str, Values]] = {
    SHOOT_ARCHITECTURE: {
        "scratch": {"steps": 10_000, "learning_rate": 0.003},
        "paper": _HONG,
        "paper-base": _HONG | {"cbam": "none", "pooling": "spp", "box_loss": "ciou"},
    },
    "improved-yolov7": {
        "scratch": _QUICK | {"steps": 3500, "input_size": 192},
        "paper": _YOLO | {"epochs": 500, "learning_rate": 0.001},
    },
    "cbam-tealeafnet": {
        "scratch": _QUICK | {"steps": 2500, "input_size": 128, "width": 0.5},
        "paper": _ADAMW | {"epochs": 100, "input_size": 224, "learning_rate": 0.0005},
    },
    "dense-yolov4": {
        "scratch": _QUICK | {"steps": 1800, "input_size": 160, "width": 0.1875},
        "paper": _YOLO | {"input_size": 512},
    },
    "bkw-yolov8s": {
        "scratch": _QUICK | {"steps": 3500, "input_size": 192, "width": 0.375},
        "paper": _YOLO | {"epochs": 200, "batch": 32},
    },
}
"""These start from random weights. `scratch` is sized for a CPU."""

PRESET_NAMES = tuple(dict.fromkeys(name for presets in PRESETS.values() for name in presets))
