"""Print the accuracy tables of docs/accuracy.md, from Gazebo passes that no model has seen.

    ./run python tools/simulated_table.py

Rendering takes nearly all of the time, so `--cache DIR` keeps the renders (130 MB a pass).
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tqdm import tqdm

from tea_perception import Frame, Pipeline, Result, Settings
from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.core.files import replacing
from tea_perception.detection.detector import Detector
from tea_perception.evaluation.matching import Matches, match
from tea_perception.evaluation.scoring import Score, score
from tea_perception.frames.depth_units import to_metres, to_millimetres
from tea_perception.output.records import pick_record
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.truth import FRAME_ID, Truth


@dataclass(frozen=True)
class Condition:
    scenario: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    tracked: bool = True


ONE_FRAME = "One frame"
CONDITIONS = {
    ONE_FRAME: Condition(tracked=False),
    "Tracked": Condition(),
    "Standard 1-1": Condition(settings={"pick_standard": "1-1"}),
    "Wind, 5 mm": Condition({"wind": 0.005}, {"sway_speed": 0.015}),
    "Bias, 2%": Condition({"bias": 0.02}, {"depth_bias": 0.02}),
    "Pose noise, 2 mm": Condition({"pose_noise": 0.002}, {"pose_noise": 0.002}),
}
USUAL_METHODS = ("Depth at the box's centre", "The box's median depth", "Depth at the cut's pixel")


def renders(scene: Scene, cache: Path) -> Iterator[tuple[Pixels, Floats]]:
    scenario = scene.scenario
    path = cache / f"{scenario.seed}_{scenario.frames}_{scenario.wind}.npz"
    if not path.exists():
        rgb, depth = zip(*scene.render(), strict=True)
        with replacing(path) as scratch:
            np.savez(scratch, rgb=rgb, depth=depth)
    with np.load(path) as saved:
        yield from zip(saved["rgb"], saved["depth"], strict=True)


def recorded_frames(scene: Scene, cache: Path) -> list[Frame]:
    """The frames that `simulate` would put in a bag."""
    frames = (scene.measure(index, *view) for index, view in enumerate(renders(scene, cache)))
    return [replace(frame, depth_m=to_metres(to_millimetres(frame.depth_m))) for frame in frames]


def usual_positions(frame: Frame, result: Result) -> Floats:
    """Return (picks, 3 methods, 3). Each method is given our cut's pixel, and only finds depth."""
    pose, positions = frame.output.pose, []
    for pick in result.picks:
        box = result.shoots.xyxy[pick.detection]
        cut = frame.camera.project(pose.inverse().apply(pick.position))
        x1, y1, x2, y2 = box.astype(int)
        inside = frame.depth_m[y1 : y2 + 1, x1 : x2 + 1]
        median = np.median(inside[inside > 0])
        depths = [frame.depth_at((box[:2] + box[2:]) / 2 - 0.5), median, frame.depth_at(cut)]
        positions.append(pose.apply(frame.camera.deproject(cut, np.array(depths))))
    return np.reshape(positions, (-1, len(USUAL_METHODS), 3))


def measure(
    seeds: list[int], names: list[str], model: str, cache: Path
) -> tuple[dict[str, Score], Floats]:
    """Return each condition's score, and (picks, 4) errors: ours, then the usual methods'."""
    detector = Detector(model)
    runs: dict[str, list[tuple[Matches, Truth]]] = {name: [] for name in names}
    errors: list[Floats] = [np.empty((0, 1 + len(USUAL_METHODS)))]
    for seed in tqdm(seeds, unit="seed", disable=None):
        passes: dict[Scenario, tuple[list[Frame], Truth]] = {}
        for name in names:
            condition = CONDITIONS[name]
            scenario = Scenario(seed, **condition.scenario)
            if scenario not in passes:
                scene = Scene(scenario)
                passes[scenario] = recorded_frames(scene, cache), scene.truth()
            frames, truth = passes[scenario]
            settings = Settings(target_frame=FRAME_ID, **condition.settings)
            pipeline = Pipeline(settings, tracked=condition.tracked, detect=detector)
            results = [pipeline.process(frame) for frame in frames]
            matches = match(map(pick_record, results), truth, settings.pick_standard)
            runs[name].append((matches, truth))
            if name == ONE_FRAME:
                usual = np.concatenate(list(map(usual_positions, frames, results)))
                true_cut = (matches.position - matches.error)[:, None]
                both = np.column_stack([length(matches.error), length(usual - true_cut)])
                errors.append(both[matches.shoot >= 0])
    standards = {name: CONDITIONS[name].settings.get("pick_standard", "") for name in names}
    return {name: score(runs[name], standards[name]) for name in names}, np.concatenate(errors)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(row)} |")
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(1, 11)))
    parser.add_argument("--only", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--model", default="")
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        scores, errors_m = measure(arguments.seeds, arguments.only, arguments.model, cache)

    columns = [figures.figures() for figures in scores.values()]
    if ONE_FRAME in scores:
        columns[list(scores).index(ONE_FRAME)]["Shoots that get a second id"] = "no ids"
    print_table(["Simulated", *scores], [[row, *(c[row] for c in columns)] for row in columns[0]])
    if len(errors_m):
        rows = [
            [
                name,
                *(f"{1000 * m:.1f} mm" for m in np.nanpercentile(error, [50, 90])),
                f"{np.isnan(error).mean():.0%}",
            ]
            for name, error in zip(("This pipeline", *USUAL_METHODS), errors_m.T, strict=True)
        ]
        print_table(["Simulated, one frame", "Median", "90th percentile", "No depth"], rows)


if __name__ == "__main__":
    main()
