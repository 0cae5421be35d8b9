"""The calibrations of models that have none for today's fusion."""

from tea_perception.models.calibration import UNFITTED, Calibration

_WITH_READER = UNFITTED
"""Fitted to the model that was shipped in format 3."""
_WITHOUT_READER = UNFITTED
"""Fitted to the model that was shipped in format 1."""


def stock_calibration(has_reader: bool) -> Calibration:
    return _WITH_READER if has_reader else _WITHOUT_READER
