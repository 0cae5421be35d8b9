"""A RealSense driver for machines without realsense-ros."""

import sys
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rclpy.node import Node

from tea_perception.core.errors import needs_extra
from tea_perception.core.options import check_ranges, option
from tea_perception.frames.pose import OPTICAL_IN_BODY
from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.ros.common.conversion import from_rosbags
from tea_perception.ros.common.diagnostics import ERROR, OK, Diagnostics
from tea_perception.ros.common.parameters import Parameters
from tea_perception.ros.common.running import run_node
from tea_perception.streams import encoding

if TYPE_CHECKING:
    from tea_perception.sources.realsense import RealSense

SILENCE_S = 3.0
"""Without a frame for this long, the camera is opened afresh."""
RETRY_S = 1.0


@dataclass(frozen=True)
class RealSenseSettings:
    preset: str = option("d405", "Resolutions to ask for.", choices=("d405", "d435"))
    rate: int = option(30, "Frames a second.", 5, 90)
    max_skew: float = option(
        0.017, "Largest gap between colour and depth, s. Half a frame's period caps it.", 0, 0.1
    )
    serial: str = option("", "Which camera, if there are several.")
    recording: str = option("", "An SDK recording to play in a loop, in place of a camera.")
    camera_name: str = option("camera", "The start of the frame ids.")

    def __post_init__(self) -> None:
        check_ranges(self)


class RealSenseNode(Node):
    """`sdk_context` is for a caller that has added devices of its own."""

    def __init__(self, sdk_context: Any = None, **options: Any) -> None:
        with needs_extra("realsense", "the RealSense node"):
            from tea_perception.sources import realsense
        super().__init__("realsense_node", **options)
        self._sdk, self._sdk_context = realsense, sdk_context
        self._settings = Parameters(self, RealSenseSettings()).values
        self._publisher, self._diagnostics = CameraPublisher(self), Diagnostics(self)
        self._camera: RealSense | None = None
        self._heard_at, self._problem = -RETRY_S, ""
        name = self._settings.camera_name
        self._frame_id = f"{name}_color_optical_frame"
        link = encoding.transforms(0, f"{name}_color_frame", self._frame_id, OPTICAL_IN_BODY)
        self._publisher.publish("/tf_static", from_rosbags(link))

    def step(self) -> bool:
        """Publish the next frame, or try to get the camera back. It is never done."""
        try:
            if self._camera:
                self._forward(self._camera)
            elif time.monotonic() - self._heard_at < RETRY_S:
                time.sleep(0.1)
            else:
                settings = self._settings
                self._camera = self._sdk.RealSense(
                    settings.preset,
                    settings.rate,
                    settings.serial,
                    settings.recording,
                    self._sdk_context,
                    max_skew_s=settings.max_skew,
                )
                self._heard_at = time.monotonic()
        except self._sdk.DisconnectedError as error:
            self._close()
            self._heard_at, self._problem = time.monotonic(), str(error)
        level = ERROR if self._problem else OK
        if self._diagnostics.due(level):
            self._diagnostics.report(level, self._problem or "streaming", {})
        return False

    def destroy_node(self) -> None:
        self._close()
        super().destroy_node()

    def _forward(self, camera: "RealSense") -> None:
        if (pair := camera.read(0.1)) is None:
            if time.monotonic() - self._heard_at > SILENCE_S:
                cause = (
                    "colour and depth are never within max_skew of each other"
                    if camera.unpaired
                    else "no frames come"
                )
                raise self._sdk.DisconnectedError(f"{cause}; opening the camera again")
            return
        self._heard_at, self._problem = time.monotonic(), ""
        age_ns = round(1e6 * self._sdk.age_ms(pair[0], 1000 * time.time()))
        stamp_ns = max(self.get_clock().now().nanoseconds - age_ns, 0)
        for topic, message in encoding.messages_of(
            camera.frame(*pair, stamp_ns, self._frame_id), float_depth=True
        ):
            self._publisher.publish(topic, from_rosbags(message))

    def _close(self) -> None:
        if self._camera:
            self._camera.close()
        self._camera = None


def main() -> int:
    return run_node(RealSenseNode, RealSenseNode.step)


if __name__ == "__main__":
    sys.exit(main())
