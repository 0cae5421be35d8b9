"""Joining a pipeline, the planner and a row into a harvest."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from tea_perception.core.arrays import Pixels
from tea_perception.core.reasons import Reason
from tea_perception.detection.shoots import Shoots
from tea_perception.frames.frame import Frame
from tea_perception.pipeline import Pipeline
from tea_perception.result import Result
from tea_perception.settings import Settings
from tea_perception.shoot_model import Detect, ShootModel
from tea_perception.simulation.harvest.options import Plan
from tea_perception.simulation.harvest.planner import harvest
from tea_perception.simulation.harvest.row import Row
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.sensor import SENSORS
from tea_perception.simulation.truth import FRAME_ID

_PARKED_S = 3600.0
_AFTER_A_MISS = (Reason.DEFERRED.value, Reason.GIVEN_UP.value)


def harvesting(row: Row, pipeline: Pipeline, plan: Plan) -> Iterator[tuple[Frame, Result]]:
    """Pick the row. Yield the last frame of the survey and of each view, before its cuts."""
    for frame, result in harvest(row, pipeline, plan, row.scene.scenario.seed):
        missed = [each for each in result.candidates if each.reason in _AFTER_A_MISS]
        row.hear(each.id for each in (*result.picks, *missed))
        yield frame, result


def parked(settings: Settings, scenario: Scenario, plan: Plan) -> Settings:
    """Return those of a robot that stands at the row. Settings that the user changed are kept."""
    sensor, default = SENSORS[scenario.sensor], Settings()
    own: dict[str, Any] = {
        "id_lifetime": _PARKED_S,
        "min_depth": sensor.min_depth_m,
        "stereo_baseline": sensor.baseline_m,
        "reach_min": (-plan.reach, *default.reach_min[1:]),
        "reach_max": (plan.reach, *default.reach_max[1:]),
    }
    unset = {n: value for n, value in own.items() if getattr(settings, n) == getattr(default, n)}
    # The planner takes the set-up turns itself, with the one camera that there is.
    return replace(
        settings, target_frame=FRAME_ID, reach_frame="", cameras=(), setup_turns=False, **unset
    )


def parked_pipeline(
    settings: Settings,
    scenario: Scenario,
    plan: Plan,
    model: ShootModel | None = None,
    ledger: str | Path = "",
) -> Pipeline:
    settings = parked(settings, scenario, plan)
    model = model or ShootModel.load(settings)
    return Pipeline(settings, model=model, detect=_once_a_picture(model.detect), ledger=ledger)


def _once_a_picture(detect: Detect) -> Detect:
    """Spare the network the frames of a halt in still air, whose colour image is the same."""
    last: list[tuple[Pixels, Shoots]] = []

    def remembering(rgb: Pixels, threshold: float) -> Shoots:
        if not last or last[0][0] is not rgb:
            last[:] = [(rgb, detect(rgb, threshold))]
        return last[0][1]

    return remembering
