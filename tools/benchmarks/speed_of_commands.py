"""The commands' rows of speed_table.py: each in a process of its own, from start to exit."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tea_perception import Frame, Settings
from tea_perception.detection.scaling import scaled
from tea_perception.frames.frame import NS
from tea_perception.frames.image_files import write_rgb
from tea_perception.sources.bag_writer import write_bag
from tea_perception.sources.looping import back_and_forth
from tea_perception.sources.opening import BUNDLED

LONG_FRAMES = 120
# Linux counts a parent's memory towards its child's peak, so a small process stands between.
_METER = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)

# In order, since later ones read what earlier ones wrote.
_CASES = {
    "--help": {"": ""},
    "models": {"": "{onnx}"},
    "detect": {
        "one frame": "small.jpg --model {onnx}",
        "48 megapixels": "large.jpg --model {onnx}",
    },
    "pick": {
        "12 frames": "{row} --target-frame world --model {onnx} --json picks.jsonl",
        f"{LONG_FRAMES} frames": "long --target-frame world --model {onnx}",
    },
    "score": {"12 frames of picks": "{row} picks.jsonl"},
    "benchmark": {"10 frames": "--frames 10 --model {onnx}", "200 frames": "--model {onnx}"},
    "prelabel": {
        "one photograph": "small.jpg one/val --model {onnx}",
        f"12 of {LONG_FRAMES} frames": "long many/val --model {onnx}",
    },
    "evaluate": {
        "one image": "--data one --model {onnx}",
        "12 images": "--data many --model {onnx}",
    },
    "train": {
        "one step on one image": "--data one/val --from {weights} --steps 1",
        "one step on 12 images": "--data many/val --from {weights} --steps 1",
    },
    "export": {"to ONNX": "{weights} a.onnx", "with 12 images": "{weights} b.onnx --data many"},
    "calibrate": {"12 frames": "{onnx} c.onnx {row}"},
    "harvest": {
        "a survey of 5 frames": "cuts --frames 5 --max-views 0 --setup-views 0 --reach 0.02 "
        "--model {onnx}"
    },
    "simulate": {
        "2 training images": "pictures --images 2",
        "2 frames in Gazebo": "row --frames 2",
    },
}


def command_rows(frames: list[Frame], settings: Settings) -> Iterator[tuple[str, str, str]]:
    onnx = Path(settings.model)
    places = {"onnx": onnx, "weights": onnx.with_suffix(".safetensors"), "row": BUNDLED}
    with TemporaryDirectory() as scratch:
        folder, rgb = Path(scratch), frames[0].rgb
        write_rgb(folder / "small.jpg", rgb)
        write_rgb(folder / "large.jpg", scaled(rgb[:, :960], 8000 / 960))
        passing = enumerate(islice(back_and_forth(frames), LONG_FRAMES), 10)
        write_bag(folder / "long", (replace(f, stamp_ns=n * NS // 10) for n, f in passing))
        # Once unmeasured, so that Python's caches are as on any day but the first.
        _measured(["pick", str(BUNDLED)], folder)
        for command, cases in _CASES.items():
            cells = []
            for name, line in cases.items():
                words = [command, *(word.format(**places) for word in line.split())]
                cells.append(f"{name}: {_measured(words, folder)}".lstrip(": "))
            yield f"`{command}`", cells[0], "".join(cells[1:])


def _measured(words: list[str], folder: Path) -> str:
    command = [sys.executable, "-c", _METER, sys.executable, "-m", "tea_perception", *words]
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"tea-perception {' '.join(words)} failed:\n{done.stderr}")
    return f"{time.perf_counter() - started:.1f} s, {int(done.stdout) / 1024:.0f} MB"
