"""A camera that moves over a seeded row: what is true, and what the camera reports."""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tea_perception.core.arrays import Floats, Ints, Pixels
from tea_perception.frames.frame import NS, Frame, Placement
from tea_perception.frames.pose import OPTICAL_IN_BODY, Pose
from tea_perception.simulation import gazebo, motions, world
from tea_perception.simulation.plant.canopy import SWAY_GROUPS
from tea_perception.simulation.plant.plant import grow
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.scenario import DRAWN_BIAS, Scenario
from tea_perception.simulation.sensor import SENSORS, degrade
from tea_perception.simulation.truth import FRAME_ID, Truth
from tea_perception.simulation.viewpoint import DISTANCE_RANGE_M, PITCH_RANGE_RAD

FRAME_NS = NS // world.FRAME_RATE_HZ
_FIRST_STAMP_NS = NS  # tf2 reads a stamp of 0 as "the latest".
_TF_MARGIN_NS = NS // 2
"""Before the first image and after the last, so that a time offset loses none."""


class Scene:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.sensor = scenario, SENSORS[scenario.sensor]
        self.plant = grow(scenario.seed, scenario.cultivar)
        # Everything is drawn whatever the options, so that one option changes one thing.
        rng = np.random.default_rng([scenario.seed, 2])
        distance, pitch = rng.uniform(*DISTANCE_RANGE_M), rng.uniform(*PITCH_RANGE_RAD)
        yaw, bias = rng.uniform(-0.15, 0.15), rng.uniform(-DRAWN_BIAS, DRAWN_BIAS)
        self.bias = bias if scenario.bias is None else scenario.bias
        sweeping, numbers = scenario.motion == "sweep", np.arange(scenario.frames)
        distance = motions.SWEEP_DISTANCE_M if sweeping else distance
        distance = scenario.distance or distance + self.sensor.stand_off_m

        if sweeping:
            self.stamps_ns = _FIRST_STAMP_NS + numbers * motions.SWEEP_PERIOD_NS
            self.poses = motions.sweep_poses(scenario.frames, distance)
        elif scenario.motion == "setup":
            self.stamps_ns = _FIRST_STAMP_NS + numbers * motions.SETUP_PERIOD_NS
            self.poses = motions.setup_poses(numbers * motions.SETUP_PERIOD_NS / NS, distance)
        else:
            self.stamps_ns = _FIRST_STAMP_NS + numbers * FRAME_NS
            travel = numbers / world.FRAME_RATE_HZ * scenario.speed
            self.poses = motions.pass_poses(travel, distance, pitch, yaw)
        self._distance_m = distance
        self._wind = rng.uniform((0.4, 0, 0), (0.9, 6.3, 6.3), (SWAY_GROUPS + 1, 3)).T
        self.sway = self.sway_at(self.stamps_ns)

    def sway_at(self, stamps_ns: Ints | int) -> Floats:
        """Return (..., groups, 3) level shifts from rest. Group 0, the ground, stays still."""
        hertz, phase, heading = self._wind
        direction = np.column_stack([np.cos(heading), np.sin(heading), np.zeros_like(heading)])
        direction[0] = 0
        seconds = (np.asarray(stamps_ns)[..., None] - _FIRST_STAMP_NS) / NS
        swing = np.sin(2 * np.pi * hertz * seconds + phase)[..., None] * direction
        return self.scenario.wind * swing

    def odometry(self) -> list[tuple[int, Placement]]:
        """Return the stamps and poses that the robot reports, if that is not once an image."""
        if self.scenario.motion != "setup":
            return []
        first_ns, last_ns = self.stamps_ns[[0, -1]] + (-_TF_MARGIN_NS, _TF_MARGIN_NS)
        stamps_ns = np.arange(first_ns, last_ns + 1, motions.SETUP_TF_PERIOD_NS)
        poses = motions.setup_poses((stamps_ns - _FIRST_STAMP_NS).clip(0) / NS, self._distance_m)
        rng = np.random.default_rng([self.scenario.seed, 8])
        return [
            (int(stamp_ns), self._reported(pose, rng))
            for stamp_ns, pose in zip(stamps_ns, poses, strict=True)
        ]

    def write_world(self, folder: Path) -> Path:
        return world.write_world(folder, self.plant, self.sensor.camera, self.poses[0])

    def render(self) -> Generator[tuple[Pixels, Floats], None, None]:
        """Yield Gazebo's colour and perfect depth for each frame."""
        with self.in_gazebo() as photograph:
            yield from map(photograph, self.poses, self.sway)

    @contextmanager
    def in_gazebo(self) -> Iterator[Callable[[Pose, Floats], tuple[Pixels, Floats]]]:
        """Yield what renders the row from a pose, with its twigs so far from rest."""
        with (
            TemporaryDirectory(prefix="tea_row_") as folder,
            gazebo.running(self.write_world(Path(folder)), self.sensor.camera) as render,
        ):

            def photograph(pose: Pose, sway: Floats) -> tuple[Pixels, Floats]:
                moves = {
                    world.model_name(g): Pose(np.eye(3), shift) for g, shift in enumerate(sway)
                }
                return render(moves | {world.CAMERA_MODEL: pose @ OPTICAL_IN_BODY.inverse()}, [])

            yield photograph

    def measure(self, index: int, rgb: Pixels, depth_m: Floats) -> Frame:
        """Return a rendered frame as the sensor and the robot would report it."""
        return self.measured(index, self.poses[index], int(self.stamps_ns[index]), rgb, depth_m)

    def measured(
        self, index: int, pose: Pose, stamp_ns: int, rgb: Pixels, depth_m: Floats
    ) -> Frame:
        """The same for a frame from anywhere. `index` decides its noise."""
        scenario = self.scenario
        rng = np.random.default_rng([scenario.seed, 3, index])
        target = self._reported(pose, rng)
        if not scenario.ideal_depth:
            depth_m = degrade(depth_m, self.sensor, self.bias, rng)
        elif scenario.bias:
            depth_m = depth_m * (1 + scenario.bias)
        return Frame(rgb, depth_m, self.sensor.camera, stamp_ns, world.OPTICAL_FRAME, target)

    def _reported(self, pose: Pose, rng: np.random.Generator) -> Placement:
        noise_m = self.scenario.pose_noise * rng.normal(size=3)
        return Placement(FRAME_ID, Pose(pose.rotation, pose.translation + noise_m))

    def about(self) -> dict[str, Any]:
        """Return the scenario for `truth.json`, with the bias that depth really has."""
        scenario = self.scenario
        bias = (scenario.bias or 0.0) if scenario.ideal_depth else self.bias
        return scenario.to_json() | {"bias": bias}

    def truth(self) -> Truth:
        sight, camera, shoots = Sight(self.plant), self.sensor.camera, self.plant.shoots
        return Truth(
            shoots.grade,
            shoots.keypoints,
            shoots.cut,
            shoots.axis,
            np.max([sight.visible_share(camera, pose) for pose in self.poses], 0),
            np.max([sight.length_px(camera, pose) for pose in self.poses], 0),
            shoots.sway,
            self.stamps_ns / NS,
            self.sway,
        )
