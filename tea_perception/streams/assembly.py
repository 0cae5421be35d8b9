"""From a pair of image messages to a checked `Frame`: the same live and from a bag."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS, Frame, Placement, check_size
from tea_perception.frames.pose import OPTICAL_IN_BODY, Pose
from tea_perception.frames.registration import register
from tea_perception.settings import Settings
from tea_perception.streams import decoding
from tea_perception.streams.calibrations import axes_of, camera_of
from tea_perception.streams.messages import Message, frame_of, stamp_of

Lookup = Callable[[str, str, int], Pose]
"""(target, source, stamp in ns) to the pose of source in target, or `MissingTransformError`."""
_DIGITS = 10


@dataclass
class Assembler:
    settings: Settings
    lookup: Lookup
    unpack: decoding.Unpack = decoding.unpack
    colour_info: Message | None = None
    depth_info: Message | None = None

    def assemble(self, colour: Message, depth: Message) -> Frame:
        if self.colour_info is None:
            raise InputError("no calibration has arrived on color/camera_info. Remap it.")
        camera, stamp, frame_id = camera_of(self.colour_info), stamp_of(colour), frame_of(colour)
        if frame_of(self.colour_info) not in ("", frame_id) and "optical" in frame_id:
            raise InputError(
                f"the colour image is in {frame_id!r}, but color/camera_info is for "
                f"{frame_of(self.colour_info)!r}. Remap it to this camera's."
            )
        axes = self._optical_in(frame_id) @ axes_of(self.colour_info)
        tf_stamp = stamp + round(self.settings.time_offset * NS)
        # Transforms first: a frame that has to wait for one is then decoded only once.
        target = self._placement(self.settings.target_frame, frame_id, axes, tf_stamp)
        reach = self._placement(self.settings.reach_frame, frame_id, axes, tf_stamp)
        depth_in_colour = self._depth_in_colour(frame_id, frame_of(depth), tf_stamp)

        rgb = decoding.decode_colour(colour, self.unpack)
        depth_m = decoding.decode_depth(depth, self.unpack)
        depth_camera = camera
        if self.depth_info is not None and frame_of(self.depth_info) in ("", frame_of(depth)):
            depth_camera = camera_of(self.depth_info)
            depth_axes = self._optical_in(frame_of(depth)) @ axes_of(self.depth_info)
            turned = not np.array_equal(depth_axes.rotation, axes.rotation)
            if depth_camera != camera or frame_of(depth) != frame_id or turned:
                check_size("depth", depth_m.shape, depth_camera)
                depth_pose = axes.inverse() @ depth_in_colour @ depth_axes
                depth_m = register(depth_m, depth_camera, camera, depth_pose)
        elif depth_m.shape != rgb.shape[:2]:
            raise InputError(
                f"depth is {depth_m.shape[1]}×{depth_m.shape[0]} and colour {rgb.shape[1]}×"
                f"{rgb.shape[0]}, but no calibration for depth in {frame_of(depth)!r} has arrived "
                "on depth/camera_info. Remap or record it, or align depth to colour in the driver."
            )
        return Frame(rgb, depth_m, camera, stamp, frame_id, target, reach, axes, depth_camera.fx)

    def _depth_in_colour(self, colour_frame: str, depth_frame: str, stamp: int) -> Pose:
        if depth_frame == colour_frame:
            return Pose.identity()
        if self.depth_info is None or frame_of(self.depth_info) not in ("", depth_frame):
            raise InputError(
                f"depth is in {depth_frame!r} but colour is in {colour_frame!r}, and nothing for "
                "that frame has arrived on depth/camera_info. Remap it, or start the camera with "
                "align_depth.enable:=true."
            )
        return self.lookup(colour_frame, depth_frame, stamp)

    def _placement(self, parent: str, frame_id: str, axes: Pose, stamp: int) -> Placement | None:
        if not parent:
            return None
        parent = parent.lstrip("/")
        pose = self.lookup(parent, frame_id, stamp) @ axes
        # tf2 and our own buffer differ in the last bit. That can move a reader's window by a step
        # of its interpolation, and the map then differs by tenths of a millimetre.
        rotation, translation = (part.round(_DIGITS) + 0.0 for part in vars(pose).values())
        return Placement(parent, Pose(rotation, translation))

    def _optical_in(self, frame_id: str) -> Pose:
        if self.settings.camera_axes == "auto" and "optical" not in frame_id:
            raise InputError(
                f"the image frame {frame_id!r} has no 'optical' in its name, so its axes are "
                "unknown. Set camera_axes to 'optical' (z forward) or 'body' (x forward, as "
                "Gazebo stamps by default)."
            )
        return OPTICAL_IN_BODY if self.settings.camera_axes == "body" else Pose.identity()
