"""Harvest simulated rows in several ways, and print the tables of docs/harvest.md.

./run python tools/benchmarks/harvest_table.py [--ways NAME...] [--seeds N...]
"""

import argparse
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.cli.flags import add_model_flags, settings_from
from tea_perception.core.arrays import Floats, Pixels
from tea_perception.evaluation.harvest_report import Outcome, Report
from tea_perception.frames.frame import Frame, Placement
from tea_perception.frames.pose import Pose
from tea_perception.settings import Settings
from tea_perception.simulation.harvest.options import Plan, Robot
from tea_perception.simulation.harvest.row import Row
from tea_perception.simulation.harvest.session import harvesting, parked_pipeline
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene


@dataclass(frozen=True)
class Way:
    title: str
    settings: dict[str, Any] = field(default_factory=dict)
    plan: Plan = field(default_factory=Plan)
    robot: Robot = field(default_factory=Robot)
    wind_m: float = 0.0
    misplaced: bool = False


WAYS = {
    "default": Way("Default settings"),
    "1-1": Way("`pick_standard: 1-1`", {"pick_standard": "1-1"}),
    "1": Way("`pick_standard: 1`", {"pick_standard": "1"}),
    "misplaced": Way("Each view off by 2 mm and 0.3°", misplaced=True),
    "wind": Way("5 mm of wind", wind_m=0.005),
    "missed": Way("One cut in five missed", robot=Robot(missed_cuts=0.2)),
    "random": Way("Random views", plan=Plan("random")),
    "none": Way("The survey alone", plan=Plan(max_views=0, setup_views=0)),
}
_OF_THE_SCORE = "Mean score", "Through the bud", "Truth inside the 95% ellipsoid"
_POSE_ERROR = np.repeat([0.002, np.radians(0.3)], 3)


class TrialRow(Row):
    """It may misplace each view. In still air it takes the survey's pictures from `survey`."""

    def __init__(self, scene: Scene, way: Way, survey: dict[bytes, tuple[Pixels, Floats]]) -> None:
        super().__init__(scene, way.robot)
        self._way, self._survey = way, survey

    def photograph(self, pose: Pose) -> tuple[Pixels, Floats]:
        if self._way.wind_m or self.views or self.strokes:
            return super().photograph(pose)
        if (key := pose.translation.tobytes()) not in self._survey:
            self._survey[key] = super().photograph(pose)
        return self._survey[key]

    def frame(self) -> Frame:
        frame = super().frame()
        if not self._way.misplaced:
            return frame
        error = np.random.default_rng(list(self.pose.translation.tobytes())).normal(0, _POSE_ERROR)
        off = Pose(Rotation.from_rotvec(error[3:]).as_matrix(), error[:3])
        return replace(frame, target=Placement(frame.output.frame_id, frame.output.pose @ off))


def harvests(ways: list[str], settings: Settings, seed: int) -> list[Outcome]:
    cv2.setNumThreads(1)
    survey, outcomes = dict[bytes, tuple[Pixels, Floats]](), []
    for name, way in ((name, WAYS[name]) for name in ways):
        scene = Scene(Scenario(seed, wind=way.wind_m))
        pipeline = parked_pipeline(replace(settings, **way.settings), scene.scenario, way.plan)
        with closing(TrialRow(scene, way, survey)) as row:
            for _ in harvesting(row, pipeline, way.plan):
                pass
        outcomes.append(Outcome.of(row, pipeline.settings.pick_standard))
        print(
            f"seed {seed}, {name}:",
            *outcomes[-1].report().figures().values(),
            sep="; ",
            file=sys.stderr,
        )
    return outcomes


def tables(reports: dict[str, Report]) -> Iterator[list[list[str]]]:
    columns = [
        report.figures() | {name: report.score.figures()[name] for name in _OF_THE_SCORE}
        for report in reports.values()
    ]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    yield [["Simulated", *reports], *rows]
    bands = [
        [title, f"{b.least_score:.1f}", str(b.picks), f"{b.mean_score:.0%}", f"{b.good_cuts:.0%}"]
        for title, report in reports.items()
        for b in report.score.bands
    ]
    yield [["Simulated", "Fifth from", "Picks", "Mean score", "Good cuts"], *bands]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, nargs="+", default=list(range(21, 31)))
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--params", type=Path, metavar="YAML", help="the node's parameter file")
    parser.add_argument("--jobs", type=int, default=2, help="rows at a time (default: 2)")
    add_model_flags(parser)
    arguments = parser.parse_args()
    job = partial(harvests, arguments.ways, replace(settings_from(arguments), threads=1))
    with ProcessPoolExecutor(arguments.jobs) as pool:
        by_way = zip(*pool.map(job, arguments.seeds), strict=True)
    reports = {WAYS[n].title: Report.of(own) for n, own in zip(arguments.ways, by_way, strict=True)}
    for header, *rows in tables(reports):
        lines = header, ["---"] * len(header), *rows
        print(*(f"| {' | '.join(line)} |" for line in lines), "", sep="\n")


if __name__ == "__main__":
    main()
