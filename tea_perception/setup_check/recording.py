"""What the check needs of a bag: views of the bush, the camera's path, and how it is mounted."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.settings import Settings
from tea_perception.setup_check.mount import Mount
from tea_perception.setup_check.trajectory import PERIOD_S, Trajectory
from tea_perception.setup_check.views import View
from tea_perception.sources.bag import read_bag
from tea_perception.sources.folder import is_frame_folder
from tea_perception.sources.opening import locate_source
from tea_perception.streams.intake import PatientIntake
from tea_perception.streams.transforms import MissingTransformError

MAX_DURATION_NS = 40 * NS
MIN_VIEWS = 6
_VIEW_PERIOD_NS = 180_000_000
_MARGIN_NS = NS // 2
_POSE_PERIOD_NS = round(PERIOD_S * NS)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    views: list[View]
    trajectory: Trajectory
    mount: Mount
    time_offset: float
    """The one that is set already."""


def read_recording(
    source: Path,
    settings: Settings,
    topics: tuple[str, str, str] = ("", "", ""),
    link: str = "",
    tick: Callable[[], object] = lambda: None,
) -> Recording:
    """Read about five views a second from the start of a bag, and call `tick` for each.

    `topics` are those of colour, depth and tf, and `link` the frame that the user places.
    """
    path = locate_source(source)
    if is_frame_folder(path):
        raise InputError(f"{path} is a frame folder, which has no tf. Record a bag, with /tf.")
    intake, views = PatientIntake(_VIEW_PERIOD_NS), list[View]()
    poses: dict[int, Pose] = {}
    first: Frame | None = None
    for frame in read_bag(path, settings, *topics, intake=intake, most_ns=MAX_DURATION_NS):
        if first is None:
            first, mount = frame, Mount.of(intake, frame, link)
        seconds = (frame.stamp_ns - first.stamp_ns) / NS
        if views and not views[-1].seconds < seconds <= 2 * MAX_DURATION_NS / NS:
            _log.warning("the stamps jump after %.1f s; using what came before", views[-1].seconds)
            break
        views.append(View.of(frame, seconds, (settings.min_depth, settings.max_depth)))
        _add_poses(poses, intake, frame, round(settings.time_offset * NS))
        tick()
    else:
        _add_poses(poses, intake, frame, round(settings.time_offset * NS))
    if first is None or len(views) < MIN_VIEWS:
        raise InputError(
            f"{path} is too short: it gives {len(views)} of the {MIN_VIEWS} or more views, 0.2 s "
            "apart, that the check needs. Record 10 to 30 s while the camera moves over a bush."
        )
    trajectory = Trajectory([(ns - first.stamp_ns) / NS for ns in poses], list(poses.values()))
    return Recording(views, trajectory, mount, settings.time_offset)


def _add_poses(poses: dict[int, Pose], tf: PatientIntake, frame: Frame, offset_ns: int) -> None:
    """Add evenly spaced poses up to just after the frame, as far as tf has told them yet."""
    now_ns = frame.stamp_ns + offset_ns
    next_ns = next(reversed(poses)) + _POSE_PERIOD_NS if poses else now_ns - _MARGIN_NS
    for ns in range(next_ns, now_ns + _MARGIN_NS, _POSE_PERIOD_NS):
        with suppress(MissingTransformError):
            poses[ns] = tf.lookup(frame.output.frame_id, frame.frame_id, ns) @ frame.axes
