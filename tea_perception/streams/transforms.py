"""A transform tree over time, as tf2 keeps one."""

from bisect import bisect_left

from scipy.spatial.transform import Rotation

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.streams.messages import Message, frame_of, pose_of, stamp_of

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
        self._static: dict[str, tuple[str, Pose]] = {}
        self._moving: dict[str, tuple[str, list[int], list[Message]]] = {}

    def add_transform(self, stamped: Message, *, static: bool) -> None:
        """Take in a `TransformStamped`."""
        parent, child = frame_of(stamped), stamped.child_frame_id.lstrip("/")
        if static:
            self._static[child] = (parent, pose_of(stamped.transform))
            return
        if child not in self._moving or self._moving[child][0] != parent:
            self._moving[child] = (parent, [], [])
        _, stamps, transforms = self._moving[child]
        stamp = stamp_of(stamped)
        at = bisect_left(stamps, stamp)
        end = at + (stamps[at : at + 1] == [stamp])
        stamps[at:end], transforms[at:end] = [stamp], [stamped.transform]
        old = max(bisect_left(stamps, stamps[-1] - HISTORY_NS), len(stamps) - MAX_SAMPLES)
        del stamps[:old], transforms[:old]

    def forget_motion(self) -> None:
        """Drop all but the static transforms, which are sent only once."""
        self._moving.clear()

    def lookup(self, target: str, source: str, stamp_ns: int) -> Pose:
        """Return the pose of `source` in `target` at the stamp. It never extrapolates."""
        up, down = self._ancestry(source), self._ancestry(target)
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            links = self._static | self._moving
            known = sorted({*links, *(link[0] for link in links.values())})
            raise MissingTransformError(
                f"no transform connects {source!r} to {target!r}; the known frames are {known}"
            )

        def in_common(chain: list[str]) -> Pose:
            pose = Pose.identity()
            for child in chain[: chain.index(common)]:
                pose = self._link(child, stamp_ns) @ pose
            return pose

        return in_common(down).inverse() @ in_common(up)

    def _ancestry(self, frame: str) -> list[str]:
        chain = [frame]
        while link := self._moving.get(chain[-1]) or self._static.get(chain[-1]):
            if link[0] in chain:
                raise InputError(f"the transforms form a loop through {link[0]!r}")
            chain.append(link[0])
        return chain

    def _link(self, child: str, stamp_ns: int) -> Pose:
        if child not in self._moving:
            return self._static[child][1]
        parent, stamps, transforms = self._moving[child]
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
