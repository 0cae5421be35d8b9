"""What a model file says about itself."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.models.catalogue import SHOOT_ARCHITECTURE, Task, architecture_named

FORMAT_VERSION = 1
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
    cbam: str = ""
    pooling: str = ""
    """Only the shoot network has these two choices."""
    classes: tuple[str, ...] = GRADES
    architecture: str = SHOOT_ARCHITECTURE
    format_version: int = FORMAT_VERSION

    @property
    def task(self) -> Task:
        return architecture_named(self.architecture).task

    def describe(self) -> str:
        shape, classes = f"width {self.width:g}", ", ".join(self.classes)
        if self.task is Task.GRADING:
            shape += f", CBAM at {self.cbam}, {self.pooling}"
            classes = f"grades {classes}; heads: {', '.join(('boxes', *self.trained_heads))}"
        else:
            classes = f"classes {classes}"
        lines = [
            f"{self.architecture}: {shape}",
            classes,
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
