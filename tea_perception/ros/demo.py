"""Replays a recording over DDS into the picking node, and prints what a subscriber receives."""

import argparse
import math
import secrets
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image

from tea_perception.core.arrays import Pixels
from tea_perception.core.errors import InputError, report
from tea_perception.evaluation.matching import match
from tea_perception.evaluation.scoring import score
from tea_perception.evaluation.verdicts import Verdict
from tea_perception.frames.image_files import write_rgb
from tea_perception.output import records
from tea_perception.ros.harness.isolation import isolate
from tea_perception.ros.harness.listener import Listener, record_of
from tea_perception.ros.harness.processes import node_process
from tea_perception.settings import Settings
from tea_perception.simulation.truth import FILE_NAME, FRAME_ID, Truth
from tea_perception.sources.folder import is_frame_folder
from tea_perception.sources.opening import BUNDLED, locate_source, open_source
from tea_perception.streams.decoding import decode_colour

MIN_FRAMES = 8
_PATIENCE_S = 60


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    add = parser.add_argument
    add("source", type=Path, nargs="?", default=BUNDLED, help="default: a simulated row")
    add("--target-frame", default="", metavar="F", help="a frame fixed to the ground")
    add("--min-good-cut", type=float, default=Settings.min_good_cut, metavar="P", help="of a pick")
    add("--picture", type=Path, default=Path("out/demo.jpg"), help="default: out/demo.jpg")
    add("--json", type=Path, metavar="FILE", help="write each list that is received")
    arguments = parser.parse_args()
    try:
        given = Settings(target_frame=arguments.target_frame, min_good_cut=arguments.min_good_cut)
        _demonstrate(arguments.source, given, arguments.picture, arguments.json)
    except (InputError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _demonstrate(source: Path, given: Settings, picture: Path, lines: Path | None) -> None:
    if picture.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise InputError(f"{picture} must end in .jpg or .png")
    path = locate_source(source)
    simulated = path.name == "bag" and path.with_name(FILE_NAME).is_file()
    target_frame = given.target_frame or (FRAME_ID if simulated else "")
    # Reading the start here turns a bad source into one line, before any node is started.
    opening = list(islice(open_source(path, Settings(target_frame=target_frame)), MIN_FRAMES))
    replay = {
        "source": str(path.resolve()),
        "lockstep": True,
        "clock": False,
        # A short folder loops until its picks are confirmed.
        "repeat": math.ceil(MIN_FRAMES / len(opening)) if is_frame_folder(path) else 1,
    }
    picking = {"target_frame": target_frame, "min_good_cut": given.min_good_cut}
    received, rgb = _listen(replay, picking)
    with records.writing(lines) as write:
        for record in received:
            write(record)
    truth = Truth.read(path.parent) if simulated and target_frame == FRAME_ID else None
    _print_picks(received, truth)
    if truth:
        print(
            f"\nSimulated, at each pick's first listing\n{score([match(received, truth)]).table()}"
        )
    write_rgb(picture, rgb)
    print(f"\nPicture: {picture}")


def _listen(
    replay: dict[str, object], picking: dict[str, object]
) -> tuple[list[records.Record], Pixels]:
    """Run both nodes. Return the list for each frame, and the last annotated image."""
    isolate()
    namespace = f"/demo_{secrets.token_hex(4)}"
    own_tf = [f"/{topic}:={namespace}/{topic}" for topic in ("tf", "tf_static")]
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    listener, executor = Listener(namespace=namespace), SingleThreadedExecutor()
    pictures: list[Image] = []
    executor.add_node(listener)

    def keep(image: Image) -> None:
        pictures[:] = [image]

    listener.create_subscription(Image, "tea/annotated", keep, 1)
    try:
        with node_process("picking_node", namespace, picking, *own_tf) as node:
            deadline = time.monotonic() + _PATIENCE_S
            while not listener.count_publishers("tea/picking_points"):
                executor.spin_once(0.05)
                if node.poll() is not None or time.monotonic() > deadline:
                    raise InputError("the picking node did not start")
            with node_process("replay_node", namespace, replay, *own_tf) as player:
                while player.poll() is None and node.poll() is None:
                    executor.spin_once(0.05)
            deadline = time.monotonic() + 0.5
            while time.monotonic() < deadline:
                executor.spin_once(0.05)
            if player.returncode or node.poll() is not None:
                raise InputError("a node stopped before the end of the recording")
    finally:
        listener.destroy_node()
        rclpy.shutdown()
    if not pictures:
        cause = listener.statuses[-1].message if listener.statuses else "it reported nothing"
        raise InputError(f"the node processed no frame: {cause}")
    frame_id = picking["target_frame"] or pictures[-1].header.frame_id
    lists = [record_of(m) for m in listener.lists if m.header.frame_id == str(frame_id).lstrip("/")]
    return lists, decode_colour(pictures[-1])


def _print_picks(received: list[records.Record], truth: Truth | None) -> None:
    first: dict[str, records.Record] = {}
    for pick in (pick for record in received for pick in record["picks"]):
        first.setdefault(pick["id"], pick)
    picks, frame_id = list(first.values()), received[-1]["frame_id"]
    print(f"{len(picks)} picks on tea/picking_points, in {frame_id}, each as it was first listed")
    if not picks:
        print(
            "No cut was sure enough; the picture says why. One view seldom settles a cut: record "
            "several sides with --target-frame, or see less certain cuts with --min-good-cut 0.4."
        )
        return
    print(
        f"{'':4}{'id':14}{'grade':6}{'score':>6}{'x, m':>9}{'y, m':>9}{'z, m':>9}{'σ, mm':>7}",
        end="",
    )
    print("  cut (simulated)" if truth else "")
    verdicts = match(received, truth).matches.verdict if truth else None
    for row, pick in enumerate(picks):
        sigma = 1000 * np.linalg.eigvalsh(np.reshape(pick["covariance"], (3, 3)))[-1] ** 0.5
        place = "".join(f"{value:9.4f}" for value in pick["position"])
        line = (
            f"{row + 1:<4}{pick['id']:14}{pick['grade']:6}{pick['score']:6.2f}{place}{sigma:7.1f}"
        )
        if verdicts is not None:
            line += f"  {Verdict(verdicts[row]).label}"
        print(line)


if __name__ == "__main__":
    sys.exit(main())
