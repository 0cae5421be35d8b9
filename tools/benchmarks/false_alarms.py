"""Count what the check of the input costs on sound recordings: frames held back, and yield.

    ./run python tools/benchmarks/false_alarms.py RECORDING... [--model M]

A recording of one frame is repeated, as the demo does.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from tea_perception import Frame, Pipeline, Result, Settings, open_source
from tea_perception.consistency.monitor import Monitor
from tea_perception.core.reasons import Reason
from tea_perception.evaluation.matching import Harvest, match
from tea_perception.evaluation.scoring import score
from tea_perception.frames.frame import NS
from tea_perception.output.records import pick_record
from tea_perception.shoot_model import ShootModel
from tea_perception.simulation.truth import FILE_NAME, FRAME_ID, Truth

REPEATS = 20


def with_and_without_check(
    frames: list[Frame], settings: Settings, model: ShootModel
) -> tuple[list[Result], list[Result]]:
    def results() -> list[Result]:
        return list(map(Pipeline(settings, model=model).process, frames))

    checked = results()
    with patch.object(Monitor, "update", return_value=None):
        return checked, results()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--model", default="")
    arguments = parser.parse_args()
    model, lost, total = ShootModel.load(Settings(model=arguments.model)), 0, 0
    harvests: tuple[list[Harvest], list[Harvest]] = [], []
    for path in arguments.recordings:
        simulated = (path / FILE_NAME).exists()
        settings = Settings(target_frame=FRAME_ID if simulated else "", search_period=0.0)
        if len(frames := list(open_source(path, settings))) == 1:
            frames = [replace(frames[0], stamp_ns=n * NS // 10) for n in range(REPEATS)]
        runs = with_and_without_check(frames, settings, model)
        held = sum(Reason.INCONSISTENT.value in result.withheld for result in runs[0])
        lost, total = lost + held, total + len(frames)
        faults = {result.checks.fault.cause.name for result in runs[0] if result.checks.fault}
        print(f"{path}: {held} of {len(frames)} frames held back", *faults, flush=True)
        for own, results in zip(harvests, runs, strict=True) if simulated else ():
            own.append(match(map(pick_record, results), Truth.read(path), ""))
    print(f"In all, {lost} of {total} frames: {lost / total:.1%}")
    if harvests[0]:
        checked, unchecked = (score(own).figures()["Yield"] for own in harvests)
        print(f"Simulated yield: {checked} with the check, and {unchecked} without")


if __name__ == "__main__":
    main()
