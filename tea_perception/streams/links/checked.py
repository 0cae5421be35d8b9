"""An intake's transforms, used only where each link between the two frames is sound."""

from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS
from tea_perception.frames.pose import Pose
from tea_perception.streams.intake import Intake
from tea_perception.streams.links.moving import MovingLink
from tea_perception.streams.links.sample import Sample
from tea_perception.streams.links.static import StaticLink
from tea_perception.streams.messages import Message, child_of, frame_of, stamp_of
from tea_perception.streams.parents import Parents
from tea_perception.streams.transforms import HISTORY_NS, MissingTransformError

OTHER_CLOCK_S = 86_400
CLOCK_ADVICE = (
    "One is on wall time and one on simulated time: give all nodes the same use_sim_time."
)


class CheckedTransforms:
    """What is wrong with any other link costs nothing."""

    def __init__(self, intake: Intake) -> None:
        self._intake, self._parents = intake, Parents()
        self._static: dict[str, StaticLink] = {}
        self._moving: dict[str, MovingLink] = {}
        self._bad_static: dict[str, str] = {}
        self._bad_moving: dict[str, tuple[int, str]] = {}
        self._images_ns: tuple[int, int] | None = None
        self._went_back: set[str] = set()
        """Links whose clock has jumped back since the last pair of images."""
        self._outdated: set[str] = set()
        """Links of which the intake holds a history that has ended."""

    def add(self, stamped: Message, *, static: bool) -> bool:
        """Take in a `TransformStamped`, and return whether it is valid."""
        child = child_of(stamped)
        try:
            sample = Sample.of(stamped)
        except InputError as error:
            name = f"the transform from {frame_of(stamped)!r} to {child!r}"
            problem = f"{name} is invalid ({error}). Mend its publisher."
            if static:
                self._bad_static[child] = problem
            else:
                self._bad_moving[child] = stamp_of(stamped), problem
            return False
        self._parents.add(stamped, static=static)
        if static:
            self._bad_static.pop(child, None)
            self._static.setdefault(child, StaticLink(child, sample)).add(sample, self._images_ns)
        elif self._moving.setdefault(child, MovingLink(child)).add(sample):
            self._went_back.add(child)
            self._outdated.add(child)
        if static or child not in self._outdated:
            self._intake.add_transform(stamped, static=static)
        return True

    def note_image(self, stamp_ns: int) -> None:
        first_ns, newest_ns = self._images_ns or (stamp_ns, stamp_ns)
        self._images_ns = first_ns, max(newest_ns, stamp_ns)

    def note_pair(self) -> None:
        self._went_back.clear()

    def follow_images_back(self, stamp_ns: int) -> None:
        """The images' clock has jumped back. Forget each link that has not yet done so too."""
        self._moving = {child: self._moving[child] for child in self._went_back}
        self._parents.moving = {child: self._parents.moving[child] for child in self._moving}
        for moving in self._moving.values():
            moving.steps_back.clear()
        for static in self._static.values():
            static.forget_time()
        self._bad_moving.clear()
        self._images_ns = stamp_ns, stamp_ns
        self._refill_intake()

    def lookup(self, target: str, source: str, stamp_ns: int) -> Pose:
        """Return the pose of `source` in `target`, or raise what is wrong with a link."""
        chain = self._parents.between(target, source)
        try:
            for child in chain:
                self._check(child, stamp_ns)
            if not self._outdated.isdisjoint(chain):
                self._refill_intake()
            return self._intake.lookup(target, source, stamp_ns)
        except MissingTransformError as error:
            message = self._explain(str(error), chain, stamp_ns)
            raise MissingTransformError(message, too_old=error.too_old) from error

    def _check(self, child: str, stamp_ns: int) -> None:
        if child in self._bad_static:
            raise InputError(self._bad_static[child])
        moving = self._moving.get(child)
        if child in self._static:
            self._static[child].check(stamp_ns, moving.near(stamp_ns) if moving else [])
        if moving:
            moving.check(stamp_ns)

    def _explain(self, problem: str, chain: list[str], stamp_ns: int) -> str:
        for child in chain:
            moving, bad = self._moving.get(child), self._bad_moving.get(child)
            if bad and (not moving or abs(bad[0] - stamp_ns) < HISTORY_NS):
                return bad[1]
            gap_s = abs(moving.samples[-1].stamp_ns - stamp_ns) / NS if moving else 0
            if gap_s > OTHER_CLOCK_S:
                return f"{problem}. Images and transforms are {gap_s:.0f} s apart. {CLOCK_ADVICE}"
        return problem

    def _refill_intake(self) -> None:
        # tf2 can forget all links or none, and discards what is stamped before what it holds.
        self._intake.forget_motion()
        self._outdated.clear()
        for link in self._moving.values():
            for sample in link.samples:
                self._intake.add_transform(sample.message, static=False)
