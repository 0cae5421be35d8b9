"""Steps a Gazebo server frame by frame. A script, run by the Python that has Gazebo's bindings.

    gazebo_driver.py SDF WORLD CAMERA_TOPIC STEPS_A_FRAME

Each line of standard input is JSON, {model: [x, y, z, qx, qy, qz, qw]}. The answer on standard
output is that frame's RGB bytes, then its float32 depths. When standard input closes, for
whatever reason, this kills its own process group, and the server with it.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, BinaryIO

from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.image_pb2 import Image
from gz.msgs.pose_v_pb2 import Pose_V
from gz.msgs.world_control_pb2 import WorldControl
from gz.transport import Node

PATIENCE_S = 180


def main(sdf: str, world: str, topic: str, steps: str) -> None:
    # Gazebo's libraries print to standard output, which must carry images alone.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    server = subprocess.Popen(
        ["gz", "sim", "-s", "--headless-rendering", sdf], stdin=subprocess.DEVNULL
    )
    requests: queue.Queue[str] = queue.Queue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)

    def until_done(job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            print(repr(error), file=sys.stderr, flush=True)
        server.kill()

    for job in listen, lambda: serve(requests, answers, world, topic, int(steps)):
        threading.Thread(target=until_done, args=(job,), daemon=True).start()
    print(f"gz sim ended with status {server.wait()}", file=sys.stderr, flush=True)
    os.killpg(0, signal.SIGKILL)


def serve(
    requests: queue.Queue[str], answers: BinaryIO, world: str, topic: str, steps: int
) -> None:
    node = Node()
    streams: list[queue.Queue[Any]] = [queue.Queue(), queue.Queue()]
    for name, stream in zip(("image", "depth_image"), streams, strict=True):
        node.subscribe(Image, f"{topic}/{name}", stream.put)

    def call(service: str, request: Any) -> None:
        name = f"/world/{world}/{service}"
        deadline = time.monotonic() + PATIENCE_S
        while name not in node.service_list() and time.monotonic() < deadline:
            time.sleep(0.1)
        done, reply = node.request(name, request, type(request), Boolean, PATIENCE_S * 1000)
        if not (done and reply.data):
            raise RuntimeError(f"{name} failed")

    def step(count: int) -> None:
        call("control", WorldControl(pause=True, multi_step=count))

    # The camera first fires on the first step after it exists, and then at each multiple of its
    # period. Going half a period on leaves exactly one firing inside each later run of steps.
    step(1)
    for stream in streams:
        stream.get(timeout=PATIENCE_S)
    step(steps // 2)
    while True:
        poses = Pose_V()
        for model, values in json.loads(requests.get()).items():
            poses.pose.add(
                name=model,
                position=dict(zip("xyz", values[:3], strict=True)),
                orientation=dict(zip("xyzw", values[3:], strict=True)),
            )
        call("set_pose_vector/blocking", poses)
        step(steps)
        for stream in streams:
            answers.write(stream.get(timeout=PATIENCE_S).data)
        answers.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
