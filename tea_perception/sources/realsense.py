"""Frames from a RealSense camera, or from one of its recordings, through its SDK."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyrealsense2 as rs

from tea_perception.core.errors import InputError
from tea_perception.frames.camera import Camera
from tea_perception.frames.frame import Frame
from tea_perception.frames.pose import Pose
from tea_perception.frames.registration import register
from tea_perception.sources.realsense_bag import is_never_in_step

PRESETS = {
    "d405": {"colour": (1280, 720), "depth": (1280, 720)},
    "d435": {"colour": (1280, 720), "depth": (848, 480)},
}
"""At 848×480 a D435 measures from about 0.2 m, and at 1280×720 only from 0.28 m."""


class DisconnectedError(InputError):
    """The camera is not there. It may come back."""


class RealSense:
    """`context` is the SDK's, for a caller that has added devices of its own."""

    def __init__(
        self,
        preset: str,
        rate: int,
        serial: str = "",
        recording: str = "",
        context: Any = None,
        *,
        max_skew_s: float,
    ) -> None:
        config = rs.config()
        if recording:
            path = Path(recording).expanduser()
            if not path.is_file():
                raise InputError(f"{path} does not exist")
            config.enable_device_from_file(str(path), repeat_playback=True)
            config.enable_stream(rs.stream.color)
            config.enable_stream(rs.stream.depth)
        else:
            config.enable_stream(rs.stream.color, *PRESETS[preset]["colour"], rs.format.rgb8, rate)
            config.enable_stream(rs.stream.depth, *PRESETS[preset]["depth"], rs.format.z16, rate)
        try:
            context = context or rs.context()
            if not recording:
                config.enable_device(_choose(context, serial))
            self._pipeline = rs.pipeline(context)
        except RuntimeError as error:
            raise DisconnectedError(
                f"the cameras cannot be listed ({error}). Check the cable and librealsense's udev "
                "rules, and close other programs that use the camera."
            ) from error
        try:
            profile = self._pipeline.start(config)
            if not recording:
                _hold_frame_rate(profile.get_device())
            rate = profile.get_stream(rs.stream.depth).fps()
            # A D405 counts in 0.1 mm, and any device can be set to another unit.
            self._unit_m = np.float32(profile.get_device().first_depth_sensor().get_depth_scale())
        except RuntimeError as error:
            self.close()
            if recording:
                raise InputError(
                    f"{recording} is no colour and depth recording: {error}"
                ) from error
            raise DisconnectedError(
                f"the camera cannot stream preset {preset} at {rate} Hz ({error}). Use a USB 3 "
                "port and cable, and close other programs that use it."
            ) from error
        # Beyond half a period, the partner would be the neighbouring frame's.
        self._max_skew_ms = 1000 * min(max_skew_s, 0.5 / rate)
        self.unpaired = 0
        self._last_number, self._recorded = -1, bool(recording)
        # Such a recording is played all the same, as `pick` reads it. A camera is not.
        self._never_in_step = self._recorded and is_never_in_step(path)

    def read(self, timeout_s: float) -> tuple[Any, Any] | None:
        """Return the next colour and depth frames of the SDK that are of one moment, or None."""
        try:
            arrived, frames = self._pipeline.try_wait_for_frames(round(timeout_s * 1000))
        except RuntimeError as error:
            raise DisconnectedError(f"the camera stopped: {error}") from error
        if not arrived:
            return None
        colour, depth = frames.get_color_frame(), frames.get_depth_frame()
        # The SDK fills a set with the previous colour frame when the new one is late.
        if not (colour and depth) or abs(colour.timestamp - depth.timestamp) > self._max_skew_ms:
            self.unpaired += 1
            return (colour, depth) if colour and depth and self._never_in_step else None
        # A recording of one frame repeats its number.
        if colour.frame_number == self._last_number and not self._recorded:
            return None
        self._last_number, self.unpaired = colour.frame_number, 0
        return colour, depth

    def frame(self, colour: Any, depth: Any, stamp_ns: int, frame_id: str) -> Frame:
        """Return what `read` gave, with depth aligned to colour."""
        rgb = np.asarray(colour.get_data())
        if colour.profile.format() not in (rs.format.rgb8, rs.format.bgr8):
            raise InputError(f"colour is recorded as {colour.profile.format()}; use rgb8 or bgr8")
        rgb = rgb[..., ::-1] if colour.profile.format() == rs.format.bgr8 else rgb
        try:
            link = depth.profile.get_extrinsics_to(colour.profile)
            camera, depth_camera = _camera(colour), _camera(depth)
        except RuntimeError as error:
            raise DisconnectedError(f"the camera gives no calibration: {error}") from error
        depth_in_colour = Pose(np.reshape(link.rotation, (3, 3)).T, np.array(link.translation))
        metres = np.asarray(depth.get_data()) * self._unit_m
        aligned = register(metres, depth_camera, camera, depth_in_colour)
        return Frame(np.array(rgb), aligned, camera, stamp_ns, frame_id)

    def close(self) -> None:
        # Stopping fails for a camera that has been unplugged, or has not started.
        with suppress(RuntimeError):
            self._pipeline.stop()


def age_ms(frame: Any, now_ms: float) -> float:
    """How long ago a frame was exposed, if the SDK has put its stamp on the host's clock."""
    age = now_ms - frame.timestamp
    on_host_clock = frame.get_frame_timestamp_domain() != rs.timestamp_domain.hardware_clock
    return age if on_host_clock and 0 <= age < 1000 else 0.0


def _hold_frame_rate(device: Any) -> None:
    """In dim light a D435 would slow its colour down, out of step with its depth."""
    for sensor in device.query_sensors():
        if sensor.supports(rs.option.auto_exposure_priority):
            sensor.set_option(rs.option.auto_exposure_priority, 0)


def _choose(context: Any, serial: str) -> str:
    found = [device.get_info(rs.camera_info.serial_number) for device in context.query_devices()]
    # An unquoted serial number loses its leading zeros, and realsense-ros writes _ before one.
    matching = [s for s in found if not serial or s.lstrip("0") == serial.lstrip("_0")]
    if len(matching) == 1:
        return str(matching[0])
    if matching:
        raise DisconnectedError(f"there are several cameras, {found}; choose one with `serial`")
    raise DisconnectedError(
        f"no RealSense{f' with serial {serial}' if serial else ''} is plugged in; found {found}"
    )


def _camera(frame: Any) -> Camera:
    lens = frame.profile.as_video_stream_profile().get_intrinsics()
    k = [lens.fx, 0, lens.ppx, 0, lens.fy, lens.ppy, 0, 0, 1]
    return Camera.from_calibration(lens.width, lens.height, k, lens.coeffs, "plumb_bob")
