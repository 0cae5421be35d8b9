"""A private, headless Gazebo that renders the frames asked of it."""

import json
import os
import re
import shutil
import subprocess
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from tea_perception.core.arrays import Floats, Pixels
from tea_perception.core.errors import InputError
from tea_perception.frames.camera import Camera
from tea_perception.frames.pose import Pose
from tea_perception.simulation.world import CAMERA_TOPIC, STEPS_A_FRAME, WORLD_NAME

Render = Callable[[Mapping[str, Pose], Sequence[Path]], tuple[Pixels, Floats]]
"""Adds the models in those files and moves the named ones. Then it returns RGB, and depth in
metres (Inf where there is nothing)."""

_OLDEST_MAJOR = 8
"""Of gz-sim: Harmonic."""
_WHAT_TO_INSTALL = (
    "With ROS 2 Jazzy or Kilted, install ros-$ROS_DISTRO-ros-gz. Humble's own Fortress will not "
    "do: install gz-harmonic and ros-humble-ros-gzharmonic from packages.osrfoundation.org. "
    "Without ROS, `./run tea-perception simulate ...` installs Gazebo. TEA_GAZEBO can name the "
    "prefix of another."
)


def find_gazebo() -> Path | None:
    """Return the prefix of the Gazebo that `TEA_GAZEBO` names, or else of the one on the path."""
    prefix = os.environ.get("TEA_GAZEBO")
    command = shutil.which("gz", path=str(Path(prefix, "bin")) if prefix else None)
    return Path(command).parents[1] if command else None


def require_gazebo() -> tuple[Path, int]:
    """Return the prefix of a Gazebo that can simulate, and the major version of its gz-sim."""
    prefix = find_gazebo()
    if prefix is None:
        raise InputError(f"Gazebo Harmonic or later was not found. {_WHAT_TO_INSTALL}")
    # The `gz` of ros_gz_bridge alone, and that of Gazebo Classic, have no `sim`.
    command = [str(prefix / "bin" / "gz"), "sim", "--versions"]
    answer = subprocess.run(command, env=environment_for(prefix), capture_output=True, check=False)
    major = max(map(int, re.findall(rb"^(\d+)\.\d", answer.stdout, re.MULTILINE)), default=0)
    if major < _OLDEST_MAJOR:
        raise InputError(f"{command[0]} has no `sim` of Harmonic or later. {_WHAT_TO_INSTALL}")
    return prefix, major


@contextmanager
def running(sdf: Path, camera: Camera) -> Iterator[Render]:
    """Run the world for the length of the block. Its log and home are the world's folder."""
    prefix, major = require_gazebo()
    # A Gazebo from apt has no Python of its own, and its bindings are for the system's.
    python = shutil.which("python3", path=f"{prefix / 'bin'}{os.pathsep}{os.defpath}") or "python3"
    log_path = sdf.with_suffix(".log")
    driver = Path(__file__).with_name("gazebo_driver.py")
    arguments = [str(major), str(sdf), WORLD_NAME, CAMERA_TOPIC, str(STEPS_A_FRAME)]
    with log_path.open("wb") as log:
        # In a session of its own, the driver can end the whole of Gazebo when its input closes,
        # which it does even if this process is killed.
        process = subprocess.Popen(
            [python, "-I", driver, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment_for(prefix) | _private(sdf.parent),
            start_new_session=True,
        )
    pixels = camera.width * camera.height

    def render(poses: Mapping[str, Pose], models: Sequence[Path]) -> tuple[Pixels, Floats]:
        assert process.stdin and process.stdout
        moves = {name: [*pose.translation, *pose.xyzw] for name, pose in poses.items()}
        request = {"add": list(map(str, models)), "move": moves}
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
