"""Following shoots from frame to frame."""

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats, Ints, dot, unit
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.free_space import has_vanished
from tea_perception.locating.observations import UNSEEN, Observations
from tea_perception.settings import Settings
from tea_perception.tracking.association import associate, common_shift
from tea_perception.tracking.pins import Pins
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
        self._count = 0
        self.reset()

    def reset(self) -> None:
        self._tracks = Tracks.empty()
        self._stamps: list[int] = []

    def update(self, seen: Observations, frame: Frame, settings: Settings, pins: Pins) -> Tracks:
        """Take in a frame's observations, in its optical frame. The result holds until the next."""
        pose, now = frame.output.pose, frame.stamp_ns
        placed = seen.moved(pose)
        # Only in a frame that is fixed to the ground does an unseen shoot stay where it was.
        self._forget(now, settings, pins.kept if frame.target else np.empty(0, int))
        tracks = self._tracks
        tracks.shoot.detection[:] = UNSEEN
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
            recent = tracks.seen_within(settings.pick_lifetime, now)
            listed = np.flatnonzero((tracks.seen_ns < now) & recent)
            tracks.gone[listed] |= has_vanished(
                frame, pose.inverse().apply(tracks.shoot.body[listed])
            )

        fresh = ~self._on_stub(placed, pins)
        fresh[matched] = False
        if fresh.any():
            self._tracks = Tracks.join([tracks, Tracks.start(placed[fresh], self._count, now)])
            self._count += int(fresh.sum())
        self._tracks.confirmed[:] |= self._tracks.sightings >= settings.confirm_frames
        self._stamps = [*self._stamps[1 - _UNCONFIRMED_FRAMES :], now]
        return self._tracks

    def _forget(self, now_ns: int, settings: Settings, pinned: Ints) -> None:
        tracks = self._tracks
        keep = tracks.seen_within(max(settings.id_lifetime, settings.pick_lifetime), now_ns)
        if self._stamps:
            keep &= tracks.confirmed | (tracks.seen_ns >= self._stamps[0])
        if len(pinned):
            keep |= np.isin(tracks.number, pinned)
        if (surplus := keep.sum() - MAX_TRACKS) > 0:
            kept = np.flatnonzero(keep)
            keep[kept[np.argpartition(tracks.seen_ns[kept], surplus)[:surplus]]] = False
        if not keep.all():
            self._tracks = tracks[keep]

    def _on_stub(self, seen: Observations, pins: Pins) -> Bools:
        """The leaves that a cut leaves behind can pass for a new shoot whose top is that cut."""
        if not len(pins.cut) or not len(seen):
            return np.zeros(len(seen), bool)
        _, rows, pinned = np.intersect1d(self._tracks.number, pins.cut, return_indices=True)
        stubs = cKDTree(self._tracks.shoot.bud[rows] + pins.stub_from_bud[pinned])
        return (stubs.query(seen.keypoints[:, :2])[0] < STUB_RADIUS_M).any(1)


def _variances(shoots: Observations, eye: Floats) -> Floats:
    """Return (N, 2): the variance across the ray from the eye, and along it."""
    ray = unit(shoots.bud - eye)
    along = dot(ray, np.einsum("nij,nj->ni", shoots.covariance, ray))
    across = (np.einsum("nii->n", shoots.covariance) - along) / 2
    return np.column_stack([across, along]) + _SLACK_M**2
