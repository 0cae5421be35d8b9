"""Following shoots from frame to frame: associate, read, fuse and align."""

import time

import numpy as np

from tea_perception.core.arrays import Bools, Floats, Ints, dot, length, unit
from tea_perception.frames.frame import NS, Frame
from tea_perception.frames.free_space import has_vanished
from tea_perception.frames.pose import Pose
from tea_perception.locating.sightings import BodyDepths, Finds
from tea_perception.models.calibration import Calibration
from tea_perception.settings import Settings
from tea_perception.tracking.association import associate, common_shift, shows, twins
from tea_perception.tracking.disturbances import Disturbances
from tea_perception.tracking.kept_views import KeptViews
from tea_perception.tracking.observations import MOST_PASSES, SAME_SIDE_RAD, Observations, novelty
from tea_perception.tracking.pins import Pins
from tea_perception.tracking.present import Displacement
from tea_perception.tracking.queue import Requests, adds_something, plan_readings
from tea_perception.tracking.shoot_map import MAX_FINDS, ShootMap
from tea_perception.tracking.tracks import SURE_SCORE, UNSEEN, Tracks
from tea_perception.tracking.windows import Read, read_windows

_GLIMPSE_SEARCHES = 6
"""How long a track that is unconfirmed, or no shoot, may stay unseen."""
_ROUNDS = 2
"""Of reading in one frame. The second has the windows that the first has placed."""
_SAME_CAMERA_RAD = 0.3
_PLACED_M = 0.004
_FOCUS_SCORE = 0.5
"""Of its track's score, that a reading needs to move the shoot in focus."""
_ACTIVE_M = 0.7
"""Shoots that are further from the camera are read no more."""


class Tracker:
    """Without a `read`, the detector's finds are the readings."""

    def __init__(self, calibration: Calibration, read: Read | None) -> None:
        self.map, self._read = ShootMap(calibration), read
        self.reading_seconds = 0.0
        """What the reader took on the last search."""
        self.reset()

    def reset(self) -> None:
        self.map.retain(np.zeros(len(self.map.tracks), bool))
        self.disturbances, self.views = Disturbances(), KeptViews()
        self._stamps: list[int] = []
        self._found: tuple[Ints, Floats] = np.empty(0, int), np.empty((0, 5, 3))
        """The numbers of the tracks that the last search found, and where it found them."""

    def update(self, finds: Finds, frame: Frame, settings: Settings, pins: Pins) -> Tracks:
        """Take in a search of the frame. The result holds until the next."""
        finds, self.reading_seconds = finds[:MAX_FINDS], 0.0
        self._forget(frame, settings, pins)
        if frame.target is None and self._stamps:
            self._follow_camera(finds)
        self.views.keep(frame)
        searches = _GLIMPSE_SEARCHES * max(len(settings.cameras), 1)
        self._stamps = [*self._stamps[1 - searches :], frame.stamp_ns]
        rows, finds, cut = self._associate(finds, frame, settings, pins)
        tracks, standing = self.map.tracks, ~cut[rows]
        self._store_finds(rows[standing], finds[standing], frame, settings)
        self.map.note(rows[standing], finds[standing])
        self._found = tracks.number[rows[standing]], finds.seen.keypoints[standing]
        tracks.detection[rows], tracks.in_view[rows] = finds.detection, standing
        self._check_cuts(rows[~standing], finds[~standing], settings)

        eye = frame.output.pose.translation
        near = (length(tracks.bud - eye) < _ACTIVE_M) & bool(frame.target)
        active = np.flatnonzero((near | tracks.in_view) & ~cut)
        if len(active := active[~self.map.is_empty(active)]):
            if self._read:
                self._read_most_wanted(
                    active, finds, settings, settings.max_readings - (~standing).sum()
                )
            if frame.target:
                self.disturbances.learn(self.map, active, self.views, settings)
        self._count_sightings(frame, settings)
        known = np.isin(tracks.number, np.union1d(pins.kept, pins.offered))
        self.map.merge(twins(tracks, active[tracks.is_read[active]]), known)
        return self.coast(frame, settings)

    def coast(self, frame: Frame, settings: Settings) -> Tracks:
        """Take in a frame that was not searched. Its depth can still show that a shoot is gone."""
        tracks = self.map.tracks
        listed = ~tracks.in_view & tracks.seen_within(settings.pick_lifetime, frame.stamp_ns)
        if frame.target and len(rows := np.flatnonzero(listed)):
            # Where depth never showed a shoot, seeing past it proves nothing.
            rows = rows[np.isfinite(tracks.body[rows, 0])]
            if settings.cameras:
                # The body is a point on a leaf, which another camera may see edge on.
                to_eye = unit(frame.output.pose.translation - tracks.bud[rows])
                rows = rows[dot(to_eye, unit(tracks.to_last_eye[rows])) > np.cos(_SAME_CAMERA_RAD)]
            body = frame.output.pose.inverse().apply(tracks.body[rows])
            tracks.gone[rows] |= has_vanished(frame, body)
        return tracks

    def displacement(
        self, number: int, last: Displacement, frame: Frame, settings: Settings
    ) -> Displacement:
        """Return how far a track is from its rest in this frame, which the map does not take in.

        Without a reader, the frame must have been searched.
        """
        tracks, pose = self.map.tracks, frame.output.pose
        row = np.flatnonzero(tracks.number == number)
        now = last.at(frame.stamp_ns, self.disturbances.conditions(settings).sway_m)
        rest, ends = tracks.estimate.keypoints[row[0], :2], tracks.ends(row) + now.offset
        if not self._read:
            found = self._found[1][self._found[0] == number]
            return now.given(pose.translation, rest, found[0, :2]) if len(found) else now
        local = pose.inverse().apply(ends[0])
        if local[:, 2].min() <= 0 or not frame.camera.contains(frame.camera.project(local)).all():
            return now
        (views := KeptViews()).keep(frame)
        first = np.zeros(1, int)
        body = BodyDepths.assumed(tracks.bud[row] + now.offset)
        seen = read_windows(self._read, views, first, ends, body, first + 1).seen
        if seen.score[0] < _FOCUS_SCORE * tracks.estimate.score[row[0]]:
            return now
        return now.given(pose.translation, rest, seen.keypoints[0, :2])

    def ignore(self) -> Tracks:
        """Pass over a search of a frame that cannot be trusted."""
        tracks = self.map.tracks
        tracks.in_view[:], tracks.detection[:] = False, UNSEEN
        return tracks

    def renumber_detections(self, published: Ints) -> None:
        """Take in which rows of the last search's `Shoots` were published, and in what order."""
        detection = self.map.tracks.detection
        row = np.full(max(detection.max(initial=0), published.max(initial=0)) + 2, UNSEEN)
        row[published] = np.arange(len(published))
        detection[:] = row[detection]

    def follow(self, shift: Pose) -> None:
        """Move every track and view with the scene, which has moved in the target frame."""
        self.map.move(shift)
        self.views.move(shift)

    def doubt(self, since_ns: int, settings: Settings) -> None:
        """Discard what was seen since the input went wrong. Each shoot keeps its id."""
        tracks, self.disturbances = self.ignore(), Disturbances()
        self.views.keep_only(before_ns=since_ns)
        changed = self.map.clear(np.arange(len(tracks)), since_ns)
        self.map.fuse(changed, self.disturbances.conditions(settings))
        tracks.sightings[:], tracks.doubted[:] = 0, True

    def _forget(self, frame: Frame, settings: Settings, pins: Pins) -> None:
        tracks, lifetime = self.map.tracks, max(settings.id_lifetime, settings.pick_lifetime)
        keep = tracks.seen_within(lifetime, frame.stamp_ns)
        if self._stamps:
            keep &= (tracks.confirmed & ~tracks.rejected) | (tracks.seen_ns >= self._stamps[0])
        # Only in a frame that is fixed to the ground does an unseen shoot stay where it was.
        if frame.target:
            keep |= np.isin(tracks.number, pins.kept)
            self.views.keep_only(from_ns=frame.stamp_ns - lifetime * NS)
        else:
            self.views.clear()
        self.map.retain(keep)

    def _follow_camera(self, finds: Finds) -> None:
        """Without tf, move the tracks as most of the shoots have moved in the camera's frame."""
        tracks, seen = self.map.tracks, finds.seen
        # Finds are compared with finds. A reading may have settled nearer to its neighbour's find,
        # and the two would then change places in every frame.
        numbers, keypoints = self._found
        _, rows, own = np.intersect1d(tracks.number, numbers, return_indices=True)
        tracks.estimate.keypoints[rows] = keypoints[own]
        before = tracks.bud[tracks.in_view & ~tracks.rejected]
        step = common_shift(before, seen.keypoints[seen.body.measured, 1])
        tracks.move(Pose(np.eye(3), step))

    def _associate(
        self, finds: Finds, frame: Frame, settings: Settings, pins: Pins
    ) -> tuple[Ints, Finds, Bools]:
        """Give each find a track. Return their rows, the finds in that order, and which are cut."""
        tracks, sway_m = self.ignore(), self.disturbances.conditions(settings).sway_m
        near = np.flatnonzero(tracks.around(finds.seen.keypoints[:, 1], settings.max_depth / 4))
        rows, matched = associate(
            tracks, near, finds.seen, np.isin(tracks.number, pins.cut), sway_m
        )
        fresh = np.setdiff1d(np.arange(len(finds)), matched)
        rows = np.r_[rows, self.map.start(len(fresh), frame.stamp_ns)]
        return rows, finds[np.r_[matched, fresh]], np.isin(self.map.tracks.number, pins.cut)

    def _store_finds(self, rows: Ints, finds: Finds, frame: Frame, settings: Settings) -> None:
        """A find is a track's first reading. Later ones count only if there is no reader."""
        view, tracks = self.views[-1], self.map.tracks
        if frame.target is None:
            self.map.clear(rows)
        elif self._read:
            self.map.clear(rows[~tracks.is_read[rows]])
        wanted = self.map.is_empty(rows)
        eye = view.pose.translation
        if self._read:
            unplaced = np.einsum("nii->n", tracks.estimate.covariance[rows, 1]) > _PLACED_M**2
            new = novelty((eye - tracks.bud[rows])[:, None], tracks.to_eyes[rows], SAME_SIDE_RAD)
            wanted |= unplaced & (new[:, 0] >= 1)
        else:
            wanted |= adds_something(
                self.map.observations(rows), eye, tracks.bud[rows], view.stamp_ns
            )
        seen, passes = finds.seen[wanted], 0 if self._read else MOST_PASSES
        newest = self.views.viewpoints()[np.full(len(seen), -1)]
        self.map.store(rows[wanted], Observations.of(seen, newest, passes, seen.keypoints[:, :2]))
        self.map.fuse(rows[wanted], self.disturbances.conditions(settings))

    def _check_cuts(self, rows: Ints, finds: Finds, settings: Settings) -> None:
        """A shoot that was reported as picked is in view only if that very bud still stands."""
        seen, tracks = finds.seen, self.map.tracks
        if self._read and len(rows):
            newest = np.full(len(rows), len(self.views) - 1)
            seen = self._observe(rows, newest, seen.body, np.ones(len(rows), int)).seen
        tracks.in_view[rows] = shows(tracks, rows, seen, self.disturbances.slack_m(settings))

    def _read_most_wanted(self, rows: Ints, finds: Finds, settings: Settings, budget: int) -> None:
        rounds = _ROUNDS if len(self.views) > 1 else 1
        for left in range(rounds, 0, -1):
            observations = self.map.observations(rows)
            share = budget if left == 1 else -(-2 * budget // 3)
            requests = plan_readings(self.map.tracks, rows, observations, self.views, max(share, 0))
            if not len(requests.row):
                return
            budget -= len(requests.row)
            earlier = observations[np.searchsorted(rows, requests.row), requests.column]
            self._read_requests(requests, earlier, finds, settings)

    def _read_requests(
        self, requests: Requests, earlier: Observations, finds: Finds, settings: Settings
    ) -> None:
        tracks, (rows, view, column) = self.map.tracks, requests
        # A reading has the depth of the find in its view, or of the reading that it replaces.
        body, again = BodyDepths.assumed(tracks.bud[rows]), column >= 0
        body[again] = earlier.seen.body[again]
        newest = view == len(self.views) - 1
        found = newest & (tracks.detection[rows] != UNSEEN)
        order = np.argsort(finds.detection)
        own = order[np.searchsorted(finds.detection, tracks.detection[rows[found]], sorter=order)]
        body[found] = finds.seen.body[own]
        new = self._observe(rows, view, body, earlier.passes * again + 1)
        self.map.store(rows, new, column)
        self.map.fuse(rows, self.disturbances.conditions(settings))
        stands = shows(tracks, rows, new.seen, self.disturbances.slack_m(settings))
        tracks.in_view[rows[newest & stands & (new.seen.score > SURE_SCORE)]] = True

    def _observe(self, rows: Ints, view: Ints, body: BodyDepths, passes: Ints) -> Observations:
        assert self._read
        started, ends = time.perf_counter(), self.map.tracks.ends(rows)
        new = read_windows(self._read, self.views, view, ends, body, passes)
        self.reading_seconds += time.perf_counter() - started
        return new

    def _count_sightings(self, frame: Frame, settings: Settings) -> None:
        tracks = self.map.tracks
        seen = tracks.in_view
        if frame.target is None:
            # Nothing says where the camera went, so only an unbroken run of sightings confirms.
            tracks.sightings[~seen] = 0
        tracks.sightings[seen] += 1
        tracks.seen_ns[seen], tracks.gone[seen] = frame.stamp_ns, False
        tracks.to_last_eye[seen] = frame.output.pose.translation - tracks.bud[seen]
        # Agreeing readings in the kept views confirm a shoot as well as further frames would.
        agreeing = tracks.estimate.sides / np.maximum(tracks.estimate.best_score, SURE_SCORE)
        tracks.confirmed[:] |= (
            np.maximum(tracks.sightings, agreeing.round()) >= settings.confirm_frames
        )
        tracks.doubted[:] &= tracks.sightings < settings.confirm_frames
