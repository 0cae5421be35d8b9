"""Every setting of the pipeline and the node, in metres and seconds."""

import re
from dataclasses import dataclass, fields
from pathlib import Path

from tea_perception.core.errors import InputError
from tea_perception.core.grades import GRADES
from tea_perception.core.options import check_ranges, option, updated
from tea_perception.core.parameter_files import read_parameters

DEVICES = ("cpu", "cuda", "tensorrt")
INTAKES = ("stock", "builtin")
_FAR = 1e7
_LISTS = ("cameras", "arms", "arm_reach")
"""These have any length."""
_MOST_NAMES = 16


@dataclass(frozen=True)
class Settings:
    model: str = option("", "An `.onnx` or `.safetensors` model. Empty: the shipped one.")
    device: str = option("cpu", "Where the network runs.", choices=DEVICES)
    threads: int = option(2, "CPU threads of the network.", 1, 256)
    threshold: float = option(0.0, "Least score of a detection. 0: the model's.", 0, 1, live=True)
    max_readings: int = option(
        96, "The most windows that the close reader reads in one frame.", 1, 2000, live=True
    )
    search_period: float = option(
        0.09,
        "With `target_frame`, the least time between runs of the networks, s. 0: every frame.",
        0,
        0.5,
        live=True,
    )

    target_frame: str = option(
        "", "Ground-fixed frame in which picks are fused and given. Empty: the camera's, unfused."
    )
    cameras: tuple[str, ...] = option(
        (), "Names of several cameras. `left` is read from `left/color/image` and so on."
    )
    camera_axes: str = option(
        "auto",
        "Axes of the images' frame. `auto` accepts only a frame with `optical` in its name.",
        choices=("auto", "optical", "body"),
    )
    rectified: str = option(
        "auto",
        "Whether images go with the calibration's P and R, or with K and D. `auto` tells by the "
        "topic's name.",
        choices=("auto", "true", "false"),
    )
    max_skew: float = option(0.01, "Largest gap between paired colour and depth stamps, s.", 0, 0.1)
    time_offset: float = option(
        0.0, "What to add to the images' stamps when looking up transforms, s.", -1, 1
    )
    min_depth: float = option(0.07, "Nearer depth counts as unknown, m.", 0, 10, live=True)
    max_depth: float = option(1.0, "Shoots further away are not located, m.", 0.1, 10, live=True)

    depth_noise: float = option(
        0.0,
        "σ of depth at 1 m, m; it grows with z². 0: from the calibration and `stereo_baseline`.",
        0,
        0.1,
        live=True,
    )
    stereo_baseline: float = option(
        0.018, "Between the depth camera's lenses, m. D405: 0.018. D435: 0.05.", 0.001, 1, live=True
    )
    depth_bias: float = option(
        0.01, "Largest error of depth's scale, a share. 0: none is estimated.", 0, 0.2, live=True
    )
    pose_noise: float = option(
        0.0, "σ of the camera's position on each axis, m.", 0, 0.1, live=True
    )
    sway_speed: float = option(
        0.0, "Least speed of a shoot in the wind, m/s. More is learned.", 0, 1, live=True
    )
    servo_delay: float = option(
        0.0,
        "From an image to the cut, for an arm that follows `tea/focus/pose`, s. 0: it does not.",
        0,
        1,
        live=True,
    )

    confirm_frames: int = option(3, "Sightings before a shoot is published.", 1, 100, live=True)
    pick_lifetime: float = option(
        1.0, "How long an unseen pick stays listed, s.", 0, 600, live=True
    )
    id_lifetime: float = option(
        60.0, "How long an unseen shoot keeps its id, s.", 0, 3600, live=True
    )
    retry_delay: float = option(5.0, "How long `tea/failed` defers a pick, s.", 0, 3600, live=True)
    max_attempts: int = option(3, "Failures after which a shoot is given up.", 1, 100, live=True)

    pick_standard: str = option(
        "",
        "Cut longer shoots to this grade, and leave shorter ones. Empty: the surest cut of each.",
        choices=("", *GRADES),
        live=True,
    )
    trim: bool = option(
        True,
        "Whether longer shoots are cut to `pick_standard`. If not, only those that grew to it are "
        "taken.",
        live=True,
    )
    cut_offset: float = option(
        0.003, "Least distance from the lowest node taken down to the cut, m.", 0, 0.05, live=True
    )
    min_good_cut: float = option(0.7, "Least chance of a good cut for a pick.", 0, 1, live=True)
    tool_tolerance: float = option(
        0.01,
        "Radius that the tool forgives, m.",
        0.001,
        1,
        live=True,
    )
    tool_radius: float = option(0.006, "Half the tool's width, m.", 0.001, 0.1, live=True)
    approach_length: float = option(0.04, "Length of the tool's run-in, m.", 0.01, 0.3, live=True)
    max_approach_angle: float = option(
        90.0,
        "How far round the stem from the camera's side the tool may come, degrees.",
        0,
        180,
        live=True,
    )
    min_clearance: float = option(0.6, "Least free share of a pick's approach.", 0, 1, live=True)
    reach_frame: str = option("", "Frame of the reach box. Empty: the frame of the picks.")
    reach_min: tuple[float, float, float] = option(
        (-_FAR, -_FAR, -_FAR), "Lowest corner of the reach box, m.", -_FAR, _FAR, live=True
    )
    reach_max: tuple[float, float, float] = option(
        (_FAR, _FAR, _FAR), "Highest corner of the reach box, m.", -_FAR, _FAR, live=True
    )
    arms: tuple[str, ...] = option(
        (), "Names of several arms. `left` gets `tea/left/picking_points`."
    )
    arm_reach: tuple[float, ...] = option(
        (),
        "Six numbers for each arm: the lowest and the highest corner of its box in `reach_frame`, "
        "m. Empty: each has the whole reach box.",
        live=True,
    )
    arm_spacing: float = option(
        0.1, "Least distance from an arm's first pick to another arm's picks, m.", 0, 10, live=True
    )
    ledger: str = option("", "A file that keeps the reported cuts over a restart.")

    setup_turns: bool = option(
        False, "Withhold picks until a wrist camera has taken the turns that show its mount."
    )
    max_looks: int = option(
        5, "Close looks after which a doubtful shoot is given up.", 1, 100, live=True
    )
    view_distance: float = option(
        0.16, "From the next view to its shoots, if `min_depth` allows, m.", 0.05, 2, live=True
    )
    camera_radius: float = option(
        0.03, "Of the ball round the next view that must have been seen free, m.", 0, 0.5, live=True
    )

    intake: str = option("builtin", "How the node turns messages into frames.", choices=INTAKES)
    autostart: bool = option(True, "Whether the node configures and activates itself.")
    source_timeout: float = option(
        1.0, "Silence after which input counts as stopped, s.", 0.05, 60, live=True
    )
    max_delay: float = option(
        0.5, "Age of an image beyond which it is invalid, s. 0: no limit.", 0, 3600, live=True
    )
    transform_timeout: float = option(
        0.2, "Longest wait of a frame for its transforms, s.", 0, 5, live=True
    )

    def __post_init__(self) -> None:
        check_ranges(self)
        self._check_lists()
        if self.setup_turns and not self.target_frame:
            raise InputError("setup_turns needs a target_frame, in which to give the views")
        if self.min_depth >= self.max_depth:
            raise InputError(f"min_depth {self.min_depth} must be under max_depth {self.max_depth}")
        if any(low >= high for low, high in zip(self.reach_min, self.reach_max, strict=True)):
            raise InputError(
                f"reach_min {list(self.reach_min)} must be under reach_max "
                f"{list(self.reach_max)} on every axis"
            )

    def _check_lists(self) -> None:
        for name in _LISTS:
            object.__setattr__(self, name, tuple(getattr(self, name)))
        _check_names("cameras", self.cameras)
        _check_names("arms", self.arms)
        if self.cameras and not self.target_frame:
            raise InputError("cameras needs a target_frame, in which their views can be joined")
        numbers = self.arm_reach
        if numbers and len(numbers) != 6 * len(self.arms):
            raise InputError(
                f"arm_reach has {len(numbers)} values, but needs six for each of {list(self.arms)}"
            )
        for arm, at in zip(self.arms, range(0, len(numbers), 6), strict=False):
            corners = {"reach_min": numbers[at : at + 3], "reach_max": numbers[at + 3 : at + 6]}
            try:
                updated(Settings(), corners)
            except InputError as error:
                raise InputError(f"in arm_reach of {arm}, {error}") from error

    @classmethod
    def load(cls, path: str | Path) -> "Settings":
        """Read the node's ROS parameter file, or plain `name: value` lines."""
        values = read_parameters(Path(path), "picking_node", [spec.name for spec in fields(cls)])
        try:
            return updated(cls(), values)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


def _check_names(setting: str, names: tuple[str, ...]) -> None:
    """They become parts of topics."""
    usable = all(isinstance(n, str) and re.fullmatch("[A-Za-z](_?[A-Za-z0-9])*", n) for n in names)
    if not usable or len(set(names)) < len(names) or len(names) > _MOST_NAMES:
        raise InputError(
            f"{setting} must be a list of up to {_MOST_NAMES} different names, such as [left, "
            f"right], not {list(names)}. A name is a letter, and then letters, digits or single _."
        )
