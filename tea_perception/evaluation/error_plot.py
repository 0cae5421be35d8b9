"""A picture of where cuts went wrong, and of what withholding buys."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tea_perception.core.files import replacing
from tea_perception.evaluation.matching import Harvest, Matches
from tea_perception.evaluation.scoring import score
from tea_perception.evaluation.verdicts import Verdict
from tea_perception.simulation.truth import Truth

_COLOURS = ("green", "red", "purple", "orange", "blue", "brown", "black")


def plot_errors(path: Path, harvests: list[Harvest], truth: Truth) -> None:
    figure = Figure((15, 4.6), layout="constrained")
    figure.suptitle("Cuts (simulated)")
    plan, errors, curve = figure.subplots(1, 3, width_ratios=(2, 1, 1))
    picks = Matches.join([harvest.matches for harvest in harvests])

    left = harvests[0].wanted & ~np.isin(np.arange(len(truth.grade)), picks.shoot)
    plan.scatter(*truth.cut[left, :2].T, facecolors="none", edgecolors="grey", label="no pick")
    for verdict, colour in zip(Verdict, _COLOURS, strict=True):
        if len(own := picks[picks.verdict == verdict]):
            plan.scatter(*own.position[:, :2].T, 14, colour, label=verdict.label)
            errors.scatter(1000 * own.across_m, 1000 * own.along_m, 14, colour)
    plan.set(xlabel="x, m", ylabel="y, m", aspect="equal", title="The row from above")
    figure.legend(loc="outside left upper")
    errors.set(xlim=(0, 20), ylim=(-20, 20), title="From the best cut")
    errors.set(xlabel="across the stem, mm", ylabel="up the stem, mm")

    points = score(harvests).curve
    curve.plot([p.yield_share for p in points], [p.good_cuts for p in points], marker=".")
    curve.set(
        xlim=(0, 1), ylim=(0, 1.02), xlabel="yield", ylabel="good cuts", title="By least score"
    )
    with replacing(path) as scratch:
        figure.savefig(scratch)
