"""What is remembered of each track: its approach, its looks, and what came of its cut."""

from dataclasses import dataclass

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, Rows

NO_ARM = -1


@dataclass(frozen=True)
class Progress(Rows):
    """Its rows are those of the tracks that it follows."""

    number: Ints
    approach: Floats
    """(N, 3) from the cut towards the tool; zero until chosen."""
    clearance: Floats
    judge: Ints
    """The camera whose depth gave those two."""
    judged_ns: Ints
    arm: Ints
    """To which it was last offered, or `NO_ARM`."""
    failed_arms: Ints
    """A bit for each arm that has failed it."""
    failures: Ints
    deferred_until_ns: Ints
    reported: Bools
    """Whether a planner has answered since it was last listed. Only one answer counts."""
    picked: Bools
    """Whether it was reported as picked, and has not been found standing since."""
    reported_ns: Ints
    found_again: Ints
    """Sightings since that report, less the frames without one."""
    suspect: Bools
    """Whether a view like its last has since had a find in its place."""
    harvested: Bools
    offered: Bools
    """Whether it has ever been listed."""
    cut_from_bud: Floats
    """(N, 3): where its cut was when it was last listed."""
    grade: Ints
    """Of that cut; or of the likeliest, if it was given up before any."""
    looks: Ints
    look_from_bud: Floats
    """(N, 3): where the camera was at the last of them."""
    given_up: Bools
    told: Ints
    """Stands for the last outcome that was given out."""

    @property
    def answered(self) -> Bools:
        """Which a planner has reported on."""
        return self.picked | (self.failures > 0)

    @classmethod
    def blank(cls, numbers: Ints) -> "Progress":
        count = len(numbers)
        return cls(
            number=numbers.copy(),
            approach=np.zeros((count, 3)),
            clearance=np.zeros(count),
            judge=np.zeros(count, int),
            judged_ns=np.zeros(count, np.int64),
            arm=np.full(count, NO_ARM),
            failed_arms=np.zeros(count, int),
            failures=np.zeros(count, int),
            deferred_until_ns=np.zeros(count, np.int64),
            reported=np.zeros(count, bool),
            picked=np.zeros(count, bool),
            reported_ns=np.zeros(count, np.int64),
            found_again=np.zeros(count, int),
            suspect=np.zeros(count, bool),
            harvested=np.zeros(count, bool),
            offered=np.zeros(count, bool),
            cut_from_bud=np.zeros((count, 3)),
            grade=np.zeros(count, int),
            looks=np.zeros(count, int),
            look_from_bud=np.zeros((count, 3)),
            given_up=np.zeros(count, bool),
            told=np.zeros(count, int),
        )

    def following(self, numbers: Ints) -> "Progress":
        """Return the progress of the next frame's tracks: some of these, and then new ones."""
        known = np.count_nonzero(numbers <= self.number.max(initial=-1))
        progress, rows = Progress.blank(numbers), np.searchsorted(self.number, numbers[:known])
        for name in vars(self).keys() - {"number"}:
            getattr(progress, name)[:known] = getattr(self, name)[rows]
        return progress
