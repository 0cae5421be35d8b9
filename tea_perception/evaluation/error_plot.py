"""A picture of where picks went wrong."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tea_perception.core.arrays import length
from tea_perception.core.files import replacing
from tea_perception.evaluation.matching import Matches
from tea_perception.evaluation.scoring import TOLERANCE_M, to_find
from tea_perception.simulation.truth import Truth


def plot_errors(path: Path, matches: Matches, truth: Truth, standard: str = "") -> None:
    figure = Figure((12, 4.6), layout="constrained")
    figure.suptitle("Cut errors (simulated)")
    plan, spread = figure.subplots(1, 2, width_ratios=(2, 1))
    own, error_mm = matches.shoot >= 0, 1000 * length(matches.error)

    missed = to_find(truth, standard) & ~np.isin(np.arange(len(truth.grade)), matches.shoot)
    plan.scatter(*truth.cut[missed, :2].T, facecolors="none", edgecolors="grey", label="missed")
    plan.scatter(*matches.position[~own, :2].T, 12, "red", marker="x", label="false or duplicate")
    dots = plan.scatter(*matches.position[own, :2].T, 8, error_mm[own], vmin=0, vmax=15)
    plan.set(xlabel="x, m", ylabel="y, m", aspect="equal", title="The row from above")
    plan.legend(loc="lower right")
    figure.colorbar(dots, label="error, mm")

    spread.plot(np.sort(error_mm[own]), np.arange(1, own.sum() + 1) / max(len(own), 1))
    spread.axvline(1000 * TOLERANCE_M, color="grey", linestyle=":")
    spread.set(xlim=(0, 20), ylim=(0, 1), xlabel="error, mm", title="Share of all picks within it")
    with replacing(path) as scratch:
        figure.savefig(scratch)
