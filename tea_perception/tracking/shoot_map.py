"""The tracks with their kept readings: storing, fusing and aligning them."""

import numpy as np

from tea_perception.core.arrays import Bools, Ints, length
from tea_perception.frames.pose import Pose
from tea_perception.locating.sightings import Finds
from tea_perception.models.calibration import Calibration
from tea_perception.tracking.alignment import Alignment
from tea_perception.tracking.fusion import Conditions, fuse
from tea_perception.tracking.observations import EMPTY, PER_SHOOT, Observations
from tea_perception.tracking.tracks import UNSEEN, Tracks

MAX_TRACKS = 5000
MAX_FINDS = 1000
"""Of one frame, best first."""
_WORTH_OF_A_LEAF = 0.1
"""In readings. Of two tracks that are about as sure, the shorter has missed leaves."""
_NOTICEABLE_M = 0.0003
_WORKING_DISTANCE_M = 0.25


class ShootMap:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration, self._count = calibration, 0
        # These stay in place, since copying them with the tracks would cost more than all else.
        self._observations = Observations.blank(MAX_TRACKS + MAX_FINDS)
        blank = Observations.blank(1)
        blank.view[:] = 0
        self._no_estimate = fuse(blank, blank.seen.keypoints[:, 0], calibration, Conditions())[0]
        self.tracks = self._new_tracks(np.empty(0, int), 0)

    def observations(self, rows: Ints, trimmed: bool = True) -> Observations:
        """Return a copy. If `trimmed`, it lacks the last columns where all of those are empty."""
        slots = self.tracks.slot[rows]
        last = np.flatnonzero((self._observations.view[slots] != EMPTY).any(0)).max(initial=0)
        return self._observations[slots, : last + 1 if trimmed else None]

    def is_empty(self, rows: Ints) -> Bools:
        return np.asarray((self._observations.view[self.tracks.slot[rows]] == EMPTY).all(1))

    def start(self, count: int, now_ns: int) -> Ints:
        """Add blank tracks, and return their rows."""
        known = len(self.tracks)
        if count:
            free = np.ones(known + count, bool)
            free[self.tracks.slot[self.tracks.slot < len(free)]] = False
            new = self._new_tracks(np.flatnonzero(free)[:count], now_ns)
            self.tracks = Tracks.join([self.tracks, new])
        return np.arange(known, known + count)

    def retain(self, keep: Bools) -> None:
        """Forget the others, and past `MAX_TRACKS` those that were seen longest ago."""
        if (surplus := keep.sum() - MAX_TRACKS) > 0:
            kept = np.flatnonzero(keep)
            keep[kept[np.argpartition(self.tracks.seen_ns[kept], surplus)[:surplus]]] = False
        if not keep.all():
            self.tracks = self.tracks[keep]

    def clear(self, rows: Ints, since_ns: float = -np.inf) -> Ints:
        """Discard the readings of those tracks from that time on. Return the rows that had any."""
        slots, table = self.tracks.slot[rows], self._observations
        discarded = (table.view[slots] != EMPTY) & (table.stamp_ns[slots] >= since_ns)
        table.view[slots] = np.where(discarded, EMPTY, table.view[slots])
        return rows[discarded.any(1)]

    def store(self, rows: Ints, new: Observations, columns: Ints | None = None) -> None:
        """Add readings, each in the given column or, for -1, in that which is least missed."""
        slots = self.tracks.slot[rows]
        columns = np.full(len(rows), -1) if columns is None else columns
        first = self.is_empty(rows)
        self.tracks.estimate.keypoints[rows[first]] = new.seen.keypoints[first]
        self._observations[slots[columns >= 0], columns[columns >= 0]] = new[columns >= 0]
        waiting = np.flatnonzero(columns < 0)
        while len(waiting):
            once = np.unique(slots[waiting], return_index=True)[1]
            own = slots[waiting[once]]
            self._observations[own, self._observations.free_columns(own)] = new[waiting[once]]
            waiting = np.delete(waiting, once)

    def fuse(self, rows: Ints, conditions: Conditions) -> None:
        tracks, rows = self.tracks, np.unique(rows)
        if not len(rows := rows[~self.is_empty(rows)]):
            return
        observations, start = self.observations(rows), tracks.estimate.keypoints[rows]
        estimates, miss_m, covariance = fuse(observations, start, self._calibration, conditions)
        used, at = observations.used, (tracks.slot[rows], slice(miss_m.shape[1]))
        self._observations.miss_m[at], self._observations.miss_covariance[at] = miss_m, covariance
        tracks.estimate[rows] = estimates
        tracks.is_read[rows] = (used & (observations.passes > 0)).any(1)
        to_eyes = observations.seen.eye - estimates.keypoints[:, 1:2]
        tracks.to_eyes[rows] = 0
        tracks.to_eyes[rows, at[1]] = to_eyes * used[..., None]
        tracks.revision[rows] += 1

    def correct(self, rows: Ints, alignment: Alignment) -> Ints:
        """Give those tracks' readings their views' corrections. Return the rows that moved."""
        slots, table = self.tracks.slot[rows], self._observations
        view = np.searchsorted(alignment.views, table.view[slots]).clip(
            max=len(alignment.views) - 1
        )
        own = (alignment.views[view] == table.view[slots])[..., None]
        change = (alignment.corrections[view] - table.correction[slots]) * own
        moved_m = length(change[..., :3]) + _WORKING_DISTANCE_M * length(change[..., 3:])
        moved = moved_m.max(1) > _NOTICEABLE_M
        table.correction[slots[moved]] += change[moved]
        return rows[moved]

    def merge(self, pairs: Ints, known: Bools) -> None:
        """Make one track of each pair. It has the better readings, and the `known` or older id."""
        if not len(pairs):
            return
        tracks, keep = self.tracks, np.ones(len(self.tracks), bool)
        support = tracks.estimate.sides + _WORTH_OF_A_LEAF * tracks.estimate.shown.sum(1)
        for pair in pairs.tolist():
            own, other = sorted(pair, key=lambda row: (not known[row], row))
            if known[other] or not (keep[own] and keep[other]):
                continue
            keep[other] = False
            if support[other] > support[own]:
                tracks.slot[own], tracks.estimate[own] = tracks.slot[other], tracks.estimate[other]
                tracks.to_eyes[own], tracks.is_read[own] = (
                    tracks.to_eyes[other],
                    tracks.is_read[other],
                )
                tracks.revision[own] += 1
            if tracks.seen_ns[other] > tracks.seen_ns[own]:
                for column in tracks.to_last_eye, tracks.body, tracks.gone, tracks.detection:
                    column[own] = column[other]
            for column in tracks.found_score, tracks.sightings, tracks.seen_ns, tracks.in_view:
                column[own] = max(column[own], column[other])
        self.retain(keep)

    def move(self, shift: Pose) -> None:
        self.tracks.move(shift)
        slots, table = self.tracks.slot, self._observations
        table.seen[slots] = table.seen[slots].moved(shift)
        table.window[slots] = shift.apply(table.window[slots])

    def note(self, rows: Ints, finds: Finds) -> None:
        """Take in what only the detector tells of those tracks."""
        tracks, seen = self.tracks, finds.seen
        tracks.detection[rows], tracks.radius_m[rows] = finds.detection, finds.radius_m
        tracks.found_score[rows] = np.maximum(tracks.found_score[rows], seen.score)
        tracks.body[rows[seen.body.measured]] = seen.body.point[seen.body.measured]

    def _new_tracks(self, slots: Ints, now_ns: int) -> Tracks:
        count = len(slots)
        self._observations.view[slots] = EMPTY
        self._count += count
        return Tracks(
            number=np.arange(self._count - count, self._count),
            slot=slots,
            revision=np.zeros(count, int),
            estimate=self._no_estimate[np.zeros(count, int)],
            is_read=np.zeros(count, bool),
            to_eyes=np.zeros((count, PER_SHOOT, 3)),
            to_last_eye=np.zeros((count, 3)),
            body=np.full((count, 3), np.nan),
            radius_m=np.zeros(count),
            found_score=np.zeros(count),
            detection=np.full(count, UNSEEN),
            in_view=np.zeros(count, bool),
            sightings=np.zeros(count, int),
            seen_ns=np.full(count, now_ns, np.int64),
            confirmed=np.zeros(count, bool),
            doubted=np.zeros(count, bool),
            gone=np.zeros(count, bool),
        )
