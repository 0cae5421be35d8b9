"""A simulated row with a wrist camera and a blade, for a planner to pick."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from vision_msgs.msg import Detection3DArray

from tea_perception.core.errors import InputError, needs_extra
from tea_perception.core.grades import GRADES
from tea_perception.core.options import check_ranges, option, same_option
from tea_perception.evaluation.stated import stated_pick
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.output.records import Record
from tea_perception.ros.common import conversion
from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.ros.common.diagnostics import OK, WARN, Diagnostics
from tea_perception.ros.common.parameters import Parameters
from tea_perception.ros.common.running import run_node
from tea_perception.ros.harness.listener import record_of
from tea_perception.ros.replay.link import Leader
from tea_perception.simulation.harvest.options import Robot
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.truth import FRAME_ID, prepare_folder
from tea_perception.simulation.world import FRAME_RATE_HZ
from tea_perception.streams.encoding import messages_of

_POLL_S = 0.05
_QUEUE = 100
_ARMS = "arm", "arm2"
"""The first carries the camera."""
_Act = Callable[[Pose], None]
_MAX_M = 100.0
_SCORE_PERIOD_S = 2.0
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@dataclass(frozen=True)
class RowSettings:
    seed: int = same_option(Scenario, "seed")
    frames: int = option(20, "Of the survey pass.", 1, 10_000)
    wind: float = same_option(Scenario, "wind")
    arm_error: float = same_option(Robot, "arm_error")
    missed_cuts: float = same_option(Robot, "missed_cuts")
    renderer: str = same_option(Robot, "renderer")
    pick_standard: str = option(
        "", "The least grade of the shoots that yield counts.", choices=("", *GRADES)
    )
    trim: bool = option(True, "Whether it counts longer ones too.")
    out: str = option("", "A folder that gets `truth.json` and `cuts.jsonl` when the node stops.")

    def __post_init__(self) -> None:
        check_ranges(self)


class RowNode(Node):
    """Each frame waits for the picking node, and advances `/clock` by its period.

    `renderer` stands in for the one that the parameter names.
    """

    def __init__(self, renderer: Callable[..., Any] | None = None) -> None:
        with needs_extra("simulation", "the row node"):
            from tea_perception.evaluation.harvest_report import Outcome
            from tea_perception.simulation.harvest.row import Row
            from tea_perception.simulation.scene import Scene
        super().__init__("row_node")
        self._settings = settings = Parameters(self, RowSettings()).values
        self._out = Path(settings.out).expanduser() if settings.out else None
        if self._out:
            prepare_folder(self._out)
        scene = Scene(Scenario(settings.seed, frames=settings.frames, wind=settings.wind))
        robot = Robot(settings.arm_error, settings.missed_cuts, settings.renderer)
        self._row = Row(scene, robot, renderer)
        self._judge = partial(Outcome.of, self._row, settings.pick_standard, settings.trim)
        self._figures: dict[str, str] = {}
        self._scored, self._scored_at, self._refusal = (-1, -1), -_SCORE_PERIOD_S, ""
        self._listed: dict[str, Record] = {}
        self._commands: deque[tuple[str, _Act, PoseStamped]] = deque(maxlen=_QUEUE)

        self._camera, self._link = CameraPublisher(self), Leader(self)
        self._diagnostics = Diagnostics(self)
        self._ticks = self.create_publisher(Clock, "/clock", 1)
        self._done = {a: self.create_publisher(PoseStamped, f"{a}/done", _LATCHED) for a in _ARMS}
        acts = {"arm/view": self._row.move} | {f"{arm}/cut": self._cut for arm in _ARMS}
        for name, act in acts.items():
            arm = name.partition("/")[0]
            self.create_subscription(PoseStamped, name, partial(self._queue, arm, act), _QUEUE)
        self.create_subscription(Detection3DArray, "tea/picking_points", self._remember, _QUEUE)
        self._steps = self._run()

    def advance(self) -> bool:
        next(self._steps)
        assert self.executor
        self.executor.spin_once(_POLL_S)
        return False

    def destroy_node(self) -> None:
        self._row.close()
        outcome = self._judge()
        print(f"Simulated\n{outcome.report().table()}", flush=True)
        if self._out:
            outcome.write(self._out, self._row)
        super().destroy_node()

    def _run(self) -> Iterator[None]:
        yield from self._link.begin(lockstep=True)
        for frame in self._row.survey():
            yield from self._send(frame)
        for arm in _ARMS:
            self._answer(arm)
        while True:
            # Simulated time never runs faster than the real one.
            due = time.monotonic() + 1 / FRAME_RATE_HZ
            if self._commands:
                self._obey(*self._commands.popleft())
            yield from self._send(self._row.frame())
            self._report()
            while time.monotonic() < due:
                yield

    def _send(self, frame: Frame) -> Iterator[None]:
        self._ticks.publish(Clock(clock=conversion.header(frame.stamp_ns, "").stamp))
        for topic, message in messages_of(frame):
            yield from self._link.hand_over(self._camera, topic, conversion.from_rosbags(message))

    def _queue(self, arm: str, act: _Act, message: PoseStamped) -> None:
        self._commands.append((arm, act, message))

    def _remember(self, picks: Detection3DArray) -> None:
        self._listed |= {pick["id"]: pick for pick in record_of(picks)["picks"]}

    def _obey(self, arm: str, act: _Act, message: PoseStamped) -> None:
        """A pose that is refused is answered all the same, so that no planner waits for ever."""
        try:
            act(_pose_in_row(message))
            self._refusal = ""
        except InputError as error:
            self._refusal = f"the arm stays where it is: {error}"
        self._answer(arm)

    def _cut(self, pose: Pose) -> None:
        pick = stated_pick(pose, self._listed.values(), self._row.truth(), self._row.now_ns / NS)
        self._row.hear([pick["id"]])
        self._row.cut(pick)

    def _answer(self, arm: str) -> None:
        row = self._row
        self._done[arm].publish(
            conversion.pose_stamped(conversion.header(row.now_ns, FRAME_ID), row.pose)
        )

    def _report(self) -> None:
        progress = self._row.views, len(self._row.strokes)
        if progress != self._scored and time.monotonic() - self._scored_at > _SCORE_PERIOD_S:
            self._figures = {k.lower(): v for k, v in self._judge().report().figures().items()}
            self._scored, self._scored_at = progress, time.monotonic()
        level = WARN if self._refusal else OK
        if self._diagnostics.due(level):
            score = "simulated: good cuts {good cuts}; yield {yield}".format_map(self._figures)
            self._diagnostics.report(level, self._refusal or score, self._figures)


def _pose_in_row(message: PoseStamped) -> Pose:
    if (frame_id := message.header.frame_id.lstrip("/")) != FRAME_ID:
        raise InputError(f"the pose is in {frame_id[:40]!r}, but it must be in {FRAME_ID!r}")
    point, turn = message.pose.position, message.pose.orientation
    pose = Pose.from_quaternion([point.x, point.y, point.z], [turn.x, turn.y, turn.z, turn.w])
    if abs(pose.translation).max() > _MAX_M:
        raise InputError(f"{pose.translation.tolist()} is far from the row; use metres")
    return pose


def main() -> int:
    return run_node(RowNode, RowNode.advance)


if __name__ == "__main__":
    sys.exit(main())
