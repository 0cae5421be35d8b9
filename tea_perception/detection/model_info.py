"""What a model file says about itself."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tea_perception.errors import InputError
from tea_perception.grades import GRADES

FORMAT_VERSION = 1
ARCHITECTURE = "improved-yolov7-tiny"
SHIPPED_ONNX = Path(__file__).parents[1] / "weights" / "tea_shoots.onnx"
SHIPPED_WEIGHTS = SHIPPED_ONNX.with_suffix(".safetensors")
_KEY = "tea_perception"


@dataclass(frozen=True)
class ModelInfo:
    width: float
    input_size: int
    """The long side of an image at the network's input, in pixels."""
    threshold: float = 0.3
    trained_heads: tuple[str, ...] = ()
    """Which of `mask` and `keypoints` have seen labels. The others stay out of every result."""
    provenance: tuple[dict[str, Any], ...] = field(default=())
    """One entry a training run, oldest first."""
    cbam: str = "8"
    pooling: str = "sppf"
    classes: tuple[str, ...] = GRADES
    architecture: str = ARCHITECTURE
    format_version: int = FORMAT_VERSION

    def describe(self) -> str:
        lines = [
            f"{self.architecture}: width {self.width:g}, CBAM at {self.cbam}, {self.pooling}",
            f"grades {', '.join(self.classes)}; heads: {', '.join(('boxes', *self.trained_heads))}",
            f"input {self.input_size} px, threshold {self.threshold:g}",
        ]
        for run in self.provenance:
            data = ", ".join(f"{part['name']} ({part['images']} images)" for part in run["data"])
            lines.append(f"trained for {run.get('steps_done', 0)} steps on {data}")
        return "\n".join(f"  {line}" for line in lines)

    def to_metadata(self) -> dict[str, str]:
        return {_KEY: json.dumps(asdict(self))}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str] | None, path: Path) -> "ModelInfo":
        try:
            values = json.loads((metadata or {})[_KEY])
            if values["format_version"] <= FORMAT_VERSION:
                values |= {k: tuple(v) for k, v in values.items() if isinstance(v, list)}
                return cls(**values)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is not a tea_perception model: its description is missing or damaged. "
                "Make one with `tea-perception train` and `tea-perception export`."
            ) from error
        raise InputError(
            f"{path} has model format {values['format_version']}, but this release reads up to "
            f"{FORMAT_VERSION}. Upgrade tea_perception."
        )
