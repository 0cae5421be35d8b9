"""Frames as messages, bags and folders."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml
from mcap import writer as mcap
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from support.scenes import pipeline, view
from tea_perception import Settings, open_source
from tea_perception.sources.bag_writer import recorded_messages
from tea_perception.streams.encoding import TYPES, header

PLAIN_ROW = Path(__file__).parents[1] / "stored" / "plain_row"
"""`simulate --seed 0 --frames 12 --compressed` of commit 1822e1e. Each frame gives many picks."""
WORLD = Settings(target_frame="world")
ONE_VIEW = Settings(min_good_cut=0.4)
"""One view seldom makes a cut sure enough for the default."""
COLOUR, DEPTH, INFO = "/camera/color/image", "/camera/depth/image", "/camera/color/camera_info"


def records(frames=None, **options):
    """Return (topic, time, message) for a short moving pass."""
    frames = frames or [view(index=index, x=0.004 * index) for index in range(4)]
    return [
        (topic, frame.stamp_ns, message)
        for frame in frames
        for topic, message in recorded_messages(frame, **options)
    ]


def changed(all_records, wanted, change):
    return [(t, ns, change(m) if t == wanted else m) for t, ns, m in all_records]


def restamped(message, shift_ns=0, frame_id=None):
    stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec + shift_ns
    return replace(message, header=header(stamp, frame_id or message.header.frame_id))


def last_cuts(source, settings=WORLD, **topics):
    *_, frame = open_source(source, settings, **topics)
    return [pick.position for pick in pipeline(tracked=False).process(frame).picks]


def write_sqlite(path, all_records):
    with rosbag2.Writer(path, version=8) as writer:
        kinds = {topic: message.__msgtype__ for topic, _, message in all_records}
        links = {t: writer.add_connection(t, kind, typestore=TYPES) for t, kind in kinds.items()}
        for topic, ns, message in all_records:
            writer.write(links[topic], ns, TYPES.serialize_cdr(message, kinds[topic]))
    with closing(sqlite3.connect(next(path.glob("*.db3")))) as database:
        assert database.execute("SELECT count(*) FROM messages").fetchone() == (len(all_records),)


def ros1_store():
    store = get_typestore(Stores.ROS1_NOETIC)
    fields = "geometry_msgs/TransformStamped[] transforms"
    store.register(get_types_from_msg(fields, "tf2_msgs/msg/TFMessage"))
    return store


def write_ros1(path, all_records):
    store = ros1_store()
    with rosbag1.Writer(path) as writer:
        kinds = {topic: message.__msgtype__ for topic, _, message in all_records}
        links = {t: writer.add_connection(t, kind, typestore=store) for t, kind in kinds.items()}
        for topic, ns, message in all_records:
            data = TYPES.cdr_to_ros1(TYPES.serialize_cdr(message, kinds[topic]), kinds[topic])
            writer.write(links[topic], ns, data)


def write_mcap(path, all_records, ros1=False, **options):
    """As a tool other than rosbag2 would, with a JSON channel beside the camera's."""
    store = ros1_store() if ros1 else TYPES
    with path.open("wb") as file:
        writer, channels = mcap.Writer(file, **options), {}
        writer.start()
        notes = writer.register_channel(
            "/notes", "json", writer.register_schema("n", "jsonschema", b"{}")
        )
        for topic, ns, message in all_records:
            kind, version = message.__msgtype__, 1 if ros1 else 2
            if topic not in channels:
                text = store.generate_msgdef(kind, ros_version=version)[0].encode()
                name = kind.replace("/msg/", "/") if ros1 else kind
                schema = writer.register_schema(name, f"ros{version}msg", text)
                channels[topic] = writer.register_channel(topic, "ros1" if ros1 else "cdr", schema)
            data = TYPES.serialize_cdr(message, kind)
            data = TYPES.cdr_to_ros1(data, kind) if ros1 else data
            writer.add_message(channels[topic], ns, bytes(data), ns)
        writer.add_message(notes, 0, b"{}", 0)
        writer.finish()
    return path


def write_folder(folder, frames):
    for name in "color", "depth":
        (folder / name).mkdir(parents=True)
    for index, frame in enumerate(frames):
        Image.fromarray(frame.rgb).save(folder / "color" / f"{index:03}.png", compress_level=1)
        millimetres = np.round(frame.depth_m * 1000).astype(np.uint16)
        Image.fromarray(millimetres).save(folder / "depth" / f"{index:03}.png", compress_level=1)
    camera = frames[0].camera
    calibration = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_matrix": {"rows": 3, "cols": 3, "data": camera.matrix.ravel().tolist()},
        "distortion_model": "plumb_bob",
        "distortion_coefficients": {"rows": 1, "cols": 5, "data": [0.0] * 5},
    }
    (folder / "camera_info.yaml").write_text(yaml.safe_dump(calibration))
    return folder
