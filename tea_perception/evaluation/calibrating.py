"""`calibrate`: running a model on simulated rows, and fitting its calibration to what it read."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from tea_perception.core.errors import InputError
from tea_perception.evaluation.fitting import fit
from tea_perception.evaluation.matching import Harvest, match
from tea_perception.evaluation.samples import Run, sample
from tea_perception.evaluation.scoring import Score, score
from tea_perception.models.calibration import Calibration
from tea_perception.output.records import pick_record
from tea_perception.pipeline import Pipeline
from tea_perception.result import Result
from tea_perception.settings import Settings
from tea_perception.shoot_model import ShootModel
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.truth import FILE_NAME, FRAME_ID, Truth
from tea_perception.sources.opening import open_source

_SINGLE_FRAME_STEP = 4
"""Every so many frames are also taken alone, as a photograph or a parked camera would be."""


@dataclass(frozen=True)
class Fit:
    calibration: Calibration
    samples: int
    before: Score
    after: Score
    """Both are of the recordings."""


def calibrate(
    model: ShootModel, recordings: Sequence[Path], harvests: Sequence[int], settings: Settings
) -> Fit:
    """`harvests` are the seeds of rows to pick in closed loop."""
    settings, scenarios = replace(settings, target_frame=FRAME_ID), list(map(Scenario, harvests))
    truths = {folder: _truth_in(folder) for folder in recordings}
    runs, before = [], []
    for folder, truth in tqdm(truths.items(), "reading", unit="row", disable=None):
        run, picks = recorded_run(folder, truth, model, settings)
        runs += [run, single_frames(folder, truth, model, settings)]
        before.append(picks)
    runs += [
        harvest_run(each, model, settings) for each in tqdm(scenarios, "harvesting", disable=None)
    ]
    fitted = replace(model, calibration=fit(runs, settings))
    after = [recorded_run(folder, truth, fitted, settings)[1] for folder, truth in truths.items()]
    return Fit(
        fitted.calibration, sum(len(run.samples) for run in runs), score(before), score(after)
    )


def recorded_run(
    folder: Path, truth: Truth, model: ShootModel, settings: Settings
) -> tuple[Run, Harvest]:
    pipeline, records = Pipeline(settings, model=model), []

    def results() -> Iterator[Result]:
        for result in map(pipeline.process, open_source(folder, settings)):
            records.append(pick_record(result))
            yield result

    return sample(pipeline, results(), lambda: truth), match(records, truth)


def single_frames(folder: Path, truth: Truth, model: ShootModel, settings: Settings) -> Run:
    pipeline = Pipeline(settings, tracked=False, model=model)
    frames = islice(open_source(folder, settings), 0, None, _SINGLE_FRAME_STEP)
    return sample(pipeline, map(pipeline.process, frames), lambda: truth)


def harvest_run(scenario: Scenario, model: ShootModel, settings: Settings) -> Run:
    # These need the `simulation` extra, which recordings alone do not.
    from tea_perception.simulation.harvest.options import Plan, Robot
    from tea_perception.simulation.harvest.row import Row
    from tea_perception.simulation.harvest.session import harvesting, parked_pipeline
    from tea_perception.simulation.scene import Scene

    pipeline = parked_pipeline(settings, scenario, Plan(), model)
    with closing(Row(Scene(scenario), Robot())) as row:
        return sample(pipeline, (each for _, each in harvesting(row, pipeline, Plan())), row.truth)


def _truth_in(folder: Path) -> Truth:
    if not (folder / FILE_NAME).is_file():
        raise InputError(f"{folder} has no {FILE_NAME}; name a folder that `simulate` wrote")
    return Truth.read(folder)
