"""A recording's tracks, each with the kept views that show it from its several sides."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats, length, unit
from tea_perception.core.timeline import restarted
from tea_perception.frames.frame import Frame
from tea_perception.frames.image_files import write_rgb
from tea_perception.frames.pose import Pose
from tea_perception.pipeline import Pipeline
from tea_perception.review.finds import Find, Side, drawn_rank
from tea_perception.review.folder import HELD_OUT_SHARE, Search
from tea_perception.review.searching import frame_file
from tea_perception.tracking.kept_views import View
from tea_perception.tracking.tracks import SURE_SCORE, Tracks, span_m

MOST_SIDES = 6
_VIEWS_UNSEEN = 16
"""A track that so many newer views have not shown is taken, before its own are dropped."""
_LEAST_CLEAR = 0.6
_LEAST_TURN_RAD = 0.1
_LARGEST_ERROR = 0.2
"""σ of a track's place in a view, in its spans. Beyond it the points may miss the shoot."""
_SAME_SHOOT_M = 0.007
_STEP_M = 0.001


@dataclass(frozen=True)
class _Taken:
    find: Find
    """Its sides' pictures are the numbers of kept views."""
    ends: Floats
    support: float


def search_tracks(
    source: Path,
    frames: Iterable[Frame],
    pipeline: Pipeline,
    scratch: Path,
    rng: np.random.Generator,
) -> Search:
    """The tracker forgets what it takes for no shoot. A person must see those too."""
    collector = _Collector(pipeline, source, scratch, rng)
    for frame in frames:
        collector.process(frame)
    collector.take_all()
    return _split_by_place(_once_each(collector.taken), collector.files)


class _Collector:
    def __init__(
        self, pipeline: Pipeline, source: Path, scratch: Path, rng: np.random.Generator
    ) -> None:
        self._pipeline, self._source, self._scratch, self._rng = pipeline, source, scratch, rng
        self.taken: list[_Taken] = []
        self.files: list[Path] = []
        self._pictures: dict[int, int] = {}
        """The row in `files`, by a view's stamp."""
        self._done: list[int] = []
        self._stamp_ns: int | None = None

    def process(self, frame: Frame) -> None:
        if restarted(self._stamp_ns, frame.stamp_ns):
            self.take_all()
            self._pictures = {}
        self._stamp_ns, before = frame.stamp_ns, self._open_tracks()
        self._pipeline.process(frame)
        tracker = self._pipeline.tracker
        self._take(before[~np.isin(before.number, tracker.map.tracks.number)])
        if len(tracker.views) > _VIEWS_UNSEEN:
            tracks = self._open_tracks()
            self._take(tracks[tracks.seen_ns < tracker.views[-_VIEWS_UNSEEN].stamp_ns])

    def take_all(self) -> None:
        self._take(self._open_tracks())

    def _open_tracks(self) -> Tracks:
        tracks = self._pipeline.tracker.map.tracks
        return tracks[~np.isin(tracks.number, self._done)]

    def _take(self, tracks: Tracks) -> None:
        views, estimate = self._pipeline.tracker.views, tracks.estimate
        if not len(tracks) or not len(views):
            return
        self._done += tracks.number.tolist()
        ends, sight = tracks.ends(np.arange(len(tracks))), views.sight(estimate.keypoints[:, :3])
        rays, covariance = unit(sight.to_eye), estimate.covariance[:, 1]
        along = np.einsum("nvi,nij,nvj->nv", rays, covariance, rays)
        across_m = np.sqrt((np.einsum("nii->n", covariance)[:, None] - along).clip(0) / 2)
        error = np.where(sight.clear >= _LEAST_CLEAR, across_m / span_m(ends)[:, None], np.inf)
        threshold = self._pipeline.model.threshold_for(self._pipeline.settings) or SURE_SCORE
        score = np.sqrt(np.minimum(tracks.found_score / threshold, 1) * estimate.score / SURE_SCORE)
        for row in np.flatnonzero(np.isfinite(error).any(1)):
            seen_from = unit(np.vstack([tracks.to_last_eye[row], tracks.to_eyes[row]]))
            chosen = _unlike_views(rays[row], error[row], seen_from)
            sides = tuple(self._side(views[n], estimate.keypoints[row]) for n in chosen)
            grade = int((estimate.shown[row, 1:] > 0.5).sum())
            # One verdict on a track with many sides labels as many pictures.
            find = Find(sides, grade, drawn_rank(score[row], self._rng) / len(sides))
            self.taken.append(_Taken(find, ends[row], float(estimate.sides[row])))

    def _side(self, view: View, keypoints: Floats) -> Side:
        if view.stamp_ns not in self._pictures:
            self._pictures[view.stamp_ns] = len(self.files)
            self.files.append(frame_file(self._scratch, self._source, len(self.files)))
            write_rgb(self.files[-1], view.rgb)
        shift, turn = view.correction[:3], Rotation.from_rotvec(view.correction[3:]).as_matrix()
        pose = Pose(turn @ view.pose.rotation, view.pose.translation + shift)
        points = np.vstack([keypoints, keypoints[1] + _STEP_M * np.eye(3)])
        xy = view.camera.project(pose.inverse().apply(points)) + 0.5
        return Side(self._pictures[view.stamp_ns], xy[:-3], (xy[-3:] - xy[1]).T / _STEP_M)


def _unlike_views(rays: Floats, error: Floats, seen_from: Floats) -> list[int]:
    """Start where the track was last seen from, then go round the sides on which it was read.

    From any other, a leaf that is too near it for depth to tell may hide it.
    """
    apart = length(rays[:, None] - seen_from)
    chosen = [int(np.where(np.isfinite(error), apart[:, 0], np.inf).argmin())]
    usable = (error < _LARGEST_ERROR) & (apart.min(1) < _LEAST_TURN_RAD)
    while len(chosen) < MOST_SIDES:
        turn = length(rays[:, None] - rays[chosen]).min(1) * usable
        if turn.max() < _LEAST_TURN_RAD:
            break
        chosen.append(int(turn.argmax()))
    return chosen


def _once_each(taken: list[_Taken]) -> list[_Taken]:
    """A track that was merged into another, or forgotten and found again, was taken twice."""
    taken = sorted(taken, key=lambda track: -track.support)
    places = cKDTree(np.reshape([track.ends for track in taken], (-1, 6)))
    repeated: set[int] = set()
    for better, worse in sorted(places.query_pairs(_SAME_SHOOT_M, p=np.inf)):
        if better not in repeated:
            repeated.add(worse)
    return [track for row, track in enumerate(taken) if row not in repeated]


def _split_by_place(taken: list[_Taken], files: list[Path]) -> Search:
    """Hold out one end of the row. No shoot and no picture is in both splits."""
    if not taken:
        return Search(files, ["train"] * len(files))
    buds = np.array([track.ends[1] for track in taken])
    buds = buds - np.median(buds, 0)
    along = buds @ np.linalg.eigh(buds.T @ buds)[1][:, -1]
    shows = np.zeros((len(files), len(taken)), bool)
    for row, track in enumerate(taken):
        shows[[side.picture for side in track.find.sides], row] = True
    places = shows @ along / shows.sum(1).clip(1)
    splits = np.where(places > np.quantile(places, 1 - HELD_OUT_SHARE), "val", "train").tolist()
    finds = []
    for find in (track.find for track in taken):
        ((own, _),) = Counter(splits[side.picture] for side in find.sides).most_common(1)
        finds.append(replace(find, sides=tuple(s for s in find.sides if splits[s.picture] == own)))
    return Search(files, splits, finds)
