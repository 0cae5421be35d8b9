"""The Python API's rows of speed_table.py: mean times of one frame, once warm."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from unittest.mock import patch

import cv2
import numpy as np

from tea_perception import Frame, Pipeline, Settings
from tea_perception.consistency.monitor import Monitor
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.frames.registration import register
from tea_perception.shoot_model import ShootModel
from tea_perception.simulation.mishaps import slipped
from tea_perception.simulation.sensor import SENSORS
from tea_perception.simulation.viewpoint import pinhole
from tea_perception.sources.looping import back_and_forth

PICKED = 10_000
_WARM_UP, _TURNS = 22, 88
"""Whole passes there and back over the bundled row."""


def python_rows(frames: list[Frame], settings: Settings) -> Iterator[tuple[str, str, str]]:
    model = ShootModel.load(settings)
    # A low threshold gives as many distinct boxes as are wanted.
    many = model.detect(frames[0].rgb, 0.0002)[np.arange(300)]

    fresh, worn = (Robot(frames, settings, model) for _ in range(2))
    with patch.object(Monitor, "update", return_value=None):
        worn.harvest(many, PICKED)
    first, later = _mean_ms(fresh.step, worn.step)
    yield (
        "`Pipeline.process`",
        f"searched frames, at first: {first:.1f} ms",
        f"after {PICKED:,} picked shoots: {later:.1f} ms, {later / first - 1:+.0%}",
    )

    still = [Robot(frames[:1], settings, model, many[np.arange(n)]) for n in (30, 300)]
    few, crowd = _mean_ms(*(robot.step for robot in still))
    yield "The same, after detection", f"30 shoots: {few:.1f} ms", f"300 shoots: {crowd:.1f} ms"

    small, large = _mean_ms(*(_registering(frames[0], size) for size in ((848, 480), (1280, 720))))
    yield "Unaligned depth, on top", f"848×480: {small:.1f} ms", f"1280×720: {large:.1f} ms"


class Robot:
    """Goes to and fro along the row. Any `shoots` stand in for the detector's."""

    def __init__(
        self, row: list[Frame], settings: Settings, model: ShootModel, shoots: Shoots | None = None
    ) -> None:
        self._first, self._row, self._shoots = row[0], back_and_forth(row), shoots
        self._stamps_ns = count(NS, NS // 10)
        self._pipeline = Pipeline(
            settings,
            model=model,
            detect=lambda *asked: model.detect(*asked) if self._shoots is None else self._shoots,
        )

    def step(self) -> None:
        self._pipeline.process(replace(next(self._row), stamp_ns=next(self._stamps_ns)))

    def harvest(self, shoots: Shoots, wanted: int) -> None:
        """Pick that many on bushes 2 m apart, with the check of the input turned off."""
        pipeline, usual = self._pipeline, self._pipeline.settings
        pipeline.settings = replace(usual, confirm_frames=1, min_good_cut=0.0, min_clearance=0.0)
        self._shoots, bushes = shoots, count(1)
        while wanted > 0:
            frame = replace(self._first, stamp_ns=next(self._stamps_ns))
            picks = pipeline.process(slipped(frame, np.array([2.0 * next(bushes), 0, 0]))).picks
            assert picks, "the model's shoots give no pick"
            for pick in picks:
                pipeline.picked(pick.id)
            wanted -= len(picks)
        pipeline.settings, self._shoots = usual, None
        # What was seen but not picked is forgotten, as it would be in the hours that this takes.
        self._stamps_ns = count(next(self._stamps_ns) + round(usual.id_lifetime * NS), NS // 10)


def _registering(frame: Frame, size_xy: tuple[int, int]) -> Callable[[], object]:
    depth_m = np.asarray(cv2.resize(frame.depth_m, size_xy, interpolation=cv2.INTER_NEAREST), "f4")
    camera, beside = pinhole(*size_xy, size_xy[0] / 2), Pose(np.eye(3), np.array([0.015, 0, 0]))
    return partial(register, depth_m, camera, SENSORS["d435"].camera, beside)


def _mean_ms(*jobs: Callable[[], object]) -> list[float]:
    """They run in turns, so that the machine's moods fall on all alike."""
    seconds = np.zeros((_WARM_UP + _TURNS, len(jobs)))
    for turn, index in np.ndindex(seconds.shape):
        started = time.perf_counter()
        jobs[index]()
        seconds[turn, index] = time.perf_counter() - started
    return list(1000 * seconds[_WARM_UP:].mean(0))
