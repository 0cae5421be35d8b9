"""What the picking node does while it is active: listen, pick, publish, and explain silence."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

from tea_perception.core.errors import InputError
from tea_perception.cycle.state import DONE, FAULT, WAIT
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import Frame
from tea_perception.output.checks import count_figures, figures
from tea_perception.pipeline import Pipeline
from tea_perception.result import Result
from tea_perception.ros.common.diagnostics import ERROR, OK, WARN, Diagnostics
from tea_perception.ros.common.inputs import Input, image_input, why_silent
from tea_perception.ros.picking.channel import Channel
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
    """`intakes` has one for each of `cameras`, or one under an empty name."""

    def __init__(
        self,
        node: Node,
        settings: Callable[[], Settings],
        pipeline: Pipeline,
        intakes: Mapping[str, Intake],
        outputs: Outputs,
        diagnostics: Diagnostics,
    ) -> None:
        self._node, self._settings, self._pipeline = node, settings, pipeline
        self._outputs, self._diagnostics = outputs, diagnostics
        self._channels = [Channel(name, settings(), intake) for name, intake in intakes.items()]
        self._results, self._frame_id = Meter(), settings().target_frame
        self._last: Callable[[], dict[str, object]] = dict
        """Gives the last result's figures. Candidates cost time to describe, so it runs late."""
        self._ended = False
        """Whether no image has come since a recording's end."""

        # If a step fails, what came before it must not be left listening.
        with ExitStack() as undo:
            self._subscribe(undo)
            self._undo = undo.pop_all()

    def close(self) -> None:
        self.withdraw(FAULT)
        self._undo.close()

    def withdraw(self, state: str) -> None:
        """Publish empty lists: start no new pick."""
        now = self._node.get_clock().now().nanoseconds
        empty = Result(now, self._frame_id, (), Shoots.empty(), Counter(), decide=lambda: state)
        self._outputs.publish(empty)
        self._last = dict

    def _subscribe(self, undo: ExitStack) -> None:
        node = self._node
        self._inputs: list[Input] = []

        def keep(source: Input) -> Input:
            self._inputs.append(undo.enter_context(closing(source)))
            return source

        self._replay = undo.enter_context(closing(Follower(node, self._finish)))
        for channel in self._channels:
            for name in IMAGES:
                receive = partial(self._image, channel, name)
                channel.images[name] = keep(image_input(node, name, receive, channel.name))
            for name in INFOS:
                keep(
                    Input(node, channel.topic(name), CameraInfo, partial(self._info, channel, name))
                )
        moving, static = (partial(self._transforms, name) for name in ("/tf", "/tf_static"))
        self._tf = keep(Input(node, "/tf", TFMessage, moving, queue=_QUEUE))
        latched = QoSProfile(depth=_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        subscription = node.create_subscription(TFMessage, "/tf_static", static, latched)
        undo.callback(node.destroy_subscription, subscription)
        words = {"picked": self._pipeline.picked, "failed": self._failed}
        for name, tell in (words | {"focus": self._pipeline.focus}).items():
            keep(Input(node, f"tea/{name}", String, partial(self._feedback, tell), queue=_QUEUE))
        self._soon = node.create_guard_condition(self._process_all)
        undo.callback(node.destroy_guard_condition, self._soon)
        # Simulated time may stand still, and silence must be noticed all the same.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        undo.callback(
            node.destroy_timer, node.create_timer(CHECK_PERIOD_S, self._check, clock=steady)
        )

    def _image(self, channel: Channel, name: str, message: Message) -> None:
        self._ended = False
        channel.meters[name].tick(stamp_of(message))
        channel.feed.add_image(IMAGES[name], message)
        if channel.feed.waiting:
            self._process(channel)
        self._replay.confirm(channel.topic(name))

    def _info(self, channel: Channel, name: str, message: Message) -> None:
        topic, rectified = [*channel.images.values()][INFOS[name]].topic, self._settings().rectified
        channel.feed.add_info(INFOS[name], for_images(message, topic, rectified))
        channel.readings[f"{channel.topic(name)}, read as"] = reading_of(message, topic, rectified)
        self._replay.confirm(channel.topic(name))

    def _transforms(self, name: str, message: TFMessage) -> None:
        settings, static = self._settings(), name == "/tf_static"
        # A robot's tf is busy, and without a frame to look up only a camera's own links matter.
        wanted = static or settings.target_frame or settings.reach_frame or self._replay.in_lockstep
        for channel in self._channels:
            if wanted or channel.feed.problem:
                channel.feed.add_transforms(message, static=static)
        if self._replay.in_lockstep:
            self._process_all()
            self._replay.confirm(name)
        elif any(channel.feed.waiting for channel in self._channels):
            self._soon.trigger()

    def _feedback(self, tell: Callable[[str], None], message: String) -> None:
        self._pipeline.settings = self._settings()
        try:
            tell(message.data)
        except InputError as error:
            self._node.get_logger().warning(str(error))
        self._outputs.publish_cuts(self._pipeline.take_cuts(), self._frame_id)

    def _failed(self, word: str) -> None:
        if word.strip() == _NEXT_VIEW:
            self._pipeline.skip_view()
        else:
            self._pipeline.failed(word)

    def _process_all(self) -> None:
        for channel in self._channels:
            self._process(channel)

    def _process(self, channel: Channel, *, ended: bool = False) -> None:
        try:
            started, feed = time.perf_counter(), channel.feed
            for frame in (
                _every_frame(feed, ended) if self._replay.in_lockstep else self._newest(feed)
            ):
                self._pick(channel, replace(frame, source=channel.name), started)
                started = time.perf_counter()
        except Exception as error:  # Whatever a frame does, the old picks must not stand.
            self._lose(channel, ERROR, str(error) if isinstance(error, InputError) else repr(error))

    def _newest(self, feed: Feed) -> list[Frame]:
        # Transforms come faster than frames, and would otherwise fall ever further behind.
        self._tf.drain()
        frame = feed.newest(self._settings().transform_timeout)
        return [frame] if frame else []

    def _pick(self, channel: Channel, frame: Frame, started: float) -> None:
        settings = self._pipeline.settings = self._settings()
        if not self._replay.in_lockstep:
            refuse_late(self._node, frame.stamp_ns, settings.max_delay)
        result = self._pipeline.process(frame)
        trusted = not (result.checks.fault or result.checks.held)
        obstacles = partial(self._pipeline.obstacles, frame, result) if trusted else None
        self._outputs.publish(result, frame, obstacles)
        self._outputs.publish_cuts(self._pipeline.take_cuts(), result.frame_id)
        self._results.tick(frame.stamp_ns)
        self._frame_id = result.frame_id
        times = {
            "skew, ms": f"{channel.feed.skew_ns / 1e6:.1f}",
            "processing, ms": f"{1000 * (time.perf_counter() - started):.1f}",
            "delay, ms": f"{(self._node.get_clock().now().nanoseconds - frame.stamp_ns) / 1e6:.1f}",
        }
        self._last = lambda: {
            **({"camera": channel.name} if channel.name else {}),
            "shoots": len(result.shoots),
            "picks": len(result.picks),
            "candidates": len(result.candidates),
            **{f"withheld: {reason}": count for reason, count in result.withheld.items()},
            **figures(result.checks),
            **{f"set-up: {name}": v for name, v in setup_figures(result.checks.setup).items()},
            **times,
        }
        if result.checks.fault:
            channel.judge(ERROR, str(result.checks.fault), working=False)
        elif (result.picks and not channel.name) or frame.has_depth(settings.min_depth):
            channel.judge(OK, summary(result), working=True)
        else:
            blind = "the camera measures no depth: it is too close, covered or in the dark"
            channel.judge(WARN, blind, working=True)
        self._report()

    def _finish(self) -> None:
        """Take the last of a recording that has ended."""
        for channel in self._channels:
            for source in channel.images.values():
                source.drain()
            self._process(channel, ended=True)
        self._ended = True
        for channel in self._channels:
            level, message = OK, "the recording has ended"
            if not self._results.count:
                cause = channel.feed.problem or channel.feed.why_unpaired()
                level, message = ERROR, f"{message}, and gave no usable frame: {cause}"
            self._lose(channel, level, message)

    def _check(self) -> None:
        for source in self._inputs:
            source.adapt()
        self._replay.refresh()
        self._process_all()
        timeout = self._settings().source_timeout
        # In lock-step, time stands still between the player's messages.
        for channel in () if self._ended or self._replay.in_lockstep else self._channels:
            if time.monotonic() - channel.judged_at > timeout:
                self._explain_silence(channel, timeout)
        self._report()

    def _explain_silence(self, channel: Channel, timeout: float) -> None:
        # The two streams of a stopped camera do not fall silent in the same instant.
        silent = [s for n, s in channel.images.items() if channel.meters[n].silent_s > timeout / 2]
        if silent and self._replay.state and all(source.published for source in silent):
            self._lose(channel, WARN, "waiting for the recording's next frame")
        else:
            cause = " ".join(why_silent(self._node, source) for source in silent)
            self._lose(channel, ERROR, cause or channel.feed.why_unpaired())

    def _lose(self, channel: Channel, level: bytes, message: str) -> None:
        """A camera gives no frame. The lists go on for as long as another does."""
        channel.judge(level, message, working=False)
        if not any(each.working for each in self._channels):
            self.withdraw({OK: DONE, WARN: WAIT, ERROR: FAULT}[level])
        self._report()

    def _verdict(self) -> tuple[bytes, str]:
        channels = self._channels
        if len(channels) == 1 or not (ailing := [each for each in channels if each.level != OK]):
            newest = max(channels, key=lambda each: each.judged_at)
            return newest.level, newest.message
        working = any(each.working for each in channels)
        level = WARN if working else max(each.level for each in ailing)
        return level, " ".join(f"Camera {each.name}: {each.message}" for each in ailing)

    def _report(self) -> None:
        level, message = self._verdict()
        if self._diagnostics.due(level):
            values: dict[str, object] = {}
            for channel in self._channels:
                values |= channel.rates() | channel.readings
            values["output, Hz"] = f"{self._results.rate_hz:.1f}"
            values |= {f"cuts: {k}": v for k, v in count_figures(self._pipeline.counts).items()}
            values |= self._last()
            for channel in self._channels:
                values |= channel.losses()
            self._diagnostics.report(level, message, values)


def _every_frame(feed: Feed, ended: bool) -> Iterator[Frame]:
    """Yield what the bag reader would, and raise if the last pair was of no use."""
    unusable = feed.unusable
    for frame in feed.in_order(ended=ended):
        yield frame
        unusable = feed.unusable
    if feed.unusable > unusable:
        raise InputError(feed.problem)
