"""A transform tree over time, as tf2 keeps one."""

from bisect import bisect_left

from scipy.spatial.transform import Rotation

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.streams.messages import Message, child_of, frame_of, pose_of, stamp_of
from tea_perception.streams.parents import Parents

HISTORY_NS = 10 * NS
MAX_SAMPLES = 20_000
"""For each frame: ten seconds at 2 kHz."""


class MissingTransformError(InputError):
    """A transform is not known at the stamp asked for. It may yet arrive."""

    def __init__(self, message: str, *, too_old: bool = False) -> None:
        super().__init__(message)
        self.too_old = too_old
        """Whether later transforms are known, so that waiting is of no use."""


class TransformTree:
    def __init__(self) -> None:
        self._parents = Parents()
        self._static: dict[str, Pose] = {}
        self._moving: dict[str, tuple[list[int], list[Message]]] = {}

    def add_transform(self, stamped: Message, *, static: bool) -> None:
        """Take in a `TransformStamped`."""
        child = child_of(stamped)
        if static:
            self._static[child] = pose_of(stamped.transform)
        elif self._parents.moving.get(child) != frame_of(stamped):
            self._moving[child] = [], []
        self._parents.add(stamped, static=static)
        if static:
            return
        stamps, transforms = self._moving[child]
        stamp = stamp_of(stamped)
        at = bisect_left(stamps, stamp)
        end = at + (stamps[at : at + 1] == [stamp])
        stamps[at:end], transforms[at:end] = [stamp], [stamped.transform]
        old = max(bisect_left(stamps, stamps[-1] - HISTORY_NS), len(stamps) - MAX_SAMPLES)
        del stamps[:old], transforms[:old]

    def forget_motion(self) -> None:
        """Drop all but the static transforms, which are sent only once."""
        self._moving.clear()
        self._parents.moving.clear()

    def fixed_above(self, frame: str) -> list[str]:
        """Return the frame, and each above it to which only static links join it."""
        chain = self._parents.ancestry(frame)
        moving = (at for at, child in enumerate(chain, 1) if child in self._moving)
        return chain[: next(moving, None)]

    def lookup(self, target: str, source: str, stamp_ns: int) -> Pose:
        """Return the pose of `source` in `target` at the stamp. It never extrapolates."""
        up, down = self._parents.ancestry(source), self._parents.ancestry(target)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            raise MissingTransformError(
                f"no transform connects {source!r} to {target!r}; "
                f"the known frames are {self._parents.frames()}"
            )

        def in_common(chain: list[str]) -> Pose:
            pose = Pose.identity()
            for child in chain[: chain.index(common)]:
                pose = self._link(child, stamp_ns) @ pose
            return pose

        return in_common(down).inverse() @ in_common(up)

    def _link(self, child: str, stamp_ns: int) -> Pose:
        if child not in self._moving:
            return self._static[child]
        parent, (stamps, transforms) = self._parents.moving[child], self._moving[child]
        if not stamps[0] <= stamp_ns <= stamps[-1]:
            raise MissingTransformError(
                f"the transform from {parent!r} to {child!r} is known from {stamps[0] / NS:.3f} "
                f"to {stamps[-1] / NS:.3f} s, but the image is stamped {stamp_ns / NS:.3f} s",
                too_old=stamp_ns < stamps[0],
            )
        at = bisect_left(stamps, stamp_ns)
        after = pose_of(transforms[at])
        if stamps[at] == stamp_ns:
            return after
        before = pose_of(transforms[at - 1])
        share = (stamp_ns - stamps[at - 1]) / (stamps[at] - stamps[at - 1])
        turn = Rotation.from_matrix(before.rotation.T @ after.rotation).as_rotvec()
        return Pose(
            before.rotation @ Rotation.from_rotvec(turn * share).as_matrix(),
            before.translation + (after.translation - before.translation) * share,
        )
