"""The RealSense SDK's `.bag` and `.db3` recordings, with their own frames and depth unit."""

import logging
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from tea_perception.core.errors import InputError
from tea_perception.frames.depth_units import MILLIMETRE
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.sources.bag_file import BagFile
from tea_perception.sources.bag_topics import CameraTopics, find_camera
from tea_perception.streams import encoding
from tea_perception.streams.decoding import decode_depth
from tea_perception.streams.messages import Message, pose_of, stamp_of

COLOUR_FRAME = "camera_color_optical_frame"
DEPTH_FRAME = "camera_depth_optical_frame"
_NOT_IN_STEP = (
    "this recording's colour and depth sensors are not in step, so each image is paired with "
    "the depth that arrived nearest to it. Its points hold only if the camera stood still."
)
_IN_STEP_NS = NS // 100
_log = logging.getLogger(__name__)


def is_sdk_recording(topics: CameraTopics) -> bool:
    return bool(re.match(r"/device_\d+/sensor_\d+/Depth_\d+/image/data", topics.depth))


def sdk_messages(bag: BagFile, topics: CameraTopics) -> Iterator[tuple[str, int | None, Message]]:
    """Yield what a ROS driver would have published, under the node's topic names."""

    def first(pattern: str) -> Message:
        for _, _, message in bag.read([t for t in bag.types if re.fullmatch(pattern, t)]):
            return message
        raise InputError(f"this RealSense recording has no topic like {pattern}")

    colour, depth = (topic.partition("/image/data")[0] for topic in (topics.colour, topics.depth))
    try:
        unit_m = float(first(rf"{depth.rpartition('/')[0]}/option/Depth.Units/value").data)
        to_colour, to_depth = (_from_reference(first(f"{s}/tf/.+")) for s in (colour, depth))
    except (KeyError, ValueError) as error:
        raise InputError(f"this RealSense recording's calibration is unusable: {error}") from error
    extrinsics = encoding.transforms(0, COLOUR_FRAME, DEPTH_FRAME, to_colour @ to_depth.inverse())
    yield "/tf_static", None, extrinsics
    for name, stream, frame in ("color", colour, COLOUR_FRAME), ("depth", depth, DEPTH_FRAME):
        info = first(f"{stream}/(info|image)/camera_info")
        yield f"{name}/camera_info", None, replace(info, header=encoding.header(0, frame))

    beat = _depth_beat(bag, topics)
    for topic, time_ns, image in bag.read([topics.colour, topics.depth]):
        stamp = stamp_of(image)
        if beat:
            start, period = beat
            stamp = (
                time_ns
                if topic == topics.depth
                else start + round((time_ns - start) / period) * period
            )
            beat = (time_ns, period) if topic == topics.depth else beat
        if topic == topics.colour:
            yield (
                "color/image",
                time_ns,
                replace(image, header=encoding.header(stamp, COLOUR_FRAME)),
            )
        else:
            metres = decode_depth(image) * np.float32(unit_m / MILLIMETRE)
            head = encoding.header(stamp, DEPTH_FRAME)
            yield "depth/image", time_ns, encoding.image(head, metres, "32FC1")


def is_never_in_step(path: Path) -> bool:
    """Whether the stamps of a recording's two sensors never meet. If so, it warns."""
    with closing(BagFile(path)) as bag:
        return _depth_beat(bag, find_camera(bag)) is not None


def _from_reference(message: Message) -> Pose:
    """Return the transform from the device's reference into one stream's frame."""
    if not hasattr(message, "data"):
        return pose_of(message)
    # A `.db3` has it as text, with the rotation column by column.
    fields = dict(field.split("=") for field in message.data.split(";"))
    rotation, shift = (np.array(fields[k].split(","), float) for k in ("rotation", "translation"))
    return Pose(rotation.reshape(3, 3).T, shift.reshape(3))


def _depth_beat(bag: BagFile, topics: CameraTopics) -> tuple[int, int] | None:
    """Return when depth first arrived and its period, if the two sensors' stamps never meet."""
    opening = islice(bag.read([topics.colour, topics.depth]), 60)
    records = [(topic, time_ns, stamp_of(image)) for topic, time_ns, image in opening]
    colours = [stamp for topic, _, stamp in records if topic == topics.colour]
    depths = np.array([times for topic, *times in records if topic == topics.depth])
    if len(depths) < 2 or any(np.abs(depths[:, 1] - s).min() <= _IN_STEP_NS for s in colours):
        return None
    _log.warning(_NOT_IN_STEP)
    return int(depths[0, 0]), max(int(np.median(np.diff(depths[:, 0]))), 1)
