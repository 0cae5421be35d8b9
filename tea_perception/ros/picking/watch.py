"""What the picking node does while it is active: listen, pick, publish, and explain silence."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from tea_perception.core.errors import InputError
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import Frame
from tea_perception.output.checks import count_figures, figures
from tea_perception.pipeline import Pipeline
from tea_perception.result import Result
from tea_perception.ros.common.diagnostics import ERROR, OK, WARN, Diagnostics
from tea_perception.ros.common.inputs import Input, image_input, why_silent
from tea_perception.ros.picking.lateness import refuse_late
from tea_perception.ros.picking.meters import Meter
from tea_perception.ros.picking.outputs import Outputs
from tea_perception.ros.picking.summary import summary
from tea_perception.ros.replay.link import Follower
from tea_perception.settings import Settings
from tea_perception.setup_check.figures import setup_figures
from tea_perception.streams.calibrations import for_images, reading_of
from tea_perception.streams.feed import Feed
from tea_perception.streams.intake import Intake
from tea_perception.streams.messages import Message, stamp_of
from tea_perception.streams.topics import IMAGES, INFOS

CHECK_PERIOD_S = 0.1
_QUEUE = 100
_NEXT_VIEW = "next_view"
"""On `tea/failed`, in place of an id: the camera cannot go there."""


class Watch:
    def __init__(
        self,
        node: Node,
        settings: Callable[[], Settings],
        pipeline: Pipeline,
        intake: Intake,
        outputs: Outputs,
        diagnostics: Diagnostics,
    ) -> None:
        self._node, self._settings, self._pipeline = node, settings, pipeline
        self._outputs, self._diagnostics = outputs, diagnostics
        self._feed = Feed(settings(), intake)
        self._meters, self._results = {name: Meter() for name in IMAGES}, Meter()
        self._frame_id = settings().target_frame
        self._verdict, self._verdict_at = (WARN, "waiting for the first frame"), time.monotonic()
        self._last: Callable[[], dict[str, object]] = dict
        """Gives the last result's figures. Candidates cost time to describe, so it runs late."""
        self._readings: dict[str, str] = {}
        self._ended = False
        """Whether no image has come since a recording's end."""

        # If a step fails, what came before it must not be left listening.
        with ExitStack() as undo:
            self._subscribe(undo)
            self._undo = undo.pop_all()

    def close(self) -> None:
        self.withdraw()
        self._undo.close()

    def withdraw(self) -> None:
        """Publish empty lists: start no new pick."""
        now = self._node.get_clock().now().nanoseconds
        self._outputs.publish(Result(now, self._frame_id, (), Shoots.empty(), Counter()))
        self._last = dict

    def _subscribe(self, undo: ExitStack) -> None:
        node = self._node
        self._inputs: list[Input] = []

        def keep(source: Input) -> Input:
            self._inputs.append(undo.enter_context(closing(source)))
            return source

        self._replay = undo.enter_context(closing(Follower(node, self._finish)))
        self._images = [keep(image_input(node, n, partial(self._image, n))) for n in IMAGES]
        for name in INFOS:
            keep(Input(node, name, CameraInfo, partial(self._info, name)))
        moving, static = (partial(self._transforms, name) for name in ("/tf", "/tf_static"))
        self._tf = keep(Input(node, "/tf", TFMessage, moving, queue=_QUEUE))
        latched = QoSProfile(depth=_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        subscription = node.create_subscription(TFMessage, "/tf_static", static, latched)
        undo.callback(node.destroy_subscription, subscription)
        for name, tell in ("picked", self._pipeline.picked), ("failed", self._failed):
            keep(Input(node, f"tea/{name}", String, partial(self._feedback, tell), queue=_QUEUE))
        self._soon = node.create_guard_condition(self._process)
        undo.callback(node.destroy_guard_condition, self._soon)
        # Simulated time may stand still, and silence must be noticed all the same.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        undo.callback(
            node.destroy_timer, node.create_timer(CHECK_PERIOD_S, self._check, clock=steady)
        )

    def _image(self, name: str, message: Message) -> None:
        self._ended = False
        self._meters[name].tick(stamp_of(message))
        self._feed.add_image(IMAGES[name], message)
        if self._feed.waiting:
            self._process()
        self._replay.confirm(name)

    def _info(self, name: str, message: Message) -> None:
        topic, rectified = self._images[INFOS[name]].topic, self._settings().rectified
        self._feed.add_info(INFOS[name], for_images(message, topic, rectified))
        self._readings[f"{name}, read as"] = reading_of(message, topic, rectified)
        self._replay.confirm(name)

    def _transforms(self, name: str, message: TFMessage) -> None:
        settings, static = self._settings(), name == "/tf_static"
        # A robot's tf is busy, and without a frame to look up only a camera's own links matter.
        wanted = static or settings.target_frame or settings.reach_frame or self._feed.problem
        if self._replay.in_lockstep:
            self._feed.add_transforms(message, static=static)
            self._process()
            self._replay.confirm(name)
        elif wanted:
            self._feed.add_transforms(message, static=static)
            if self._feed.waiting:
                self._soon.trigger()

    def _feedback(self, tell: Callable[[str], None], message: String) -> None:
        self._pipeline.settings = self._settings()
        try:
            tell(message.data)
        except InputError as error:
            self._node.get_logger().warning(str(error))

    def _failed(self, word: str) -> None:
        if word.strip() == _NEXT_VIEW:
            self._pipeline.skip_view()
        else:
            self._pipeline.failed(word)

    def _process(self, *, ended: bool = False) -> None:
        try:
            started = time.perf_counter()
            for frame in self._every_frame(ended) if self._replay.in_lockstep else self._newest():
                self._pick(frame, started)
                started = time.perf_counter()
        except Exception as error:  # Whatever a frame does, the old picks must not stand.
            self.withdraw()
            self._judge(ERROR, str(error) if isinstance(error, InputError) else repr(error))

    def _newest(self) -> list[Frame]:
        # Transforms come faster than frames, and would otherwise fall ever further behind.
        self._tf.drain()
        frame = self._feed.newest(self._settings().transform_timeout)
        return [frame] if frame else []

    def _every_frame(self, ended: bool) -> Iterator[Frame]:
        """Yield what the bag reader would, and raise if the last pair was of no use."""
        unusable = self._feed.unusable
        for frame in self._feed.in_order(ended=ended):
            yield frame
            unusable = self._feed.unusable
        if self._feed.unusable > unusable:
            raise InputError(self._feed.problem)

    def _pick(self, frame: Frame, started: float) -> None:
        settings = self._pipeline.settings = self._settings()
        if not self._replay.in_lockstep:
            refuse_late(self._node, frame.stamp_ns, settings.max_delay)
        result = self._pipeline.process(frame)
        self._outputs.publish(result, frame)
        self._results.tick(frame.stamp_ns)
        self._frame_id = result.frame_id
        times = {
            "skew, ms": f"{self._feed.skew_ns / 1e6:.1f}",
            "processing, ms": f"{1000 * (time.perf_counter() - started):.1f}",
            "delay, ms": f"{(self._node.get_clock().now().nanoseconds - frame.stamp_ns) / 1e6:.1f}",
        }
        self._last = lambda: {
            "shoots": len(result.shoots),
            "picks": len(result.picks),
            "candidates": len(result.candidates),
            **{f"withheld: {reason}": count for reason, count in result.withheld.items()},
            **figures(result.checks),
            **{f"set-up: {name}": v for name, v in setup_figures(result.checks.setup).items()},
            **times,
        }
        if result.checks.fault:
            self._judge(ERROR, str(result.checks.fault))
        elif result.picks or frame.has_depth(settings.min_depth):
            self._judge(OK, summary(result))
        else:
            self._judge(
                WARN, "the camera measures no depth: it is too close, covered or in the dark"
            )

    def _finish(self) -> None:
        """Take the last of a recording that has ended."""
        for source in self._images:
            source.drain()
        self._process(ended=True)
        self.withdraw()
        self._ended = True
        if self._results.count:
            self._judge(OK, "the recording has ended")
        else:
            cause = self._feed.problem or self._feed.why_unpaired()
            self._judge(ERROR, f"the recording has ended, and gave no usable frame: {cause}")

    def _check(self) -> None:
        for source in self._inputs:
            source.adapt()
        self._replay.refresh()
        self._process()
        timeout = self._settings().source_timeout
        # In lock-step, time stands still between the player's messages.
        excused = self._ended or self._replay.in_lockstep
        if excused or time.monotonic() - self._verdict_at <= timeout:
            self._report()
            return
        # The two streams of a stopped camera do not fall silent in the same instant.
        silent = [s for s in self._images if self._meters[s.name].silent_s > timeout / 2]
        self.withdraw()
        if silent and self._replay.state and all(source.published for source in silent):
            self._judge(WARN, "waiting for the recording's next frame")
        else:
            cause = " ".join(why_silent(self._node, source) for source in silent)
            self._judge(ERROR, cause or self._feed.why_unpaired())

    def _judge(self, level: bytes, message: str) -> None:
        self._verdict, self._verdict_at = (level, message), time.monotonic()
        self._report()

    def _report(self) -> None:
        if self._diagnostics.due(self._verdict[0]):
            values = {f"{name}, Hz": f"{meter.rate_hz:.1f}" for name, meter in self._meters.items()}
            values["output, Hz"] = f"{self._results.rate_hz:.1f}"
            values |= {f"cuts: {k}": v for k, v in count_figures(self._pipeline.counts).items()}
            dropped = {f"missed: {name}": meter.missed for name, meter in self._meters.items()}
            dropped |= {f"dropped: {reason}": n for reason, n in self._feed.dropped.items()}
            self._diagnostics.report(
                *self._verdict, {**values, **self._readings, **self._last(), **dropped}
            )
