"""What a model file says about itself."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.core.reader_config import ReaderConfig
from tea_perception.models.calibration import Calibration
from tea_perception.models.catalogue import SHOOT_ARCHITECTURE, Task, architecture_named
from tea_perception.models.stock_calibrations import stock_calibration

FORMAT_VERSION = 4
_KEY = "tea_perception"
READER_KEY = "tea_perception.reader"
"""An ONNX file holds one graph, so the reader's is in its metadata, in base64."""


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
    activation: str = "silu"
    """Only the shoot network has these three choices."""
    reader: ReaderConfig | None = None
    """Its close reader, if it has one."""
    classes: tuple[str, ...] = GRADES
    architecture: str = SHOOT_ARCHITECTURE
    calibration: Calibration | None = None
    """Only a shoot model has one: from `calibrate`, or from the model that it was tuned from."""
    calibrated_on: str = ""
    """What the calibration was fitted to, in words."""
    former_calibration: dict[str, Any] | None = None
    """That of a model of format 2 or 3, as it was stored. It describes a fusion that has gone."""
    format_version: int = FORMAT_VERSION

    @property
    def task(self) -> Task:
        return architecture_named(self.architecture).task

    def describe(self) -> str:
        shape, classes = f"width {self.width:g}", ", ".join(self.classes)
        if self.task is Task.GRADING:
            shape += f", CBAM at {self.cbam}, {self.pooling}, {self.activation}"
            shape += f", {self.reader.describe()}" if self.reader else ""
            classes = f"grades {classes}; heads: {', '.join(('boxes', *self.trained_heads))}"
        else:
            classes = f"classes {classes}"
        lines = [
            f"{self.architecture}: {shape}",
            classes,
            f"input {self.input_size} px, threshold {self.threshold:g}",
        ]
        for run in self.provenance:
            sizes = [
                "rendered" if p.get("stream") else f"{p['images']} images" for p in run["data"]
            ]
            data = ", ".join(f"{p['name']} ({n})" for p, n in zip(run["data"], sizes, strict=True))
            lines.append(f"trained for {run.get('steps_done', 0)} steps on {data}")
        if self.calibration:
            lines.append(f"calibrated on {self.calibrated_on}")
        elif "keypoints" in self.trained_heads:
            lines.append("not calibrated; see `tea-perception calibrate`")
        return "\n".join(f"  {line}" for line in lines)

    def to_metadata(self) -> dict[str, str]:
        return {_KEY: json.dumps(asdict(self))}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str] | None, path: Path) -> "ModelInfo":
        try:
            values = json.loads((metadata or {})[_KEY])
            if values["format_version"] <= 3:
                values = _from_format_3(values)
            if values["format_version"] <= FORMAT_VERSION:
                values["reader"] = values["reader"] and ReaderConfig.from_dict(values["reader"])
                if weights := values.pop("calibration"):
                    values["calibration"] = Calibration(**weights)
                values |= {k: tuple(v) for k, v in values.items() if isinstance(v, list)}
                return cls(**values | {"format_version": FORMAT_VERSION})
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{path} is not a tea_perception model: its description is missing or damaged. "
                "Make one with `tea-perception train` and `tea-perception export`."
            ) from error
        raise InputError(
            f"{path} has model format {values['format_version']}, but this release reads up to "
            f"{FORMAT_VERSION}. Upgrade tea_perception."
        )


def _reader_of_format_3(width: float) -> dict[str, Any] | None:
    """Until format 4 a reader was one width, and all had the same depth and window."""
    if not width:
        return None
    return {
        "channels": [8 * max(round(c * width / 8), 1) for c in (16, 32, 64, 96)],
        "blocks": [1, 2],
        "window": {"size_xy": [80, 112], "node_xy": [40.0, 70.0], "span_px": 42.0},
    }


def _from_format_3(values: dict[str, Any]) -> dict[str, Any]:
    """Also for formats 1 and 2. The shoot models of format 1 all ran with one calibration."""
    reader, former = _reader_of_format_3(values.get("reader", 0)), values.get("calibration")
    values = values | {"reader": reader, "calibration": None}
    if former or (values["format_version"] == 1 and values["architecture"] == SHOOT_ARCHITECTURE):
        values["calibration"] = asdict(stock_calibration(bool(reader)))
        if former:
            fitted_to = values.get("calibrated_on", "")
            values["former_calibration"] = {"weights": former, "calibrated_on": fitted_to}
        values["calibrated_on"] = "the errors of an earlier shipped model; `calibrate` fits its own"
    return values
