"""Fit the weights of locating/uncertainty.py to a model, on Gazebo passes kept for tuning.

    ./run python tools/fit_uncertainty.py --cache DIR

It looks for the most recall and right grades that keep picks in tolerance and ellipsoids honest.
"""

import argparse
from pathlib import Path

import numpy as np
from simulated_table import recorded_frames

from tea_perception import Pipeline, Settings
from tea_perception.detection.detector import Detector
from tea_perception.evaluation.matching import match
from tea_perception.evaluation.scoring import Score, score
from tea_perception.locating import uncertainty
from tea_perception.output.records import pick_record
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.truth import FRAME_ID

SEEDS = range(100, 106)


def merit(figures: Score) -> float:
    shortfall = max(0.93 - (figures.inside_95 or 0), 0) + max(0.87 - (figures.within_10mm or 0), 0)
    return (figures.recall or 0) + 0.3 * (figures.right_grade or 0) - 4 * shortfall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cache", type=Path, required=True, help="for the renders")
    parser.add_argument("--model", default="")
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    detector, scenes = Detector(arguments.model), [Scene(Scenario(seed)) for seed in SEEDS]
    passes = [(recorded_frames(scene, arguments.cache), scene.truth()) for scene in scenes]
    found = {id(frame.rgb): detector(frame.rgb) for frames, _ in passes for frame in frames}

    def measure(weights: uncertainty.Weights) -> Score:
        uncertainty.WEIGHTS, runs = weights, []
        for frames, truth in passes:
            settings = Settings(target_frame=FRAME_ID)
            pipeline = Pipeline(settings, detect=lambda rgb, _: found[id(rgb)])
            runs.append((match((pick_record(pipeline.process(f)) for f in frames), truth), truth))
        return score(runs)

    rng, best = np.random.default_rng(0), uncertainty.WEIGHTS
    figures = measure(best)
    for _ in range(arguments.trials):
        step = rng.normal(0, 0.2, len(best)) * (rng.random(len(best)) < 0.35)
        weights = uncertainty.Weights(*np.abs(best + step).round(2).tolist())
        if merit(trial := measure(weights)) > merit(figures):
            best, figures = weights, trial
    print(f"{best}\nSimulated, on the tuning seeds\n{figures.table()}")


if __name__ == "__main__":
    main()
