"""A picture of the residuals before and after the correction."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tea_perception.core.files import replacing
from tea_perception.setup_check.estimate import Estimate


def plot_residuals(path: Path, estimate: Estimate) -> None:
    figure = Figure((9, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, metres, marker in (
        ("as recorded", estimate.before_m, "x"),
        ("as corrected", estimate.after_m, "o"),
    ):
        label = f"{name}: median {1000 * np.median(metres):.2f} mm"
        axes.scatter(estimate.seconds, 1000 * metres, 14, marker=marker, label=label)
    axes.set(xlabel="time in the recording, s", ylabel="residual, mm", ylim=(0, None))
    axes.set_title("How far the bush seems to move between two views")
    axes.legend()
    with replacing(path) as scratch:
        figure.savefig(scratch)
