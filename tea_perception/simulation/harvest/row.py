"""The simulated side of a harvest: a row, a clock, a wrist camera and a blade."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats, Pixels, unit
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.output.records import Record
from tea_perception.simulation.harvest.bush import Bush, Landing
from tea_perception.simulation.harvest.embree_camera import EmbreeCamera
from tea_perception.simulation.harvest.gazebo_camera import GazeboCamera
from tea_perception.simulation.harvest.options import Robot
from tea_perception.simulation.mishaps import mounted_wrong
from tea_perception.simulation.scene import FRAME_NS, Scene
from tea_perception.simulation.truth import Truth


class Renderer(Protocol):
    def photograph(self, pose: Pose, sway: Floats) -> tuple[Pixels, Floats]:
        """Return colour and perfect depth, while the (groups, 3) twigs are so far from rest."""

    def close(self) -> None: ...


@dataclass
class Stroke:
    """One attempt at a cut, as only the simulator knows it."""

    stamp_ns: int
    pick: Record
    """As in `pick --json`, with the position at which the blade really landed."""
    landing: Landing | None
    closed: bool
    on_stub: bool
    returned: bool = False
    """Whether its id has since come back as a miss."""


class Row:
    """`renderer` stands in for the one that `robot` names."""

    def __init__(
        self, scene: Scene, robot: Robot, renderer: Callable[[Bush], Renderer] | None = None
    ) -> None:
        self.scene, self.robot, self.bush = scene, robot, Bush(scene.plant)
        self.pose, self.now_ns = scene.poses[0], int(scene.stamps_ns[0]) - FRAME_NS
        self.strokes: list[Stroke] = []
        self.views = 0
        """How often the camera has been moved since the survey."""
        self._frames, self._rng = 0, np.random.default_rng([scene.scenario.seed, 6])
        self.mount_error = _drawn_error(robot, scene.scenario.seed)
        """The true optical frame in the one that the robot reports."""
        self._picture: tuple[Pixels, Floats] | None = None
        self._renderer = (renderer or self._named_renderer)(self.bush)

    def close(self) -> None:
        self._renderer.close()

    def survey(self) -> Iterator[Frame]:
        """Yield the pass that `simulate` records."""
        for pose in self.scene.poses:
            if pose is not self.pose:
                self.pose, self._picture = pose, None
            yield self.frame()

    def frame(self) -> Frame:
        """Return the camera's next frame. In still air only its depth's noise is new."""
        self.now_ns += FRAME_NS
        if self._picture is None or self.scene.scenario.wind:
            self._picture = self.photograph(self.pose)
        self._frames += 1
        frame = self.scene.measured(self._frames - 1, self.pose, self.now_ns, *self._picture)
        return mounted_wrong(frame, self.mount_error)

    def photograph(self, pose: Pose) -> tuple[Pixels, Floats]:
        return self._renderer.photograph(pose, self.scene.sway_at(self.now_ns))

    def wait(self, seconds: float) -> None:
        self.now_ns += round(seconds * NS)

    def move(self, pose: Pose) -> None:
        self.pose, self._picture = pose @ self.mount_error, None
        self.views += 1

    def cut(self, pick: Record) -> Stroke:
        """Take the blade to a pick's `position` and `axis`. Nobody is told what it did."""
        error, luck = self._rng.normal(0, self.robot.arm_error, 3), self._rng.random()
        position = np.add(pick["position"], error).round(6)
        landing = self.bush.landing(
            position, unit(np.array(pick["axis"], float)), self.scene.sway_at(self.now_ns)
        )
        on_stub = landing is not None and landing.flush in self.bush.stubs
        closed = luck >= self.robot.missed_cuts
        landed = pick | {"position": position.tolist()}
        self.strokes.append(Stroke(self.now_ns, landed, landing, closed, on_stub))
        if landing and closed:
            self.bush.cut(landing)
            self._picture = None
        return self.strokes[-1]

    def hear(self, ids: Iterable[str]) -> None:
        """Note the ids that perception holds to be standing, for the score alone."""
        last = {stroke.pick["id"]: stroke for stroke in self.strokes}
        for pick_id in last.keys() & set(ids):
            last[pick_id].returned = True

    def truth(self) -> Truth:
        """Return the row before any cut, with the wind at the survey's frames and at each cut."""
        cuts_ns = [self.now_ns, *(stroke.stamp_ns for stroke in self.strokes)]
        stamps_ns = np.union1d(self.scene.stamps_ns, cuts_ns)
        return replace(self._truth, sway_stamps=stamps_ns / NS, sway=self.scene.sway_at(stamps_ns))

    @cached_property
    def _truth(self) -> Truth:
        return self.scene.truth()

    def _named_renderer(self, bush: Bush) -> Renderer:
        scene = self.scene
        if self.robot.renderer == "gazebo":
            return GazeboCamera(bush, scene.sensor.camera, self.pose)
        return EmbreeCamera(bush, scene.sensor.camera, scene.scenario.seed)


def _drawn_error(robot: Robot, seed: int) -> Pose:
    axis, direction = unit(np.random.default_rng([seed, 9]).normal(size=(2, 3)))
    turn = Rotation.from_rotvec(np.radians(robot.mount_turn) * axis)
    return Pose(turn.as_matrix(), robot.mount_shift * direction)
