"""The node that looks for diseases in a colour image now and then. It has no part in picking."""

import os
import sys
import time
from dataclasses import dataclass

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from vision_msgs.msg import Detection2DArray

from tea_perception.core.errors import InputError
from tea_perception.core.options import check_ranges, option
from tea_perception.health.inspector import Inspector
from tea_perception.models.backends import load_backend
from tea_perception.ros.common.conversion import detections_2d
from tea_perception.ros.common.diagnostics import ERROR, OK, WARN, Diagnostics
from tea_perception.ros.common.inputs import image_input, why_silent
from tea_perception.ros.common.parameters import Parameters
from tea_perception.ros.common.running import run_node
from tea_perception.settings import DEVICES
from tea_perception.streams.decoding import decode_colour
from tea_perception.streams.messages import Message

CHECK_PERIOD_S = 0.25
NICENESS = 10
HOW_TO_TRAIN = (
    "No disease weights are shipped. Train on your own photographs with `tea-perception train "
    "--network cbam-tealeafnet --data DIR --out RUN`, run `tea-perception export "
    "RUN/model.safetensors health.onnx`, and set the parameter `model` to that file. See "
    "docs/crop-health.md."
)


@dataclass(frozen=True)
class HealthSettings:
    model: str = option("", "Your disease model, `.onnx` or `.safetensors`. Required.")
    device: str = option("cpu", "Where the network runs.", choices=DEVICES)
    threads: int = option(1, "CPU threads of the network.", 1, 256)
    threshold: float = option(0.0, "Least score of a finding. 0: the model's.", 0, 1, live=True)
    rate: float = option(1.0, "Most images inspected a second.", 0.001, 30, live=True)
    source_timeout: float = option(
        1.0, "Silence after which input counts as stopped, s.", 0.05, 60, live=True
    )

    def __post_init__(self) -> None:
        check_ranges(self)


class HealthNode(Node):
    """An empty list says that nothing was found, so a failure publishes no list at all."""

    def __init__(self) -> None:
        super().__init__("health_node", allow_undeclared_parameters=True)
        self._settings = Parameters(self, HealthSettings())
        self._inspector = _load(self._settings.values)
        self._publisher = self.create_publisher(Detection2DArray, "tea/diseases", 10)
        self._diagnostics = Diagnostics(self)
        self._verdict, self._last = (WARN, "waiting for the first image"), dict[str, str]()
        self._heard_at, self._inspected_at = time.monotonic(), -float("inf")
        self._input = image_input(self, "color/image", self._receive)
        # Simulated time may stand still, and silence must be noticed all the same.
        self.create_timer(
            CHECK_PERIOD_S, self._check, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _receive(self, image: Message) -> None:
        if not self._publisher.get_subscription_count():
            self._verdict = OK, "idle: nothing subscribes to tea/diseases"
        elif time.monotonic() - self._inspected_at >= 1 / self._settings.values.rate:
            self._inspected_at = time.monotonic()
            try:
                self._inspect(image)
            except Exception as error:  # Whatever one image does, the next gets its turn.
                self._verdict = ERROR, str(error) if isinstance(error, InputError) else repr(error)
        # Taken last, so that a slow network does not pass for a silent camera.
        self._heard_at = time.monotonic()

    def _inspect(self, image: Message) -> None:
        found = self._inspector(decode_colour(image), self._settings.values.threshold)
        names = [self._inspector.info.classes[category] for category in found.category]
        self._publisher.publish(detections_2d(image.header, found.xyxy, names, found.score))
        self._verdict = OK, f"{len(found)} findings"
        self._last = {"processing, ms": f"{1000 * (time.monotonic() - self._inspected_at):.1f}"}

    def _check(self) -> None:
        self._input.adapt()
        level, message = self._verdict
        if time.monotonic() - self._heard_at > self._settings.values.source_timeout:
            level, message = ERROR, why_silent(self, self._input)
        if self._diagnostics.due(level):
            self._diagnostics.report(level, message, self._last)


def _load(settings: HealthSettings) -> Inspector:
    if not settings.model:
        raise InputError(f"health_node needs a model. {HOW_TO_TRAIN}")
    backend = load_backend(settings.model, settings.device, settings.threads)
    if backend.info.task not in Inspector.TASKS:
        raise InputError(f"{settings.model} grades shoots, and finds no diseases. {HOW_TO_TRAIN}")
    return Inspector(backend)


def main() -> int:
    # Where the two nodes share cores, picking goes first.
    os.nice(NICENESS)
    return run_node(HealthNode)


if __name__ == "__main__":
    sys.exit(main())
