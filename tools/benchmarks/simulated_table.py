"""Print the tables of docs/accuracy.md, from Gazebo passes that no model has seen.

    ./run python tools/benchmarks/simulated_table.py

Rendering takes nearly all of the time, so `--cache DIR` keeps the renders (130 MB a pass), and
`--recordings` takes what `simulate` wrote in place of seeds.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from tea_perception import Camera, Frame, Pipeline, Placement, Pose, Result, Settings, open_source
from tea_perception.core.arrays import Floats, Pixels, length
from tea_perception.core.files import replacing
from tea_perception.core.grades import GRADES
from tea_perception.evaluation.matching import Harvest, match
from tea_perception.evaluation.scoring import Score, score
from tea_perception.evaluation.verdicts import NO_SHOOT, Plant
from tea_perception.frames.depth_units import to_metres, to_millimetres
from tea_perception.output.records import pick_record
from tea_perception.shoot_model import ShootModel
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.truth import FRAME_ID, Truth

Row = tuple[list[Frame], Truth]
WORLD = Settings(target_frame=FRAME_ID)


def biased(frame: Frame, truth: Truth) -> Frame:
    return replace(frame, depth_m=frame.depth_m * np.float32(1.02 / (1 + truth.depth_bias)))


def moved(frame: Frame, by: Pose) -> Frame:
    return replace(frame, target=Placement(FRAME_ID, frame.output.pose @ by))


def jittered(frame: Frame, _: Truth) -> Frame:
    return moved(frame, Pose(np.eye(3), np.random.default_rng(frame.stamp_ns).normal(0, 0.002, 3)))


def rolled(turns: int, frame: Frame, _: Truth) -> Frame:
    """The same view from a camera that is mounted on its side, or upside down."""
    for _turn in range(turns):
        c = frame.camera
        camera = Camera(c.height, c.width, c.fy, c.fx, c.cy, c.width - 1 - c.cx)
        rgb, depth_m = (np.rot90(image).copy() for image in (frame.rgb, frame.depth_m))
        turn = Pose(Rotation.from_euler("z", 90, degrees=True).as_matrix(), np.zeros(3))
        frame = moved(replace(frame, rgb=rgb, depth_m=depth_m, camera=camera), turn)
    return frame


@dataclass(frozen=True)
class Condition:
    settings: dict[str, Any] = field(default_factory=dict)
    change: Callable[[Frame, Truth], Frame] = lambda frame, _: frame
    wind: float = 0.0


CONDITIONS = {
    "Default": Condition(),
    "Standard 1-1": Condition({"pick_standard": "1-1"}),
    "Standard 1": Condition({"pick_standard": "1"}),
    "Bias, 2%": Condition(change=biased),
    "Pose noise, 2 mm": Condition(change=jittered),
    "Rolled 90°": Condition(change=partial(rolled, 1)),
    "Rolled 180°": Condition(change=partial(rolled, 2)),
    "Wind, 5 mm": Condition(wind=0.005),
}
LEAST_CHANCES = (0.1, 0.5, 0.7, 0.85)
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


def row_of(source: int | Path, wind: float, cache: Path) -> Row:
    """Return a recording, or the frames that `simulate` would record from a seed."""
    if isinstance(source, Path):
        return list(open_source(source, WORLD)), Truth.read(source)
    scene = Scene(Scenario(source, wind=wind))
    frames = (scene.measure(index, *view) for index, view in enumerate(renders(scene, cache)))
    rounded = [replace(f, depth_m=to_metres(to_millimetres(f.depth_m))) for f in frames]
    return rounded, replace(scene.truth(), depth_bias=scene.bias)


def run(
    model: ShootModel, frames: list[Frame], tracked: bool = True, **settings: Any
) -> list[Result]:
    pipeline = Pipeline(replace(WORLD, **settings), tracked=tracked, model=model)
    return list(map(pipeline.process, frames))


def usual_errors(frame: Frame, result: Result, truth: Truth) -> Floats:
    """Return (picks, 4): our error, then each usual method's, which is given our cut's pixel."""
    pose, plant, errors = frame.output.pose, Plant(truth, frame.stamp), []
    for pick, shoot in zip(
        result.picks, match([pick_record(result)], truth).matches.shoot, strict=True
    ):
        if pick.detection is None:
            continue
        box = result.shoots.xyxy[pick.detection]
        cut = frame.camera.project(pose.inverse().apply(pick.position))
        x1, y1, x2, y2 = box.astype(int)
        inside = frame.depth_m[y1 : y2 + 1, x1 : x2 + 1]
        median = np.median(inside[inside > 0])
        depths = [frame.depth_at((box[:2] + box[2:]) / 2 - 0.5), median, frame.depth_at(cut)]
        theirs = pose.apply(frame.camera.deproject(cut, np.array(depths)))
        if shoot != NO_SHOOT:
            best = plant.best_cuts(shoot, np.array(GRADES.index(pick.grade)))[0]
            errors.append(length(np.vstack([pick.position, theirs]) - best))
    return np.reshape(errors, (-1, 1 + len(USUAL_METHODS)))


def measure(
    sources: list[int | Path], names: list[str], model: ShootModel, cache: Path
) -> tuple[dict[str, Score], dict[float, Score], Floats]:
    """Return the score of each condition and of each `min_good_cut`, and the usual errors."""
    by_name, by_chance = (
        defaultdict[str, list[Harvest]](list),
        defaultdict[float, list[Harvest]](list),
    )
    errors: list[Floats] = []
    for source in tqdm(sources, unit="row", disable=None):
        frames, truth = row_of(source, 0.0, cache)
        for name in names:
            condition = CONDITIONS[name]
            own, own_truth = (
                row_of(source, condition.wind, cache) if condition.wind else (frames, truth)
            )
            results = run(
                model, [condition.change(f, own_truth) for f in own], **condition.settings
            )
            by_name[name].append(match(map(pick_record, results), own_truth))
        for least in LEAST_CHANCES:
            by_chance[least].append(
                match(map(pick_record, run(model, frames, min_good_cut=least)), truth)
            )
        errors += map(partial(usual_errors, truth=truth), frames, run(model, frames, tracked=False))
    return (
        {name: score(harvests) for name, harvests in by_name.items()},
        {least: score(harvests) for least, harvests in by_chance.items()},
        np.concatenate(errors),
    )


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(row)} |")
    print()


def print_scores(corner: str, scores: dict[Any, Score], names: list[str]) -> None:
    rows = [[str(key), *map(each.figures().__getitem__, names)] for key, each in scores.items()]
    print_table([corner, *names], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(1, 7)))
    parser.add_argument("--recordings", type=Path, nargs="+", help="they have their own wind")
    parser.add_argument("--no-wind", action="store_true", help="it needs renders of its own")
    parser.add_argument("--model", default="")
    parser.add_argument("--threads", type=int, default=WORLD.threads)
    parser.add_argument("--cache", type=Path)
    arguments = parser.parse_args()
    calm = arguments.no_wind or arguments.recordings
    names = [name for name, condition in CONDITIONS.items() if not (calm and condition.wind)]
    sources, model = (
        arguments.recordings or arguments.seeds,
        ShootModel.load(Settings(model=arguments.model, threads=arguments.threads)),
    )
    with TemporaryDirectory() as scratch:
        by_name, by_chance, errors_m = measure(
            sources, names, model, arguments.cache or Path(scratch)
        )

    headline = ["Good cuts", "Yield", "Picks", "Mean score"]
    print_scores(
        "Simulated", by_name, [*headline, "Through the bud", "Truth inside the 95% ellipsoid"]
    )
    print_scores("`min_good_cut`", by_chance, headline)
    print_table(
        ["Simulated, default", ""], [list(row) for row in by_name["Default"].figures().items()]
    )
    bands = [
        [
            f"{least}",
            f"{b.least_score:.1f}",
            str(b.picks),
            f"{b.mean_score:.0%}",
            f"{b.good_cuts:.0%}",
        ]
        for least in LEAST_CHANCES[::2]
        for b in by_chance[least].bands
    ]
    print_table(["`min_good_cut`", "Fifth from", "Picks", "Mean score", "Good cuts"], bands)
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
