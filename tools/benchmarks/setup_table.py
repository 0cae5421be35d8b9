"""What `check-setup` leaves of errors that are put into recordings of `simulate --motion setup`.

Each trial turns the recorded camera by 5°, shifts it by 20 mm, both in random directions, and
stamps its images 100 ms late or early.
"""

import argparse
import json
import time
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception import cli
from tea_perception.core.arrays import Floats, length, unit
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.simulation.truth import FRAME_ID, Truth
from tea_perception.sources.bag_file import BagFile
from tea_perception.sources.bag_writer import write_messages
from tea_perception.streams.encoding import header, transforms
from tea_perception.streams.messages import Message, child_of, frame_of, pose_of, stamp_of

SHIFT_M, TURN_RAD, OFFSET_S = 0.02, np.radians(5), 0.1


def spoiled(
    bag: BagFile, error: Pose, offset_s: float, noise_m: float, rng: np.random.Generator
) -> Iterator[tuple[str, int, Message]]:
    for topic, time_ns, message in bag.read(bag.types):
        if topic.startswith("/tf"):
            (link,) = message.transforms
            jitter = Pose(np.eye(3), noise_m * rng.normal(size=3))
            pose = pose_of(link.transform) @ (jitter if topic == "/tf" else error.inverse())
            yield topic, time_ns, transforms(stamp_of(link), frame_of(link), child_of(link), pose)
        else:
            head = header(stamp_of(message) - round(offset_s * NS), frame_of(message))
            yield topic, time_ns, replace(message, header=head)


def trial(
    recording: Path, noise_m: float, rng: np.random.Generator
) -> tuple[Floats, Floats, float]:
    """Return what is left of each of the eight errors, their σ, and the CPU seconds taken."""
    shift, turn = unit(rng.normal(size=(2, 3))) * [[SHIFT_M], [TURN_RAD]]
    error, offset_s = (
        Pose(Rotation.from_rotvec(turn).as_matrix(), shift),
        rng.choice([-1, 1]) * OFFSET_S,
    )
    with TemporaryDirectory() as folder, closing(BagFile(recording / "bag")) as bag:
        path, out = Path(folder, "bag"), Path(folder, "setup.json")
        write_messages(path, spoiled(bag, error, offset_s, noise_m, rng))
        started = time.process_time()
        with Path(folder, "said.txt").open("w") as said, redirect_stdout(said):
            cli.main(["check-setup", str(path), "--target-frame", FRAME_ID, "--json", str(out)])
        seconds, found = time.process_time() - started, json.loads(out.read_text())
    left = np.r_[
        found["translation"] - shift,
        Rotation.from_quat(found["rotation"]).as_rotvec() - turn,
        found["time_offset"] - offset_s,
        (found["depth_scale"] or np.nan) - 1 - Truth.read(recording).depth_bias,
    ]
    return left, np.array([*found["sigma"], found["depth_scale_sigma"]], float), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--trials", type=int, default=3, help="for each recording")
    parser.add_argument("--pose-noise", type=float, default=0.0, help="σ of each pose on /tf, m")
    arguments, rng = parser.parse_args(), np.random.default_rng(100)
    paths = arguments.recordings * arguments.trials
    trials = [trial(path, arguments.pose_noise, rng) for path in paths]
    left, sigma, seconds = map(np.array, zip(*trials, strict=True))
    columns = {
        "shift left, mm": 1000 * length(left[:, :3]),
        "turn left, degrees": np.degrees(length(left[:, 3:6])),
        "time left, ms": 1000 * np.abs(left[:, 6]),
        "scale left, %": 100 * np.abs(left[:, 7]),
        "largest sigma of a shift, mm": 1000 * sigma[:, :3].max(1),
        "largest error, in sigmas": np.nanmax(np.abs(left) / sigma, 1),
        "CPU time, s": seconds,
    }
    print(f"{len(trials)} trials; {np.isnan(sigma).sum()} values were not observed")
    for name, values in columns.items():
        print(f"{name}: median {np.nanmedian(values):.2f}, worst {np.nanmax(values):.2f}")


if __name__ == "__main__":
    main()
