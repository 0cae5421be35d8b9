"""The calibrations of models that have none for today's fusion."""

from tea_perception.models.calibration import Calibration

_WITH_READER = Calibration(
    across=0.104,
    along=0.539,
    behind=1.539,
    depth=0.999,
    inflation=1.925,
    repetition=0.406,
    floor_mm=0.818,
    leaves={"shown": 1.199, "best_shown": 0.075, "1-1": -0.109, "1-2": -0.112, "1-3": -0.022},
    drop_mm={
        "1": 0.808,
        "1-1": 0.77,
        "1-2": 0.247,
        "1-3": -1.208,
        "lowest": 0.142,
        "spread": 0.954,
        "above": -0.398,
        "below": -1.421,
    },
    chance={
        "bias": -1.854,
        "geometry": 0.432,
        "exists": 1.215,
        "miss": -0.455,
        "internode": -0.471,
        "1-1": 0.23,
        "1-2": 0.431,
        "parallax": 1.406,
        "score": 2.12,
        "best_score": 0.324,
        "found_score": 0.395,
        "span": 0.506,
        "depth": 0.361,
    },
)
"""Fitted to the model that was shipped in format 3."""
_WITHOUT_READER = Calibration(
    across=0.219,
    along=0.693,
    behind=1.273,
    depth=0.656,
    inflation=1.272,
    repetition=0.309,
    floor_mm=1.154,
    leaves={"shown": 0.985, "best_shown": -0.078, "1-1": 0.441, "1-2": 0.557, "1-3": 0.708},
    drop_mm={
        "1": 0.777,
        "1-1": -0.75,
        "1-2": 0.609,
        "1-3": 0.738,
        "lowest": 0.972,
        "spread": 0.645,
        "above": -1.135,
        "below": -0.669,
    },
    chance={
        "bias": -0.513,
        "geometry": 1.062,
        "exists": 0.532,
        "miss": 0.27,
        "internode": 0.019,
        "1-1": 0.329,
        "1-2": 0.429,
        "parallax": -0.162,
        "score": 1.484,
        "best_score": -0.255,
        "found_score": 0.097,
        "span": -0.514,
        "depth": 0.37,
    },
)
"""Fitted to the model that was shipped in format 1."""


def stock_calibration(has_reader: bool) -> Calibration:
    return _WITH_READER if has_reader else _WITHOUT_READER
