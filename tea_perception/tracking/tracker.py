"""Following shoots from frame to frame."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from tea_perception.core.arrays import Bools, Floats, Ints, R, Rows, dot, length
from tea_perception.frames.frame import Frame
from tea_perception.frames.free_space import has_vanished
from tea_perception.frames.pose import Pose
from tea_perception.locating import uncertainty
from tea_perception.locating.sightings import Sightings
from tea_perception.models.calibration import Calibration
from tea_perception.settings import Settings
from tea_perception.tracking.association import associate, common_shift
from tea_perception.tracking.depth_scale import DepthScale
from tea_perception.tracking.evidence import gather
from tea_perception.tracking.pins import Pins
from tea_perception.tracking.sway import LAG_NS, Sway
from tea_perception.tracking.tracks import LONGEST_SHOOT_M, UNSEEN, Tracks
from tea_perception.tracking.triangulation import triangulate
from tea_perception.tracking.views import MAX_VIEWS, Views

MAX_TRACKS = 5000
MAX_SIGHTINGS = 1000
"""Of one frame, best first."""
STUB_RADIUS_M = 0.012
_UNCONFIRMED_FRAMES = 6
"""How long a shoot that was only glimpsed may stay unseen."""
_HIT_RATE_GAIN = 0.25
_LEAD_NS = 150_000_000
"""Even a shoot that was seen just now sways on. It also covers pose noise that passes for sway."""


class Tracker:
    def __init__(self, calibration: Calibration) -> None:
        self._calibration, self._count = calibration, 0
        # The views stay in place, since copying them with the tracks would cost more than all else.
        self._views = Views.blank(MAX_TRACKS + MAX_SIGHTINGS)
        self.reset()

    def reset(self) -> None:
        self.sway, self.depth_scale = Sway(), DepthScale()
        self._tracks = self._new_tracks(np.empty(0, int), np.empty((0, 3)), 0)
        self._stamps: list[int] = []

    def update(self, seen: Sightings, frame: Frame, settings: Settings, pins: Pins) -> Tracks:
        """Take in a frame's sightings, in its optical frame. The result holds until the next."""
        pose, now, fixed = frame.output.pose, frame.stamp_ns, frame.target is not None
        seen = seen[np.arange(min(len(seen), MAX_SIGHTINGS))].moved(pose)
        own_rad, along_m = uncertainty.sigmas(self._calibration, seen)
        across_rad = np.hypot(own_rad, settings.pose_noise / seen.range_m)
        along_m = np.hypot(along_m, settings.pose_noise)
        seen = replace(seen, range_m=seen.range_m + self._calibration.behind_mm / 1000)
        # Only in a frame that is fixed to the ground does an unseen shoot stay where it was.
        self._forget(now, settings, pins.kept if fixed else np.empty(0, int))
        tracks = self._tracks
        if not fixed and self._stamps:
            step = common_shift(tracks.bud[tracks.in_view], seen.keypoints[seen.has_depth, 1])
            tracks.move(Pose(np.eye(3), step))

        sway = self.sway.variance(now - tracks.seen_ns, settings.sway_speed)
        cut = np.isin(tracks.number, pins.cut)
        rows, matched = associate(tracks, seen, (across_rad, along_m), sway, cut)
        missed = np.ones(len(tracks), bool)
        missed[rows] = False
        tracks.detection[:] = UNSEEN
        tracks.hit_rate[:] += _HIT_RATE_GAIN * (~missed - tracks.hit_rate)
        if fixed:
            self._learn_sway(rows, seen[matched], own_rad[matched], now, settings)
            self._mark_gone(missed, frame, settings)
        else:
            # Nothing says where the camera went, so only an unbroken run of sightings confirms.
            tracks.sightings[missed] = 0

        fresh = ~self._on_stub(seen, pins)
        fresh[matched] = False
        rows = np.r_[rows, self._start(seen[fresh], now)]
        matched = np.r_[matched, np.flatnonzero(fresh)]
        sigmas = across_rad[matched], along_m[matched]
        self._sight(rows, seen[matched], sigmas, frame, settings)

        tracks = self._tracks
        self.depth_scale = self.depth_scale.updated(
            tracks.places.depth_scale, tracks.places.scale_precision, settings.depth_bias
        )
        tracks.sway[:] = self.sway.variance(now + _LEAD_NS - tracks.seen_ns, settings.sway_speed)
        tracks.confirmed[:] |= tracks.sightings >= settings.confirm_frames
        tracks.doubted[:] &= tracks.sightings < settings.confirm_frames
        self._stamps = [*self._stamps[1 - _UNCONFIRMED_FRAMES :], now]
        return tracks

    def coast(self, frame: Frame, settings: Settings) -> Tracks:
        """Take in a frame that was not searched. Its depth can still show that a shoot is gone."""
        self._mark_gone(~self._tracks.in_view, frame, settings)
        return self._tracks

    def follow(self, shift: Pose) -> None:
        """Move every track with the scene, which has moved in the target frame."""
        self._tracks.move(shift)
        self._views.move(self._tracks.slot, shift)

    def doubt(self, since_ns: int) -> None:
        """Discard what was seen since the input went wrong. Each shoot keeps its id."""
        slots = self._tracks.slot
        self._views.count[slots] *= self._views.stamp_ns[slots] < since_ns
        self._tracks.sightings[:], self._tracks.detection[:] = 0, UNSEEN
        self._tracks.places.scale_precision[:] = 0
        self._tracks.doubted[:] = True
        self.sway, self.depth_scale = Sway(), DepthScale()

    def _mark_gone(self, missed: Bools, frame: Frame, settings: Settings) -> None:
        tracks, to_camera = self._tracks, frame.output.pose.inverse()
        listed = np.flatnonzero(missed & tracks.seen_within(settings.pick_lifetime, frame.stamp_ns))
        tracks.gone[listed] |= has_vanished(frame, to_camera.apply(tracks.body[listed]))

    def _sight(
        self,
        rows: Ints,
        seen: Sightings,
        sigmas: tuple[Floats, Floats],
        frame: Frame,
        settings: Settings,
    ) -> None:
        tracks, now, slots = self._tracks, frame.stamp_ns, self._tracks.slot[rows]

        def sway(stamps_ns: Ints) -> Floats:
            return self.sway.variance(now - stamps_ns, settings.sway_speed)

        # In the camera's own frame every sighting falls in one view, and replaces its geometry.
        moved = (
            sway(self._views.stamp_ns[slots])
            if frame.target
            else np.full((len(rows), MAX_VIEWS), np.inf)
        )
        repeated = self._views.add(slots, seen, sigmas, now, moved)
        tracks.repeats[rows] = (tracks.repeats[rows] + 1) * repeated
        views = self._views.of(slots)
        scale, shared = self.depth_scale, self._calibration.shared_depth
        places = triangulate(
            views, sway(views.stamp_ns), scale.ratio, scale.variance(settings.depth_bias), shared
        )
        _store(tracks.places, rows, places)
        _store(tracks.evidence, rows, gather(views))
        tracks.body[rows] = np.where(seen.has_depth[:, None], seen.body, _top(places.keypoints))
        tracks.ray[rows], tracks.detection[rows] = seen.rays[:, 1], seen.detection
        fused_m = length(places.keypoints[:, :2] - seen.eye[:, None])
        own_m = np.where(seen.has_depth[:, None], seen.range_m[:, :2], fused_m)
        tracks.range_m[rows] = fused_m[:, 1]
        tracks.last_top[rows] = seen.eye[:, None] + seen.rays[:, :2] * own_m[..., None]
        tracks.sightings[rows] += 1
        tracks.seen_ns[rows], tracks.gone[rows] = now, False

    def _learn_sway(
        self, rows: Ints, seen: Sightings, across_rad: Floats, now_ns: int, settings: Settings
    ) -> None:
        tracks = self._tracks
        due = (now_ns - tracks.marked_ns[rows] >= LAG_NS) & seen.has_depth
        rows, top, eye = rows[due], _top(seen.keypoints[due]), seen.eye[due]
        step, distance = top - tracks.mark[rows], length(top - eye)
        across = dot(step, step) - (dot(step, top - eye) / distance) ** 2
        noise = (across_rad[due, :2].mean(1) * distance) ** 2
        lag_ns = now_ns - tracks.marked_ns[rows]
        # Over a longer gap the camera has moved so far that an error of depth would show.
        near = lag_ns < 3 * LAG_NS
        self.sway.learn(
            now_ns,
            across[near],
            noise[near],
            lag_ns[near],
            self._calibration.calm,
            settings.pose_noise,
        )
        tracks.mark[rows], tracks.marked_ns[rows] = top, now_ns

    def _start(self, seen: Sightings, now_ns: int) -> Ints:
        """Add a blank track for each sighting, and return their rows."""
        known = len(self._tracks)
        if len(seen):
            free = np.ones(known + len(seen), bool)
            free[self._tracks.slot[self._tracks.slot < len(free)]] = False
            new = self._new_tracks(np.flatnonzero(free)[: len(seen)], _top(seen.keypoints), now_ns)
            self._tracks = Tracks.join([self._tracks, new])
        return np.arange(known, known + len(seen))

    def _new_tracks(self, slots: Ints, tops: Floats, now_ns: int) -> Tracks:
        count = len(slots)
        self._views.count[slots] = 0
        self._count += count
        return Tracks(
            number=np.arange(self._count - count, self._count),
            slot=slots,
            places=_blank(_NO_PLACES, count),
            evidence=_blank(_NO_EVIDENCE, count),
            body=tops.copy(),
            ray=np.zeros((count, 3)),
            range_m=np.zeros(count),
            last_top=np.zeros((count, 2, 3)),
            detection=np.full(count, UNSEEN),
            sway=np.zeros(count),
            mark=tops,
            marked_ns=np.full(count, now_ns, np.int64),
            sightings=np.zeros(count, int),
            repeats=np.zeros(count, int),
            hit_rate=np.ones(count),
            seen_ns=np.full(count, now_ns, np.int64),
            confirmed=np.zeros(count, bool),
            doubted=np.zeros(count, bool),
            gone=np.zeros(count, bool),
        )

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

    def _on_stub(self, seen: Sightings, pins: Pins) -> Bools:
        """The leaves that a cut leaves behind can pass for a new shoot whose top is that cut."""
        if not len(pins.cut) or not len(seen):
            return np.zeros(len(seen), bool)
        tracks, tops = self._tracks, seen.keypoints[:, :2]
        near = np.flatnonzero(tracks.around(tops.reshape(-1, 3), LONGEST_SHOOT_M))
        _, rows, pinned = np.intersect1d(tracks.number[near], pins.cut, True, return_indices=True)
        stubs = cKDTree(tracks.bud[near[rows]] + pins.stub_from_bud[pinned])
        return (stubs.query(tops)[0] < STUB_RADIUS_M).any(1)


_NO_PLACES = triangulate(Views.blank(0), np.empty((0, MAX_VIEWS)), 1.0, 0.0, 0.0)
_NO_EVIDENCE = gather(Views.blank(0))


def _top(keypoints: Floats) -> Floats:
    """Return (N, 3): the middle of each bud."""
    return keypoints[:, :2].mean(1)


def _blank(like: R, count: int) -> R:
    return type(like)(
        **{name: np.zeros((count, *c.shape[1:]), c.dtype) for name, c in vars(like).items()}
    )


def _store(table: Rows, rows: Ints, values: Rows) -> None:
    for name, column in vars(values).items():
        getattr(table, name)[rows] = column
