"""A private, headless Gazebo that renders the frames asked of it."""

import json
import os
import shutil
import subprocess
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from tea_perception.arrays import Floats, Pixels
from tea_perception.errors import InputError
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.simulation.world import CAMERA_TOPIC, STEPS_A_FRAME, WORLD_NAME

Render = Callable[[Mapping[str, Pose]], tuple[Pixels, Floats]]
"""Moves the named models, and returns RGB and depth in metres (Inf where there is nothing)."""


def find_gazebo() -> Path | None:
    """Return the prefix of the Gazebo that `TEA_GAZEBO` names, or else of the one on the path."""
    prefix = os.environ.get("TEA_GAZEBO")
    command = shutil.which("gz", path=str(Path(prefix, "bin")) if prefix else None)
    return Path(command).parents[1] if command else None


def require_gazebo() -> Path:
    prefix = find_gazebo()
    if prefix is None:
        raise InputError(
            "Gazebo was not found. Use `./run tea-perception simulate ...`, which installs it, "
            "or set TEA_GAZEBO to a prefix that has gz-sim 10 and its Python bindings."
        )
    return prefix


@contextmanager
def running(sdf: Path, camera: Camera) -> Iterator[Render]:
    """Run the world for the length of the block. Its log and home are the world's folder."""
    prefix = require_gazebo()
    log_path = sdf.with_suffix(".log")
    driver = Path(__file__).with_name("gazebo_driver.py")
    arguments = [str(sdf), WORLD_NAME, CAMERA_TOPIC, str(STEPS_A_FRAME)]
    with log_path.open("wb") as log:
        # In a session of its own, the driver can end the whole of Gazebo when its input closes,
        # which it does even if this process is killed.
        process = subprocess.Popen(
            [prefix / "bin" / "python3", "-I", driver, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment_for(prefix) | _private(sdf.parent),
            start_new_session=True,
        )
    pixels = camera.width * camera.height

    def render(poses: Mapping[str, Pose]) -> tuple[Pixels, Floats]:
        assert process.stdin and process.stdout
        request = {name: [*pose.translation, *pose.xyzw] for name, pose in poses.items()}
        with suppress(BrokenPipeError):
            os.write(process.stdin.fileno(), json.dumps(request).encode() + b"\n")
        answer = process.stdout.read(7 * pixels)
        if len(answer) < 7 * pixels:
            last_words = " | ".join(log_path.read_text(errors="replace").splitlines()[-4:])
            raise InputError(f"Gazebo in {prefix} stopped: {last_words}")
        rgb = np.frombuffer(answer, np.uint8, 3 * pixels).reshape(camera.height, camera.width, 3)
        return rgb, np.frombuffer(answer, np.float32, offset=3 * pixels).reshape(rgb.shape[:2])

    with process:
        yield render


def environment_for(prefix: Path) -> dict[str, str]:
    environment = os.environ | {"PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    if (prefix / "conda-meta").is_dir():
        # Stand in for `conda activate`, and keep ROS's libraries away from conda's.
        environment.pop("LD_LIBRARY_PATH", None)
        environment.pop("GZ_CONFIG_PATH", None)
        environment["CONDA_PREFIX"] = str(prefix)
    return environment


def _private(home: Path) -> dict[str, str]:
    """Settings under which this Gazebo meets no other, on this machine or beyond it."""
    partition = f"tea_{uuid.uuid4().hex}"
    return {
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": partition,
        "GZ_HOMEDIR": str(home),
        "GZ_RELAY": "",
    }
