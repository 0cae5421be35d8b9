"""A fit's eight values, by name and in a person's units."""

import numpy as np

from tea_perception.setup_check.fitting import Fit
from tea_perception.setup_check.hand_eye import DEPTH_SCALE

NOT_OBSERVED = "not observed"
_AXES = ("x (right)", "y (down)", "z (forward)")
_ROWS = (
    *((f"shift along {axis}", 1000, "mm") for axis in _AXES),
    *((f"turn about {axis}", np.degrees(1), "deg") for axis in _AXES),
    ("time offset", 1000, "ms"),
    ("error of depth's scale", 100, "%"),
)
NAMES = [name for name, _, _ in _ROWS]


def setup_figures(fit: Fit) -> dict[str, str]:
    values = fit.errors.copy()
    values[DEPTH_SCALE] = np.expm1(values[DEPTH_SCALE])
    return {
        name: NOT_OBSERVED
        if np.isnan(sigma)
        else f"{value * factor:+.2f} +- {sigma * factor:.2f} {unit}"
        for (name, factor, unit), value, sigma in zip(_ROWS, values, fit.sigma, strict=True)
    }
