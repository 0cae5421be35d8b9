"""Counting the looks that the camera takes, and saying where to take the next."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from tea_perception.core.arrays import Ints
from tea_perception.cycle.doubts import Doubts, quality
from tea_perception.cycle.next_view import LEAST_QUALITY, Shunned, next_view
from tea_perception.cycle.seen_space import SeenSpace
from tea_perception.frames.camera import Camera
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.pose import Pose
from tea_perception.locating.upright import quarter_turns
from tea_perception.settings import Settings

_STILL_M, _STILL_RAD = 0.015, 0.1
_PLAN_PERIOD_NS = NS // 2
_SKETCH_PERIOD_NS = NS // 5
_LOOK_QUALITY = 0.8 * LEAST_QUALITY
"""Less than a plan asks for, so that a camera which stops a little off has still looked."""
_MAX_SHUNNED = 256
_PARKED_NS = round(1.4 * NS)
"""A camera that has stood for so long is not on its way round the bush."""


def no_view() -> None:
    """The plan when there are no doubts."""


class Scout:
    """A look is a halt of `confirm_frames` frames, whoever chose the place.

    Every halt rules that view out until the next cut, so a planner that follows the views comes to
    an end.
    """

    def __init__(self) -> None:
        self._space = SeenSpace()
        self._halt: Pose | None = None
        self._skipped: Pose | None = None
        self._frames = 0
        self._moved_ns: int | None = None
        self._shunned: list[Shunned] = []
        self._plan: Callable[[], Pose | None] = no_view
        self._planned_ns: int | None = None

    def watch(self, frame: Frame) -> None:
        """Take in a frame that was searched."""
        pose = frame.output.pose
        if self._halt is None or not self._halt.is_near(pose, _STILL_M, _STILL_RAD):
            self._moved_ns = None if self._halt is None else frame.stamp_ns
            self._halt, self._frames = pose, 0

    def is_moving(self, now_ns: int) -> bool:
        return self._moved_ns is not None and now_ns - self._moved_ns < _PARKED_NS

    def has_looked(self, settings: Settings) -> bool:
        """Whether the present halt has been counted, so that the plan is that of the next."""
        return self._frames >= settings.confirm_frames

    def look(self, settings: Settings) -> Pose | None:
        """Count that frame, and return the pose of the look that it completes, if it does."""
        if skipped := self._skipped:
            self._skipped = None
            return skipped
        self._frames += 1
        return self._halt if self._frames == settings.confirm_frames else None

    def shown(self, doubts: Doubts, pose: Pose, camera: Camera, settings: Settings) -> Ints:
        """Return the rows of the tracks on which a look from that pose is spent."""
        # They have just been read from here, which must not make the view an old one.
        doubts = replace(doubts, to_tried=doubts.to_tried[:, :1])
        shown = quality(doubts, pose.translation[None], pose.rotation[None], camera, settings)
        rows = doubts.row[shown[0] >= _LOOK_QUALITY]
        self._shun(Shunned(pose.translation, pose.rotation[:, 2]))
        self.replan()
        return rows

    def plan(self, doubts: Doubts, frame: Frame, settings: Settings) -> Callable[[], Pose | None]:
        """Return what gives the next view. The search is left to whoever asks for it."""
        now, sketches = frame.stamp_ns, self._space.sketches
        due = self._planned_ns is None or now - self._planned_ns >= _PLAN_PERIOD_NS
        if (due and len(doubts)) or not sketches or now - sketches[0].stamp_ns >= _SKETCH_PERIOD_NS:
            self._space = self._space.with_frame(frame, settings)
        if not len(doubts):
            self._plan, self._planned_ns = no_view, None
        elif due:
            mount = frame.camera, frame.output.pose, quarter_turns(frame)
            search = partial(next_view, doubts, self._space, *mount, [*self._shunned], settings)
            self._plan, self._planned_ns = cache(search), now
        return self._plan

    def last_plan(self) -> Callable[[], Pose | None]:
        return self._plan

    def plan_for(
        self, doubt: Doubts, frame: Frame, settings: Settings
    ) -> Callable[[], Pose | None]:
        """Return what gives the best view of one shoot, wherever the camera has been."""
        mount = frame.camera, frame.output.pose, quarter_turns(frame)
        return cache(partial(next_view, doubt, self._space, *mount, [], settings))

    def skip(self) -> None:
        """Rule out the place of the view that was last given. It counts as a look."""
        if view := self._plan():
            self._skipped = view
            self._shun(Shunned(view.translation))
        self.replan()

    def follow(self, shift: Pose) -> None:
        """Move what has been seen with the scene, which has moved in the target frame."""
        self._space = self._space.moved(shift)
        self.start_over()

    def doubt(self, since_ns: int) -> None:
        """Discard what was seen since the input went wrong."""
        self._space = self._space.before(since_ns)
        self.start_over()

    def replan(self) -> None:
        self._planned_ns = None

    def recount(self) -> None:
        """The present halt begins now."""
        self._frames = 0

    def start_over(self) -> None:
        """The scene has changed, so the same place gives a new look."""
        self._frames, self._shunned = 0, []
        self.replan()

    def _shun(self, view: Shunned) -> None:
        self._shunned = [*self._shunned[1 - _MAX_SHUNNED :], view]
