"""Run the picking node on loopback while its input goes wrong, and check every list it sends.

    ./run python tools/benchmarks/soak.py --minutes 20

It fails on a crash, a stale or misplaced pick, lost ids, a slow recovery, or memory that grows.
A run of two minutes or more adds the faults of a set-up, and drives on along the row after each.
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
from typing import Any

import cv2
import numpy as np
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation
from std_msgs.msg import String

from tea_perception import Frame, Pose, Settings, open_source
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
from tea_perception.simulation.mishaps import (
    CONTRADICTIONS,
    FINGER_M,
    WRONG_CAMERAS,
    Mishap,
    mounted_wrong,
    slipped,
    with_hand,
    with_tool,
)
from tea_perception.simulation.truth import FRAME_ID, Truth
from tea_perception.sources.looping import back_and_forth
from tea_perception.streams.encoding import messages_of
from tea_perception.streams.messages import Message, stamp_of

ROW = Path(__file__).parents[2] / "test" / "stored" / "plain_row"
"""Every frame of it gives enough picks to judge a list by."""
PERIOD_S = 0.1
FAULT_S = 2.0
MAX_DETECTION_S = 0.5
MAX_RECOVERY_S = 2.0
MAX_GROWTH = 0.05
MAX_SHORT_RUN_GROWTH = 0.25
MAX_MEMORY_MB = 600
STRETCH_M, _DRIVING_SPEED = 8.0, 1.0
_FULL_RUN_MINUTES, _LONG_RUN_MINUTES = 2, 10
MAX_MEDIAN_ERROR_M = 0.007
"""A list placed with another frame's transform is off by the camera's step, 12 mm."""

Messages = dict[str, Message]
Deliver = Callable[[Frame], Frame]


def _as_it_is(frame: Frame) -> Frame:
    return frame


def _blind(frame: Frame) -> Frame:
    return replace(frame, rgb=np.zeros_like(frame.rgb), depth_m=np.zeros_like(frame.depth_m))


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
        self.driven_m, self._recorded = 0.0, frames[0].output.pose.translation
        self._picked = self._listener.create_publisher(String, "tea/picked", 100)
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

        def resize() -> None:
            self._halved = not self._halved

        def restart() -> None:
            self._spoil(Messages.clear)
            self._restart_camera()

        def late() -> None:
            self._late_ns = self._rng.choice([5, 3600]) * NS
            self._spoil(len)
            self._late_ns = 0

        def step_back(seconds: float) -> None:
            self._stamp_ns -= round((PERIOD_S + seconds) * NS)

        return {
            **{
                name: self._keeping_ids(partial(self._contradict, m))
                for name, m in CONTRADICTIONS.items()
            },
            "late stream": self._keeping_ids(late),
            "odometry slipped": self._keeping_ids(self._slip),
            "frame out of order": self._keeping_ids(partial(step_back, 0.001)),
            "clock corrected": self._keeping_ids(partial(step_back, 0.6)),
            "hand": self._hand,
            "lost messages": lambda: self._play(FAULT_S, lose_some, usable=True),
            "short buffers": lambda: self._spoil(cut_short),
            "wrong size": lambda: self._spoil(uncalibrate),
            "stalled transforms": lambda: self._spoil(lambda messages: messages.pop("/tf")),
            "time set back": self._set_back,
            "new resolution": resize,
            "camera restarted": restart,
        }

    def setup_faults(self) -> dict[str, Callable[[], None]]:
        def late_colour() -> None:
            def delayed(frame: Frame, _: Frame) -> Frame:
                shown.append(frame.rgb)
                return replace(frame, rgb=shown[0])

            shown = deque([self._last.rgb], maxlen=2)
            self._contradict(delayed, patience_s=1.0)

        def creep() -> None:
            def creeping(frame: Frame, last: Frame) -> Frame:
                seconds = (frame.stamp_ns - last.stamp_ns) / NS
                crept = slipped(last, np.array([0.005 * seconds, 0, 0]))
                return replace(crept, stamp_ns=frame.stamp_ns)

            self._contradict(creeping, patience_s=4.0)

        def slip_while_blind() -> None:
            self._play(0.3, deliver=_blind)
            self._slip()

        def wrong_mount() -> None:
            """A restart of time is a reset, as it would be round remounting the camera."""
            error = Pose(Rotation.from_euler("y", 5, degrees=True).as_matrix(), np.zeros(3))
            self._set_back()
            self._contradict(lambda frame, _: mounted_wrong(frame, error), patience_s=5.0)
            self._set_back()

        def arm() -> None:
            for share in 0.1, 0.2, 0.3, 0.2:
                self._play(0.2, deliver=partial(with_tool, share=share))

        return {
            **{
                n: self._keeping_ids(partial(self._contradict, m)) for n, m in WRONG_CAMERAS.items()
            },
            "late colour": self._keeping_ids(late_colour),
            "frozen while creeping": self._keeping_ids(creep),
            "slip while blind": self._keeping_ids(slip_while_blind),
            "arm in view": self._keeping_ids(arm),
            "finger": partial(self._hand, gap_m=0.01, size_m=FINGER_M),
            "hand without depth": partial(self._hand, measured=False),
            "wrong mount": wrong_mount,
        }

    def drive_on(self) -> None:
        """Report the list as picked, and take the camera, covered, to another stretch of row."""
        for pick in self._picks:
            self._picked.publish(String(data=pick["id"]))
        self.driven_m += STRETCH_M
        self._stamp_ns += round(STRETCH_M / _DRIVING_SPEED * NS)
        left = self._recorded
        self._play(0.3, deliver=_blind)
        # The same picture in another place would be a slip of the odometry.
        while length(next(self._frames).output.pose.translation - left) < 0.055:
            pass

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

    def _set_back(self) -> None:
        self._stamp_ns -= round(self._rng.uniform(2, 300) * NS)

    def _contradict(self, mishap: Mishap, patience_s: float = MAX_DETECTION_S) -> None:
        last = self._last
        self._play(patience_s, deliver=lambda frame: mishap(frame, last), excused=True)
        self._spoil(len, lambda frame: mishap(frame, last))

    def _slip(self) -> None:
        self._slip_m = np.array([0.015, 0, 0]) - self._slip_m

    def _hand(self, **form: Any) -> None:
        def cover(frame: Frame) -> Frame:
            self._hidden[frame.stamp_ns] = place
            return with_hand(frame, place, **form)

        place = np.array(self._picks[0]["position"])
        self._play(FAULT_S / 4, deliver=cover)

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
            self._recorded = frame.output.pose.translation
            offset_m = self._slip_m + np.array([self.driven_m, 0, 0])
            self._last = slipped(halved(frame) if self._halved else frame, offset_m)
            pairs = messages_of(deliver(self._last))
            messages = {topic: from_rosbags(m) for topic, m in pairs}
            change(messages)
            if usable and {"color/image", "depth/image"} <= messages.keys():
                self._usable[self._stamp_ns] = None if excused else offset_m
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
    isolate(Path(__file__).parents[1] / "loopback.xml")
    rclpy.init()
    namespace, rng = f"/soak_{secrets.token_hex(4)}", random.Random(0)
    soak, memory_mb = Soak(namespace, rng), list[float]()
    is_long, rounds = arguments.minutes >= _LONG_RUN_MINUTES, 0
    is_full = arguments.minutes >= _FULL_RUN_MINUTES
    parameters = {"target_frame": FRAME_ID, "intake": arguments.intake, "use_sim_time": True}
    with node_process("picking_node", namespace, parameters) as node:
        soak.recover(patience_s=60)
        soak.slowest_recovery_s, end = 0.0, time.monotonic() + 60 * arguments.minutes
        # The first round, which meets every fault once, is the warm-up.
        while not memory_mb or time.monotonic() < end:
            faults = list((soak.faults() | (soak.setup_faults() if is_full else {})).items())
            readings, rounds = [], rounds + 1
            for name, fault in rng.sample(faults, len(faults)):
                print(name, end="; ", flush=True)
                fault()
                require(node.poll() is None, "the node crashed")
                soak.recover(MAX_RECOVERY_S)
                if is_full:
                    soak.drive_on()
                    soak.recover(MAX_RECOVERY_S)
                readings.append(resident_mb(node.pid, "RssAnon"))
                require(readings[-1] < MAX_MEMORY_MB, f"the node takes {readings[-1]:.0f} MB")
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
        f"{rounds * len(faults)} faults, {soak.lists} lists, {soak.driven_m:.0f} m; "
        f"slowest recovery {soak.slowest_recovery_s:.2f} s; "
        f"own memory {memory_mb[-1]:.0f} MB, {growth:+.1%}"
    )
    require(growth < allowed, "memory grew")


if __name__ == "__main__":
    main()
