"""Run the picking node on loopback while its input goes wrong, and check every list it sends.

    ./run python tools/soak.py --minutes 20

It fails on a crash, a stale or misplaced pick, lost ids, a slow recovery, or memory that grows.
"""

import argparse
import array
import random
import secrets
import sys
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from scipy.spatial import cKDTree

from tea_perception import Frame, Settings, open_source
from tea_perception.core.arrays import Floats, length
from tea_perception.core.grades import GRADES
from tea_perception.evaluation.verdicts import Plant
from tea_perception.frames.frame import NS
from tea_perception.output.records import Record
from tea_perception.ros.common.camera_publisher import CameraPublisher
from tea_perception.ros.common.conversion import from_rosbags
from tea_perception.ros.harness.isolation import isolate
from tea_perception.ros.harness.listener import Listener, record_of
from tea_perception.ros.harness.processes import node_process, resident_mb
from tea_perception.simulation.mishaps import CONTRADICTIONS, Mishap, slipped, with_hand
from tea_perception.simulation.truth import FRAME_ID, Truth
from tea_perception.sources.looping import back_and_forth
from tea_perception.streams.encoding import messages_of
from tea_perception.streams.messages import Message, stamp_of

ROW = Path(__file__).parents[1] / "test" / "stored" / "plain_row"
"""Every frame of it gives enough picks to judge a list by."""
PERIOD_S = 0.1
FAULT_S = 2.0
MAX_DETECTION_S = 0.5
MAX_RECOVERY_S = 2.0
MAX_GROWTH = 0.05
MAX_SHORT_RUN_GROWTH = 0.25
_LONG_RUN_MINUTES = 10
MAX_MEDIAN_ERROR_M = 0.007
"""A list placed with another frame's transform is off by the camera's step, 12 mm."""

Messages = dict[str, Message]
Deliver = Callable[[Frame], Frame]


def _as_it_is(frame: Frame) -> Frame:
    return frame


class Soak:
    def __init__(self, namespace: str, rng: random.Random) -> None:
        frames = list(open_source(ROW, Settings(target_frame=FRAME_ID)))
        self._frames = back_and_forth(frames)
        plant = Plant(Truth.read(ROW), 0.0)
        cuts, _ = plant.best_cuts(np.arange(len(plant.grade))[:, None], np.arange(len(GRADES)))
        self._cuts = cKDTree(cuts.reshape(-1, 3))
        self._namespace, self._rng = namespace, rng
        self._executor, self._listener = SingleThreadedExecutor(), Listener(namespace=namespace)
        self._executor.add_node(self._listener)
        self._driver: Node | None = None
        self._restart_camera()
        self._stamp_ns, self._halved = 10**6 * NS, False
        self._clock = self._listener.create_publisher(Clock, "/clock", 1)
        self._late_ns, self._slip_m, self._last = 0, np.zeros(3), frames[0]
        self._usable: dict[int, Floats | None] = {}
        """For each frame that may give picks, the odometry's slip; None while a fault is fresh."""
        self._picks: list[Record] = []
        self._ids: deque[str] = deque(maxlen=500)
        """Of the last lists."""
        self._hidden: dict[int, Floats] = {}
        """Where a hand covers the scene, in the frames that show one."""
        self._listed_ns: int | None = None
        """The stamp of the last list, if it held picks."""
        self.lists, self.slowest_recovery_s = 0, 0.0

    def faults(self) -> dict[str, Callable[[], None]]:
        def lose_some(messages: Messages) -> None:
            for name in list(messages):
                if name != "/tf" and self._rng.random() < 0.3:
                    del messages[name]

        def cut_short(messages: Messages) -> None:
            messages[self._rng.choice(["color/image", "depth/image"])].data = array.array("B", b"x")

        def uncalibrate(messages: Messages) -> None:
            messages["color/image"].width //= 2

        def set_back() -> None:
            self._stamp_ns -= round(self._rng.uniform(2, 300) * NS)

        def resize() -> None:
            self._halved = not self._halved

        def restart() -> None:
            self._spoil(Messages.clear)
            self._restart_camera()

        def contradict(mishap: Mishap) -> None:
            last = self._last
            self._play(MAX_DETECTION_S, deliver=lambda frame: mishap(frame, last), excused=True)
            self._spoil(len, lambda frame: mishap(frame, last))

        def late() -> None:
            self._late_ns = self._rng.choice([5, 3600]) * NS
            self._spoil(len)
            self._late_ns = 0

        def slip() -> None:
            self._slip_m = np.array([0.015, 0, 0]) - self._slip_m

        def step_back(seconds: float) -> None:
            self._stamp_ns -= round((PERIOD_S + seconds) * NS)

        def hand() -> None:
            def cover(frame: Frame) -> Frame:
                self._hidden[frame.stamp_ns] = place
                return with_hand(frame, place)

            place = np.array(self._picks[0]["position"])
            self._play(FAULT_S / 4, deliver=cover)

        return {
            **{
                name: self._keeping_ids(partial(contradict, m))
                for name, m in CONTRADICTIONS.items()
            },
            "late stream": self._keeping_ids(late),
            "odometry slipped": self._keeping_ids(slip),
            "frame out of order": self._keeping_ids(partial(step_back, 0.001)),
            "clock corrected": self._keeping_ids(partial(step_back, 0.6)),
            "hand": hand,
            "lost messages": lambda: self._play(FAULT_S, lose_some, usable=True),
            "short buffers": lambda: self._spoil(cut_short),
            "wrong size": lambda: self._spoil(uncalibrate),
            "stalled transforms": lambda: self._spoil(lambda messages: messages.pop("/tf")),
            "time set back": set_back,
            "new resolution": resize,
            "camera restarted": restart,
        }

    def recover(self, patience_s: float) -> None:
        started, first_ns = time.monotonic(), self._stamp_ns
        while not (self._listed_ns and first_ns < self._listed_ns <= self._stamp_ns):
            status = self._listener.statuses[-1].message if self._listener.statuses else "nothing"
            require(time.monotonic() - started < patience_s, f"no recovery; the node says {status}")
            self._play(PERIOD_S)
        self.slowest_recovery_s = max(self.slowest_recovery_s, time.monotonic() - started)
        self._play(1.0)

    def _keeping_ids(self, fault: Callable[[], None]) -> Callable[[], None]:
        def checked() -> None:
            before = set(self._ids)
            fault()
            self.recover(MAX_RECOVERY_S)
            require(any(pick["id"] in before for pick in self._picks), "all ids were lost")

        return checked

    def _spoil(self, change: Callable[[Messages], object], deliver: Deliver = _as_it_is) -> None:
        self._play(FAULT_S, change, usable=False, deliver=deliver)
        require(self._listed_ns is None, f"picks still stand after {FAULT_S} s of unusable input")

    def _play(
        self,
        seconds: float,
        change: Callable[[Messages], object] = len,
        usable: bool = True,
        deliver: Deliver = _as_it_is,
        excused: bool = False,
    ) -> None:
        for _ in range(round(seconds / PERIOD_S)):
            due = time.monotonic() + PERIOD_S
            self._stamp_ns += round(PERIOD_S * NS)
            frame = replace(next(self._frames), stamp_ns=self._stamp_ns)
            self._last = slipped(halved(frame) if self._halved else frame, self._slip_m)
            pairs = messages_of(deliver(self._last))
            messages = {topic: from_rosbags(m) for topic, m in pairs}
            change(messages)
            if usable and {"color/image", "depth/image"} <= messages.keys():
                self._usable[self._stamp_ns] = None if excused else self._slip_m
            self._clock.publish(
                Clock(clock=Time(nanoseconds=self._stamp_ns + self._late_ns).to_msg())
            )
            for name, message in messages.items():
                self._camera.publish(name, message)
            # Even when this process is late, it must read faster than the node writes.
            for _ in range(5):
                self._executor.spin_once(0)
            while time.monotonic() < due:
                self._executor.spin_once(0.01)
            self._check_lists()

    def _check_lists(self) -> None:
        for message in self._listener.lists:
            self.lists += 1
            self._listed_ns = stamp_of(message) if message.detections else None
            if message.detections:
                require(message.header.frame_id == FRAME_ID, "picks came in the wrong frame")
                self._check_picks(stamp_of(message), record_of(message)["picks"])
        self._listener.lists.clear()
        del self._listener.statuses[:-1]

    def _check_picks(self, stamp_ns: int, picks: list[Record]) -> None:
        self._picks, positions = picks, np.array([pick["position"] for pick in picks])
        self._ids.extend(pick["id"] for pick in picks)
        require(stamp_ns in self._usable, "picks came from a frame that was unusable")
        if (slip_m := self._usable[stamp_ns]) is not None and len(picks) >= 5:
            error_m = np.median(self._cuts.query(positions - slip_m)[0])
            require(error_m < MAX_MEDIAN_ERROR_M, f"picks are {error_m} m off")
        if stamp_ns in self._hidden:
            gap_m = length(positions - self._hidden[stamp_ns]).min()
            require(gap_m > 0.005, "a pick was listed behind a hand")

    def _restart_camera(self) -> None:
        if self._driver:
            self._driver.destroy_node()
        self._driver = Node("camera", namespace=self._namespace)
        self._camera = CameraPublisher(self._driver)


def halved(frame: Frame) -> Frame:
    camera = frame.camera.cropped((0, 0, frame.camera.width, frame.camera.height), (2, 2))
    rgb = cv2.resize(frame.rgb, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
    return replace(
        frame, rgb=np.asarray(rgb, np.uint8), depth_m=frame.depth_m[::2, ::2], camera=camera
    )


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"soak failed: {problem}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--intake", default="builtin")
    arguments = parser.parse_args()
    isolate(Path(__file__).with_name("loopback.xml"))
    rclpy.init()
    namespace, rng = f"/soak_{secrets.token_hex(4)}", random.Random(0)
    soak, memory_mb = Soak(namespace, rng), list[float]()
    is_long, rounds = arguments.minutes >= _LONG_RUN_MINUTES, 0
    parameters = {"target_frame": FRAME_ID, "intake": arguments.intake, "use_sim_time": True}
    with node_process("picking_node", namespace, parameters) as node:
        soak.recover(patience_s=60)
        soak.slowest_recovery_s, end = 0.0, time.monotonic() + 60 * arguments.minutes
        # The first round, which meets every fault once, is the warm-up.
        while not memory_mb or time.monotonic() < end:
            faults = list(soak.faults().items())
            readings, rounds = [], rounds + 1
            for name, fault in rng.sample(faults, len(faults)):
                print(name, end="; ", flush=True)
                fault()
                require(node.poll() is None, "the node crashed")
                soak.recover(MAX_RECOVERY_S)
                readings.append(resident_mb(node.pid, "RssAnon"))
            # A short run has too few rounds to compare, so it compares single readings.
            memory_mb += [float(np.median(readings))] if is_long else readings
            print(f"{memory_mb[-1]:.0f} MB", flush=True)
    require(node.returncode == 0, "the node did not exit cleanly")
    # The allocator keeps or returns a few images' worth, for minutes at a time. A leak lifts the
    # floor under that, which a short run cannot see.
    third = max(len(memory_mb) // 3, 1)
    growth = min(memory_mb[-third:]) / min(memory_mb[1 : third + 1]) - 1
    allowed = MAX_GROWTH if is_long else MAX_SHORT_RUN_GROWTH
    print(
        f"{rounds * len(faults)} faults, {soak.lists} lists; slowest recovery "
        f"{soak.slowest_recovery_s:.2f} s; own memory {memory_mb[-1]:.0f} MB, {growth:+.1%}"
    )
    require(growth < allowed, "memory grew")


if __name__ == "__main__":
    main()
