"""Graded tea shoots and 3D cut poses from RGB-D."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tea_perception.core.errors import InputError as InputError
    from tea_perception.cycle.counts import Counts as Counts
    from tea_perception.cycle.focus import Focus as Focus
    from tea_perception.cycle.ledger import Ledger as Ledger
    from tea_perception.cycle.reports import CutReport as CutReport
    from tea_perception.frames.camera import Camera as Camera
    from tea_perception.frames.frame import Frame as Frame
    from tea_perception.frames.frame import Placement as Placement
    from tea_perception.frames.pose import Pose as Pose
    from tea_perception.picking.targets import Candidate as Candidate
    from tea_perception.picking.targets import Pick as Pick
    from tea_perception.pipeline import Pipeline as Pipeline
    from tea_perception.result import Result as Result
    from tea_perception.settings import Settings as Settings
    from tea_perception.sources.opening import open_source as open_source

# Each is imported on first use, so that no command or node loads what only another needs.
_HOMES = {
    "Camera": "frames.camera",
    "Candidate": "picking.targets",
    "Counts": "cycle.counts",
    "CutReport": "cycle.reports",
    "Focus": "cycle.focus",
    "Frame": "frames.frame",
    "InputError": "core.errors",
    "Ledger": "cycle.ledger",
    "Pick": "picking.targets",
    "Pipeline": "pipeline",
    "Placement": "frames.frame",
    "Pose": "frames.pose",
    "Result": "result",
    "Settings": "settings",
    "open_source": "sources.opening",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
