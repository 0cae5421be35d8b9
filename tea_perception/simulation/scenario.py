"""The choices that a simulated recording leaves to its user."""

from dataclasses import asdict, dataclass
from typing import Any

from tea_perception.core.options import check_ranges, option
from tea_perception.simulation.motions import SETUP_FRAMES
from tea_perception.simulation.plant.variety import CULTIVARS, FIRST_TRAINING_SEED

DRAWN_BIAS = 0.01
_FRAMES = 20


@dataclass(frozen=True)
class Scenario:
    seed: int = option(0, "Decides the plant, the view and the noise.", 0, FIRST_TRAINING_SEED - 1)
    cultivar: str = option("", "The flush's colour. Default: drawn.", choices=("", *CULTIVARS))
    frames: int = option(
        0, "The camera turns back at the row's end. 0: 20, or 60 for `setup`.", 0, 10_000
    )
    speed: float = option(0.12, "Of a pass along the row, m/s.", 0, 0.5)
    distance: float = option(
        0.0, "From camera to shoots, m. 0: 0.20 to 0.35, or 0.20 in a sweep.", 0, 2
    )
    sensor: str = option(
        "d405", "Field of view, baseline and least range.", choices=("d405", "d435")
    )
    ideal_depth: bool = option(False, "Record Gazebo's depth as it is, as floats.")
    bias: float | None = option(
        None, "Error of depth's scale. Default: drawn within ±0.01.", -0.2, 0.2
    )
    pose_noise: float = option(0.0, "σ of the recorded camera position on each axis, m.", 0, 0.1)
    wind: float = option(0.0, "How far the twigs sway from rest, m.", 0, 0.05)
    compressed: bool = option(False, "Record JPEG colour and PNG depth.")
    motion: str = option(
        "pass",
        "Along the row at 10 Hz; close views of each place from four sides; or the turns, starts "
        "and stops that `check-setup` needs.",
        choices=("pass", "sweep", "setup"),
    )

    def __post_init__(self) -> None:
        check_ranges(self)
        if not self.frames:
            object.__setattr__(self, "frames", SETUP_FRAMES if self.motion == "setup" else _FRAMES)

    def to_json(self) -> dict[str, Any]:
        """A pass leaves `motion` out, so that a seed's `truth.json` is the same in each release."""
        return {name: v for name, v in asdict(self).items() if (name, v) != ("motion", "pass")}
