"""Steps a Gazebo server frame by frame. A script, run by the Python that has Gazebo's bindings.

    gazebo_driver.py GZ_SIM_MAJOR SDF WORLD CAMERA_TOPIC STEPS_A_FRAME

Each line of standard input is JSON: {"add": [SDF], "move": {model: [x, y, z, qx, qy, qz, qw]}}.
The answer on standard output is that frame's RGB bytes, then its float32 depths. When standard
input closes, for whatever reason, this kills its own process group, and the server with it.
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
from importlib import import_module
from types import SimpleNamespace
from typing import Any, BinaryIO

PATIENCE_S = 180
SUFFIXES = {"8": ("13", "10"), "9": ("14", "11")}
"""Of gz.transport and gz.msgs, by gz-sim's major version. Later ones have none."""


def load_bindings(major: str) -> SimpleNamespace:
    transport, msgs = SUFFIXES.get(major, ("", ""))
    try:
        return SimpleNamespace(
            Node=import_module(f"gz.transport{transport}").Node,
            Boolean=import_module(f"gz.msgs{msgs}.boolean_pb2").Boolean,
            EntityFactory=import_module(f"gz.msgs{msgs}.entity_factory_pb2").EntityFactory,
            Image=import_module(f"gz.msgs{msgs}.image_pb2").Image,
            Pose_V=import_module(f"gz.msgs{msgs}.pose_v_pb2").Pose_V,
            WorldControl=import_module(f"gz.msgs{msgs}.world_control_pb2").WorldControl,
        )
    except ImportError as error:
        sys.exit(
            f"{sys.executable} lacks Gazebo's Python bindings ({error}). Install "
            f"python3-gz-transport{transport} from packages.osrfoundation.org, or use "
            "`./run tea-perception simulate ...`, which installs a Gazebo of its own."
        )


def main(major: str, sdf: str, world: str, topic: str, steps: str) -> None:
    gz = load_bindings(major)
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

    for job in listen, lambda: serve(gz, requests, answers, world, topic, int(steps)):
        threading.Thread(target=until_done, args=(job,), daemon=True).start()
    print(f"gz sim ended with status {server.wait()}", file=sys.stderr, flush=True)
    os.killpg(0, signal.SIGKILL)


def serve(
    gz: SimpleNamespace,
    requests: queue.Queue[str],
    answers: BinaryIO,
    world: str,
    topic: str,
    steps: int,
) -> None:
    node = gz.Node()
    streams: list[queue.Queue[Any]] = [queue.Queue(), queue.Queue()]
    for name, stream in zip(("image", "depth_image"), streams, strict=True):
        node.subscribe(gz.Image, f"{topic}/{name}", stream.put)

    def call(service: str, request: Any) -> None:
        name = f"/world/{world}/{service}"
        deadline = time.monotonic() + PATIENCE_S
        while name not in node.service_list() and time.monotonic() < deadline:
            time.sleep(0.1)
        done, reply = node.request(name, request, type(request), gz.Boolean, PATIENCE_S * 1000)
        if not (done and reply.data):
            raise RuntimeError(f"{name} failed")

    def step(count: int) -> None:
        call("control", gz.WorldControl(pause=True, multi_step=count))

    # The camera first fires on the first step after it exists, and then at each multiple of its
    # period. Going half a period on leaves exactly one firing inside each later run of steps.
    step(1)
    for stream in streams:
        stream.get(timeout=PATIENCE_S)
    step(steps // 2)
    while True:
        request, poses = json.loads(requests.get()), gz.Pose_V()
        for path in request["add"]:
            call("create", gz.EntityFactory(sdf_filename=path))
        for model, values in request["move"].items():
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
