"""The node's rows of speed_table.py. Camera and subscriber are this process, on the same cores."""

import secrets
import time
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from vision_msgs.msg import Detection2DArray, Detection3DArray

from tea_perception import Frame, Settings
from tea_perception.frames.frame import NS
from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.ros.common.conversion import from_rosbags
from tea_perception.ros.harness.isolation import isolate
from tea_perception.ros.harness.listener import Listener
from tea_perception.ros.harness.processes import node_process, resident_mb
from tea_perception.sources.looping import back_and_forth
from tea_perception.streams.encoding import messages_of

_EMPTY_LIST_BYTES = 200


def node_rows(
    frames: list[Frame], settings: Settings, health_model: str
) -> Iterator[tuple[str, str, str]]:
    isolate(Path(__file__).parents[1] / "loopback.xml")
    rclpy.init()
    slow, fast = _under_load(frames, settings, 10, 8), _under_load(frames, settings, 30, 15)
    yield "`picking_node`", f"10 Hz: {slow}", f"30 Hz: {fast}"
    if health_model:
        yield (
            "With `health_node`",
            "",
            f"30 Hz: {_under_load(frames, settings, 30, 15, health_model)}",
        )


def _under_load(
    frames: list[Frame], settings: Settings, rate_hz: int, seconds: int, health_model: str = ""
) -> str:
    namespace, executor = f"/load_{secrets.token_hex(4)}", SingleThreadedExecutor()
    listener, delays_ms, heard_at = Listener(namespace=namespace), [], []
    executor.add_node(listener)
    listener.destroy_subscription(listener.points)

    def heard(data: bytes) -> None:
        # Unpacking a whole list takes a subscriber milliseconds, which are not the node's.
        whole_s, nanoseconds = np.frombuffer(data, "<u4", 2, 4).tolist()
        if len(data) > _EMPTY_LIST_BYTES:
            delays_ms.append((time.time_ns() - whole_s * NS - nanoseconds) / 1e6)
            heard_at.append(time.monotonic())

    listener.create_subscription(Detection3DArray, "tea/picking_points", heard, 10, raw=True)
    diseases: list[bytes] = []
    listener.create_subscription(Detection2DArray, "tea/diseases", diseases.append, 10, raw=True)
    health = node_process("health_node", namespace, {"model": health_model})
    camera = CameraPublisher(listener)
    ready = [{t: from_rosbags(m) for t, m in messages_of(f)} for f in frames]
    started = time.monotonic()
    parameters = {"target_frame": settings.target_frame, "model": settings.model}
    picking = node_process("picking_node", namespace, parameters)
    with picking as node, health if health_model else nullcontext():
        for index, messages in enumerate(islice(back_and_forth(ready), rate_hz * seconds)):
            now = listener.get_clock().now().to_msg()
            for name, message in messages.items():
                getattr(message, "transforms", [message])[0].header.stamp = now
                if name != "/tf_static" or not index:
                    camera.publish(name, message)
            while (wait := started + (index + 1) / rate_hz - time.monotonic()) > 0:
                executor.spin_once(wait)
        memory_mb = resident_mb(node.pid, "VmHWM")
    listener.destroy_node()
    if len(heard_at) < 2:
        return "no picks"
    return (
        f"{(len(heard_at) - 1) / (heard_at[-1] - heard_at[0]):.1f} lists a second, "
        f"{np.percentile(delays_ms, 95):.0f} ms, {memory_mb:.0f} MB; "
        f"first pick after {heard_at[0] - started:.1f} s"
    ) + (f"; {len(diseases)} lists of diseases" if health_model else "")
