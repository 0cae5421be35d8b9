"""An evaluation in pictures."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from tea_perception.core.files import replacing
from tea_perception.evaluation.evaluate import Evaluation
from tea_perception.evaluation.mistakes import Outcome, names_with_nothing, worst
from tea_perception.frames.image_files import read_rgb
from tea_perception.output.drawing import drawable

_COLUMNS = 8
_ROWS_A_KIND = 2
_LEGEND_INCHES = 0.8


@rc_context({"text.parse_math": False})  # A `$` in a name is no formula.
def draw_report(folder: Path, evaluation: Evaluation, outcomes: Sequence[Outcome]) -> None:
    names = names_with_nothing(drawable(evaluation.classes))
    kinds = [kind for kind in worst(outcomes, _COLUMNS * _ROWS_A_KIND) if kind] or [[]]
    images = dict.fromkeys(mistake.image for kind in kinds for mistake in kind)
    numbers = {image: number for number, image in enumerate(images, 1)}
    figures = {
        "precision_recall.png": _curves(evaluation, names),
        "confusion.png": _confusion(evaluation, names),
        "mistakes.jpg": _mistakes(kinds, names, numbers),
    }
    for name, figure in figures.items():
        with replacing(folder / name) as scratch:
            figure.savefig(scratch)
    # The fonts at hand are Latin, and two folders may hold the same name.
    key = [("picture", "path"), *((number, image) for image, number in numbers.items())]
    with (
        replacing(folder / "mistakes.csv") as scratch,
        scratch.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        csv.writer(file).writerows(key)


def _curves(evaluation: Evaluation, names: list[str]) -> Figure:
    figure = Figure((6, 5), layout="constrained")
    axes = figure.subplots()
    rows = [(names[evaluation.classes.index(n)], f) for n, f in evaluation.grades.items()]
    for name, figures in [*rows, ("classes ignored", evaluation.ungraded)]:
        recall = np.linspace(0, 1, len(figures.curve))
        axes.plot(recall, figures.curve, label=f"AP {figures.ap:.2f}: {name}")
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02), title="IoU 0.5")
    axes.legend()
    return figure


def _confusion(evaluation: Evaluation, names: list[str]) -> Figure:
    side = 3 + 0.4 * len(names)
    figure = Figure((side + 0.5, side), layout="constrained")
    axes, counts = figure.subplots(), np.array(evaluation.confusion)
    axes.imshow(counts, "Greens", vmax=1.5 * counts.max())
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, str(count), ha="center", va="center")
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="detected", ylabel="labelled", title=f"Threshold {evaluation.threshold:.2f}")
    return figure


def _mistakes(
    kinds: Sequence[Sequence[Outcome]], names: list[str], numbers: Mapping[Path, int]
) -> Figure:
    height = 2.3 * _ROWS_A_KIND * len(kinds) + _LEGEND_INCHES
    figure = Figure((2 * _COLUMNS, height))
    grid = figure.subplots(_ROWS_A_KIND * len(kinds), _COLUMNS)
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - _LEGEND_INCHES / height, 0.05, 0.2)
    for axes in grid.flat:
        axes.set_axis_off()
    for cells, mistakes in zip(grid.reshape(len(kinds), -1), kinds, strict=True):
        for axes, mistake in zip(cells, mistakes, strict=False):
            _draw_crop(axes, mistake)
            verdict = f"{names[mistake.labelled]} as {names[mistake.detected]}, {mistake.score:.2f}"
            verdict += f"; a point is {mistake.worst_error:.0%} off" if mistake.worst_error else ""
            name = mistake.image.name[-26:] if mistake.image.name.isascii() else "see mistakes.csv"
            axes.set_title(f"{verdict}\n#{numbers[mistake.image]}: {name}", fontsize=7)
    if stems := {line.get_label(): line for axes in grid.flat for line in axes.lines}:
        figure.legend(handles=list(stems.values()), loc="upper center", ncol=2, facecolor="silver")
    return figure


def _draw_crop(axes: Axes, mistake: Outcome) -> None:
    """The box, and both stems from the tip down, each with a ring round its lowest node."""
    low, high = mistake.xyxy.reshape(2, 2)
    shown = np.vstack([low, high, mistake.labelled_xy, mistake.detected_xy])
    first, last = np.nanmin(shown, 0), np.nanmax(shown, 0)
    half, rgb = 0.7 * (last - first).max() + 8, read_rgb(mistake.image)
    x, y = ((first + last) / 2 - half).clip(0, np.subtract(rgb.shape[1::-1], 1)).astype(int)
    crop = rgb[y : y + int(2 * half), x : x + int(2 * half)].copy()
    axes.imshow(crop, extent=(x, x + crop.shape[1], y + crop.shape[0], y))
    axes.autoscale(False)
    axes.add_patch(Rectangle(tuple(low), *(high - low), fill=False, color="red"))
    for name, xy, colour in (
        ("labelled", mistake.labelled_xy, "white"),
        ("detected", mistake.detected_xy, "magenta"),
    ):
        if len(stem := xy[np.isfinite(xy[:, 0])]):
            axes.plot(*stem.T, "o-", color=colour, linewidth=1, markersize=3, label=name)
            axes.scatter(stem[-1, 0], stem[-1, 1], s=90, facecolors="none", edgecolors=colour)
