"""Measure the node under a 30 Hz camera, and how the pipeline's time grows with shoots and tracks.

./run python tools/load_benchmark.py [--health-model M]
"""

import argparse
import secrets
import time
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from vision_msgs.msg import Detection2DArray, Detection3DArray

from tea_perception import Frame, Pipeline, Placement, Pose, Settings, open_source
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import NS
from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.ros.common.conversion import from_rosbags
from tea_perception.ros.harness.isolation import isolate
from tea_perception.ros.harness.listener import Listener
from tea_perception.ros.harness.processes import node_process, resident_mb
from tea_perception.simulation.truth import FRAME_ID
from tea_perception.sources.looping import back_and_forth
from tea_perception.sources.opening import BUNDLED
from tea_perception.streams.encoding import messages_of

SECONDS = 20
WORLD = Settings(target_frame=FRAME_ID)


def node_under_load(frames: list[Frame], health_model: str) -> None:
    """The camera and the subscriber are this process, and share the cores with the node."""
    isolate(Path(__file__).with_name("loopback.xml"))
    rclpy.init()
    namespace, executor = f"/load_{secrets.token_hex(4)}", SingleThreadedExecutor()
    listener, delays_ms, first_pick = Listener(namespace=namespace), [], []
    executor.add_node(listener)
    listener.destroy_subscription(listener.points)

    def heard(data: bytes) -> None:
        # Unpacking a whole list takes a subscriber milliseconds, which are not the node's.
        seconds, nanoseconds = np.frombuffer(data, "<u4", 2, 4).tolist()
        if len(data) > 200:
            delays_ms.append((time.time_ns() - seconds * NS - nanoseconds) / 1e6)
            first_pick.append(time.monotonic())

    listener.create_subscription(Detection3DArray, "tea/picking_points", heard, 10, raw=True)
    diseases: list[bytes] = []
    listener.create_subscription(Detection2DArray, "tea/diseases", diseases.append, 10, raw=True)
    health = node_process("health_node", namespace, {"model": health_model})
    camera = CameraPublisher(listener)
    ready = [{t: from_rosbags(m) for t, m in messages_of(f)} for f in frames]
    started = time.monotonic()
    picking = node_process("picking_node", namespace, {"target_frame": FRAME_ID})
    with picking as node, health if health_model else nullcontext():
        for index, messages in enumerate(islice(back_and_forth(ready), 30 * SECONDS)):
            now = listener.get_clock().now().to_msg()
            for name, message in messages.items():
                getattr(message, "transforms", [message])[0].header.stamp = now
                if name != "/tf_static" or not index:
                    camera.publish(name, message)
            while (wait := started + (index + 1) / 30 - time.monotonic()) > 0:
                executor.spin_once(wait)
        memory = resident_mb(node.pid)
    statuses = [status for status in listener.statuses if status.name.endswith("picking_node")]
    reports = [{pair.key: pair.value for pair in status.values} for status in statuses]
    processing = np.median([float(r["processing, ms"]) for r in reports if "processing, ms" in r])
    early, late = np.array_split(delays_ms, 2)
    print(
        f"First pick {first_pick[0] - started:.1f} s after start; {memory:.0f} MB resident; "
        f"{len(delays_ms) / (first_pick[-1] - first_pick[0]):.1f} lists a second\n"
        f"Processing {processing:.1f} ms; stamp to subscriber, 95th percentile "
        f"{np.percentile(delays_ms, 95):.1f} ms; median {np.median(early):.1f} ms in the first "
        f"half and {np.median(late):.1f} ms in the second"
    )
    if health_model:
        print(f"{len(diseases)} lists of diseases in {SECONDS} s")


def after_detection_ms(frame: Frame, shoots: Shoots, tracks: int) -> float:
    """Leave that many tracks behind along a row, then time a still view."""
    assert frame.target
    pipeline = Pipeline(replace(WORLD, id_lifetime=3600.0), detect=lambda *_: shoots)
    stops, times = -(-tracks // len(shoots)), []
    for index in range(3 * stops + 60):
        along = Pose(np.eye(3), np.array([2.0 * min(index // 3, stops - 1), 0, 0]))
        target = Placement(FRAME_ID, along @ frame.target.pose)
        # On the way the image is black, or the check would find that the scene does not move.
        rgb = frame.rgb if index >= 3 * stops else np.zeros_like(frame.rgb)
        depth_m = frame.depth_m + np.float32(1e-6 * index)
        pipeline.process(
            replace(frame, rgb=rgb, depth_m=depth_m, stamp_ns=index * NS // 10, target=target)
        )
        times.append(1000 * sum(pipeline.seconds.values()))
    return float(np.median(times[-40:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--health-model", default="", help="run health_node beside it")
    health_model, frames = parser.parse_args().health_model, list(open_source(BUNDLED, WORLD))
    node_under_load(frames, health_model)
    # A low threshold gives as many distinct boxes as are wanted.
    candidates = Detector()(frames[0].rgb, 0.002)
    for shoots, tracks in (30, 30), (300, 300), (30, 300), (30, 3000):
        assert len(candidates) >= shoots
        taken = after_detection_ms(frames[0], candidates[np.arange(shoots)], tracks)
        print(f"{shoots} shoots in view, {tracks} met: {taken:.2f} ms after detection")


if __name__ == "__main__":
    main()
