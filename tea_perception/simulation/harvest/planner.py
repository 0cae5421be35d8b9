"""The robot's side of a harvest. It has the camera's frames and an arm, and never the truth."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Protocol

import numpy as np

from tea_perception.core.arrays import length
from tea_perception.core.errors import InputError
from tea_perception.core.reasons import Reason
from tea_perception.cycle.doubts import stand_off_m
from tea_perception.frames.frame import Frame
from tea_perception.frames.pose import Pose
from tea_perception.output.records import Record, pick_entry
from tea_perception.picking.targets import Pick
from tea_perception.pipeline import Pipeline
from tea_perception.result import Result
from tea_perception.settings import Settings
from tea_perception.setup_check.turns import setup_views
from tea_perception.simulation.harvest.options import Plan
from tea_perception.simulation.plant.canopy import ROW_WIDTH_M, table_height
from tea_perception.simulation.viewpoint import PITCH_RANGE_RAD, looking_at

MOVE_S, CUT_S = 1.0, 2.0
_SERVO_FRAMES = 2, 4
"""The least and the most, at the end of an approach, for which an arm follows its shoot."""
_WAITING = Reason.DEFERRED.value, Reason.SETTLING.value, Reason.NEAR_ARM.value
_MOST_FRAMES = 3
"""Of a halt, in `confirm_frames`: the check of the input may hold some back."""


class Arm(Protocol):
    def survey(self) -> Iterator[Frame]: ...

    def frame(self) -> Frame: ...

    def wait(self, seconds: float) -> None: ...

    def move(self, pose: Pose) -> None: ...

    def cut(self, pick: Record) -> object: ...


def harvest(arm: Arm, pipeline: Pipeline, plan: Plan, seed: int) -> Iterator[tuple[Frame, Result]]:
    """Survey and show the mount, then cut each list whole and take the next view.

    Yield what each list came from.
    """
    rng, settings = np.random.default_rng([seed, 7]), pipeline.settings
    for frame in arm.survey():
        pipeline.process(frame)
    frame, result = _halt(arm, pipeline)
    home, at_home = frame.output.pose, True
    if turns := setup_views(home)[: plan.setup_views]:
        for turn in [*turns, home]:
            arm.wait(MOVE_S)
            arm.move(turn)
            frame, result = _halt(arm, pipeline)
    for views in range(plan.max_views + 1):
        yield frame, result
        for picks in _rounds(result, settings):
            if settings.servo_delay:
                for pick in picks:
                    _servo(arm, pipeline, pick)
                continue
            arm.wait(CUT_S)
            for pick in picks:
                arm.cut(pick_entry(pick))
                pipeline.picked(pick.id)
        if views == plan.max_views:
            return
        view = _random_view(plan, settings, rng) if plan.views == "random" else result.next_view
        waiting = any(each.reason in _WAITING for each in result.candidates)
        if view is None and (result.picks or waiting):
            # Time will bring cuts to check, misses to try again, or shoots that were settling.
            arm.wait(settings.retry_delay)
            view = frame.output.pose
        elif view is None and result.checks.held and not at_home:
            pipeline.skip_view()
            view = home
        if view is None:
            return
        arm.wait(MOVE_S)
        arm.move(view)
        at_home = view is home
        frame, result = _halt(arm, pipeline)


def _rounds(result: Result, settings: Settings) -> Iterator[list[Pick]]:
    """Yield the picks that are cut at once: at most one an arm, and `arm_spacing` apart."""
    left = list(result.picks)
    while left:
        picks: list[Pick] = []
        for pick in left:
            gaps = (length(pick.position - other.position) for other in picks)
            apart = min(gaps, default=np.inf) >= settings.arm_spacing
            if apart and all(other.arm != pick.arm for other in picks):
                picks.append(pick)
        left = [pick for pick in left if pick not in picks]
        yield picks


def _servo(arm: Arm, pipeline: Pipeline, pick: Pick) -> None:
    """Cut where the last frame showed the shoot. One that no frame shows has failed."""
    least, most = _SERVO_FRAMES
    try:
        pipeline.focus(pick.id)
    except InputError:  # It was forgotten while the arm cut others.
        return None
    arm.wait(CUT_S)
    for number in range(1, most + 1):
        focus = pipeline.process(arm.frame()).focus
        if focus and focus.seen and number >= least:
            arm.wait(pipeline.settings.servo_delay)
            arm.cut(pick_entry(replace(pick, position=focus.target.position)))
            return pipeline.picked(pick.id)
    return pipeline.failed(pick.id)


def _halt(arm: Arm, pipeline: Pipeline) -> tuple[Frame, Result]:
    needed = pipeline.settings.confirm_frames
    for _ in range(_MOST_FRAMES * needed):
        result = pipeline.process(frame := arm.frame())
        needed -= not result.checks.held
        if not needed:
            break
    return frame, result


def _random_view(plan: Plan, settings: Settings, rng: np.random.Generator) -> Pose:
    """Look at any place on the plucking table within reach, from the robot's side."""
    x, y = rng.uniform(-1, 1, 2) * (plan.reach, ROW_WIDTH_M / 2)
    aim = np.array([x, y, table_height(y) + 0.02])
    pitch, yaw = rng.uniform(*PITCH_RANGE_RAD), rng.uniform(-np.pi / 2, np.pi / 2)
    return looking_at(aim, stand_off_m(settings), pitch, yaw)
