"""Time this pipeline and Ultralytics YOLO11n in turns, on the same two cores.

    ./run python tools/benchmarks/peer_benchmark.py [SOURCE...] [--model M]

The peer is AGPL, so it is installed apart, under `out/peer`. Its weights are untrained: it finds
nothing, and spends no time on suppression.

Stamped at 30 Hz, a simulated row goes by three times as fast as it was recorded. For the usual
0.12 m/s, record one with `simulate --speed 0.04`.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from tea_perception import Settings, open_source
from tea_perception.evaluation.benchmark import HELD_FRAMES, Stopwatch
from tea_perception.frames.image_files import write_rgb
from tea_perception.simulation.truth import FILE_NAME, FRAME_ID
from tea_perception.sources.opening import BUNDLED

PACKAGES = ("ultralytics-opencv-headless==8.4.190", "openvino", "nncf", "torch", "torchvision")
RUNTIMES = ("torch", "openvino-int8")
ROUNDS, FRAMES_A_TURN = 10, 15
CAMERA_HZ = 30
# Ultralytics, OpenVINO and NNCF all report usage unless told not to.
QUIET = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "CI": "true", "NNCF_CI": "1"}


def install(home: Path) -> Path:
    python = home / "venv" / "bin" / "python"
    if not (home / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", home / "venv"], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", "--no-compile", *PACKAGES], check=True
        )
        (home / "installed").touch()
    (home / "intel").mkdir(exist_ok=True)
    (home / "intel" / "openvino_telemetry").write_text("0")
    return python


def compare(source: Path, model: str, home: Path, peer: "subprocess.Popen[str]") -> None:
    assert peer.stdin and peer.stdout
    settings = Settings(model=model, target_frame=FRAME_ID if (source / FILE_NAME).exists() else "")
    frames = list(islice(open_source(source, settings), HELD_FRAMES))
    write_rgb(home / "frame.png", frames[0].rgb)
    ways = {
        "with every frame searched": Stopwatch(frames, replace(settings, search_period=0.0)),
        f"stamped at {CAMERA_HZ} Hz": Stopwatch(frames, settings, CAMERA_HZ),
    }
    times = {name: list[float]() for name in RUNTIMES}
    for _ in range(ROUNDS):
        for name in RUNTIMES:
            print(name, "frame.png", FRAMES_A_TURN, file=peer.stdin, flush=True)
            times[name] += json.loads(peer.stdout.readline())
            time.sleep(0.2)  # Its threads spin for a while, and must not be timed with the next.
        for stopwatch in ways.values():
            stopwatch.run(FRAMES_A_TURN)
    for way, stopwatch in ways.items():
        ours = stopwatch.timings()
        print(f"\n{source.name}, {way}\n{ours.table()}")
        for name, taken in times.items():
            total, rest = (ours.means_ms[s] / np.mean(taken) for s in ("total", "all but network"))
            print(
                f"YOLO11n predict, {name}: mean {np.mean(taken):.1f} ms. "
                f"Ours is {total:.2f} of it; {rest:.2f} without the networks"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", type=Path, nargs="*", default=[BUNDLED])
    parser.add_argument("--model", default="", help="default: the shipped one")
    parser.add_argument("--home", type=Path, default=Path("out/peer"))
    arguments = parser.parse_args()
    home = arguments.home.resolve()
    python = install(home)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    for number, frame in enumerate(open_source(BUNDLED)):
        write_rgb(home / "images" / f"{number}.jpg", frame.rgb)
    own = {"HOME": str(home), "YOLO_CONFIG_DIR": str(home), "OMP_NUM_THREADS": "2"}
    with subprocess.Popen(
        [python, Path(__file__).resolve().with_name("peer_worker.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        cwd=home,
        env={"PATH": os.environ["PATH"]} | own | QUIET,
    ) as peer:
        for source in arguments.sources:
            compare(source, arguments.model, home, peer)


if __name__ == "__main__":
    main()
