"""Following shoots from frame to frame."""

import secrets

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats, Ints, dot, unit
from tea_perception.core.errors import InputError
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.free_space import has_vanished
from tea_perception.locating.observations import Observations
from tea_perception.picking.cut import place_cuts
from tea_perception.settings import Settings
from tea_perception.tracking.association import associate, common_shift
from tea_perception.tracking.tracks import Tracks

MAX_TRACKS = 5000
STUB_RADIUS_M = 0.012
_UNCONFIRMED_FRAMES = 6
"""How long a shoot that was only glimpsed may stay unseen."""
_MAX_SWAY_M = 0.01
_SLACK_M = 0.0015
"""Allowed beyond the covariance, which describes another node than the bud's."""


class Tracker:
    def __init__(self) -> None:
        # A random prefix keeps ids unique across restarts, and the count across resets.
        self._prefix, self._count = secrets.token_hex(4), 0
        self.reset()

    def reset(self) -> None:
        self.tracks = Tracks.start(Observations.empty(), 0, 0)
        self._stamps: list[int] = []

    def id_of(self, number: int) -> str:
        return f"{self._prefix}-{number}"

    def update(self, seen: Observations, frame: Frame, settings: Settings) -> None:
        """Take in one frame's observations, given in its optical frame."""
        pose, now = frame.output.pose, frame.stamp_ns
        placed = seen.moved(pose)
        self._forget(now, settings, fixed=frame.target is not None)
        tracks = self.tracks
        if frame.target is None and self._stamps:
            shift = common_shift(tracks.shoot.bud[tracks.seen_ns == self._stamps[-1]], placed.bud)
            tracks.shoot.keypoints[:] += shift
            tracks.shoot.body[:] += shift

        sway_m2 = np.minimum(settings.sway_speed * (now - tracks.seen_ns) / NS, _MAX_SWAY_M) ** 2
        eye = pose.translation
        rows, matched = associate(
            pose.inverse().apply(tracks.shoot.bud),
            _variances(tracks.shoot, eye) + sway_m2[:, None],
            seen.bud,
            _variances(placed, eye),
            penalty=4.0 * ~tracks.confirmed,
        )
        if frame.target is None:
            # Nothing says where the camera went, so only an unbroken run of sightings confirms.
            tracks.sightings[np.setdiff1d(np.arange(len(tracks)), rows)] = 0
            tracks.sight(rows, placed[matched], now)
        else:
            tracks.fuse(rows, placed[matched], now, eye, sway_m2[rows])
            listed = np.flatnonzero((tracks.seen_ns < now) & self.recent(now, settings))
            tracks.gone[listed] |= has_vanished(
                frame, pose.inverse().apply(tracks.shoot.body[listed])
            )

        fresh = ~self._on_stub(placed, settings)
        fresh[matched] = False
        if fresh.any():
            self.tracks = Tracks.join([tracks, Tracks.start(placed[fresh], self._count, now)])
            self._count += int(fresh.sum())
        self.tracks.confirmed[:] |= self.tracks.sightings >= settings.confirm_frames
        self._stamps = [*self._stamps[1 - _UNCONFIRMED_FRAMES :], now]

    def recent(self, now_ns: int, settings: Settings) -> Bools:
        return now_ns - self.tracks.seen_ns <= settings.pick_lifetime * NS

    def mark_picked(self, pick_id: str) -> None:
        self.tracks.picked[self._row_of(pick_id)] = True

    def mark_failed(self, pick_id: str, settings: Settings) -> None:
        row = self._row_of(pick_id)
        self.tracks.failures[row] += 1
        self.tracks.deferred_until_ns[row] = self._stamps[-1] + round(settings.retry_delay * NS)

    def _row_of(self, pick_id: str) -> Ints:
        prefix, _, number = pick_id.strip().partition("-")
        ours = prefix == self._prefix and number.isdecimal() and len(number) < 19
        if ours and len(row := np.flatnonzero(self.tracks.number == int(number))):
            return row
        raise InputError(f"no shoot has the id {pick_id[:40]!r}; it may be from before a reset")

    def _forget(self, now_ns: int, settings: Settings, *, fixed: bool) -> None:
        tracks = self.tracks
        keep = now_ns - tracks.seen_ns <= max(settings.id_lifetime, settings.pick_lifetime) * NS
        if self._stamps:
            keep &= tracks.confirmed | (tracks.seen_ns >= self._stamps[0])
        # A stub or a hopeless shoot stays where it is, however long the camera looks away.
        keep |= fixed & (tracks.picked | (tracks.failures >= settings.max_attempts))
        if (surplus := keep.sum() - MAX_TRACKS) > 0:
            kept = np.flatnonzero(keep)
            keep[kept[np.argpartition(tracks.seen_ns[kept], surplus)[:surplus]]] = False
        if not keep.all():
            self.tracks = tracks[keep]

    def _on_stub(self, seen: Observations, settings: Settings) -> Bools:
        """The leaves that a cut leaves behind can pass for a new shoot whose top is that cut."""
        if not self.tracks.picked.any() or not len(seen):
            return np.zeros(len(seen), bool)
        stubs = cKDTree(place_cuts(self.tracks.shoot[self.tracks.picked], settings).position)
        return (stubs.query(seen.keypoints[:, :2])[0] < STUB_RADIUS_M).any(1)


def _variances(shoots: Observations, eye: Floats) -> Floats:
    """Return (N, 2): the variance across the ray from the eye, and along it."""
    ray = unit(shoots.bud - eye)
    along = dot(ray, np.einsum("nij,nj->ni", shoots.covariance, ray))
    across = (np.einsum("nii->n", shoots.covariance) - along) / 2
    return np.column_stack([across, along]) + _SLACK_M**2
