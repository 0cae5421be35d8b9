"""Harvest simulated rows with second looks, without, at random, and with cuts made to miss.

Prints the table of docs/harvest.md. The ways share each row's survey, which is rendered once.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2

from tea_perception.cli.flags import add_model_flags, settings_from
from tea_perception.core.arrays import Floats, Pixels
from tea_perception.detection.detector import Detector
from tea_perception.detection.shoots import Shoots
from tea_perception.evaluation.harvest_report import Outcome, Report
from tea_perception.frames.pose import Pose
from tea_perception.pipeline import load_detector
from tea_perception.settings import Settings
from tea_perception.simulation.harvest.bush import Bush
from tea_perception.simulation.harvest.embree_camera import EmbreeCamera
from tea_perception.simulation.harvest.options import Plan, Robot
from tea_perception.simulation.harvest.row import Row
from tea_perception.simulation.harvest.session import harvesting, parked, parked_pipeline
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene

WAYS = {
    "next": "Next view",
    "none": "No second looks",
    "random": "As many random views",
    "missed": "Next view, one cut in five missed",
}


class Survey:
    """The pictures of one row's pass, and what the network finds in them."""

    def __init__(self, scene: Scene, detector: Detector, threshold: float) -> None:
        self._detector, still = detector, scene.sway[0]
        camera = EmbreeCamera(Bush(scene.plant), scene.sensor.camera, scene.scenario.seed)
        self.pictures = {id(pose): camera.photograph(pose, still) for pose in scene.poses}
        self._shoots = {id(rgb): detector(rgb, threshold) for rgb, _ in self.pictures.values()}

    def detect(self, rgb: Pixels, threshold: float) -> Shoots:
        known = self._shoots.get(id(rgb))
        return self._detector(rgb, threshold) if known is None else known


class SurveyedCamera(EmbreeCamera):
    def __init__(self, bush: Bush, scene: Scene, survey: Survey) -> None:
        super().__init__(bush, scene.sensor.camera, scene.scenario.seed)
        self._pictures, self._stubs = survey.pictures, bush.stubs

    def photograph(self, pose: Pose, sway: Floats) -> tuple[Pixels, Floats]:
        if self._stubs or id(pose) not in self._pictures:
            return super().photograph(pose, sway)
        return self._pictures[id(pose)]


def harvests(
    seed: int, ways: list[str], plan: Plan, detector: Detector, settings: Settings
) -> Iterator[tuple[str, Outcome]]:
    scene = Scene(Scenario(seed))
    scene.truth = cache(scene.truth)  # type: ignore[method-assign]
    survey, views = Survey(scene, detector, settings.threshold), plan.max_views
    stand_ins = {"detect": survey.detect, "calibration": detector.info.calibration}
    for way in (way for way in WAYS if way in ways):
        own = {"none": Plan(max_views=0), "random": Plan("random", views)}.get(way, plan)
        robot = Robot(missed_cuts=0.2 if way == "missed" else 0.0)
        pipeline = parked_pipeline(settings, scene.scenario, own, **stand_ins)
        with closing(Row(scene, robot, lambda bush: SurveyedCamera(bush, scene, survey))) as row:
            for _ in harvesting(row, pipeline, own):
                pass
        views = row.views if way == "next" else views
        yield way, Outcome.of(row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13, 14, 15])
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    parser.add_argument("--params", type=Path, metavar="YAML", help="the node's parameter file")
    parser.add_argument("--max-views", type=int, default=Plan().max_views, metavar="N")
    add_model_flags(parser)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    plan = Plan(max_views=arguments.max_views)
    settings = parked(replace(settings_from(arguments), threads=1), Scenario(), plan)
    detector, outcomes = load_detector(settings), dict[str, list[Outcome]]()
    for seed in arguments.seeds:
        started = time.process_time()
        for way, outcome in harvests(seed, arguments.ways, plan, detector, settings):
            outcomes.setdefault(way, []).append(outcome)
            figures = "; ".join(outcome.report().figures().values())
            seconds, started = time.process_time() - started, time.process_time()
            print(f"seed {seed}, {way}, {seconds:.0f} s of CPU: {figures}", file=sys.stderr)
    columns = [Report.of(each).figures() for each in outcomes.values()]
    rows = [["Simulated", *(WAYS[way] for way in outcomes)], ["---"] * (1 + len(columns))]
    rows += [[name, *(column[name] for column in columns)] for name in columns[0]]
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
