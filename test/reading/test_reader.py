"""The windows' geometry, by a stand-in reader that finds coloured dots."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tea_perception.core.reader_config import Window
from tea_perception.detection.rereading import read_closely
from tea_perception.detection.shoots import Keypoints, Shoots
from tea_perception.reading.reader import Reader
from tea_perception.reading.window import WindowCodec

WINDOW = Window()
NODE_XY, BUD_PX = WINDOW.node_xy, WINDOW.span_px


def centroid(channel):
    moments = cv2.moments(channel.astype(np.float32) * (channel > 10))
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5


def dotted(tip, node):
    """A red tip and a green node on black, with the origin at the image's corner."""
    rgb, radius = np.zeros((1400, 1400, 3), np.uint8), 0.08 * np.linalg.norm(tip - node)
    for xy, colour in (tip, (255, 0, 0)), (node, (0, 255, 0)):
        centre = np.round(16 * (xy - 0.5)).astype(int).tolist()
        cv2.circle(rgb, centre, round(16 * radius), colour, -1, cv2.LINE_AA, 4)
    return rgb


def proposed(tip, node, score=0.5, spread_px=1e5):
    xy = np.array([[tip, node, node, node, node]])
    points = Keypoints(xy, np.zeros((1, 5)), np.ones((1, 5)), np.full((1, 5), spread_px))
    xyxy = np.concatenate([xy.min(1), xy.max(1)], 1)
    return Shoots(xyxy, np.array([score]), np.array([[0.2, 0.5, 0.2, 0.1]]), points)


class DotReader:
    def run(self, inputs):
        (window,) = inputs["rgb"]
        tip, node = centroid(window[..., 0]), centroid(window[..., 1])
        return {
            "score": np.array([0.9]),
            "grade_probabilities": np.array([[0.02, 0.06, 0.9, 0.02]]),
            "keypoints_xyz": np.array([[[*xy, BUD_PX] for xy in (tip, node, node, node, node)]]),
            "visible": np.ones((1, 5)),
            "spread_px": np.full((1, 5), BUD_PX),
        }


BUDS = st.floats(25, 250), st.floats(-np.pi, np.pi)


@given(*BUDS)
def test_a_window_shows_any_shoot_upright_and_at_one_size(bud_px, angle):
    node = np.array([700.3, 690.8])
    tip = node + bud_px * np.array([np.cos(angle), np.sin(angle)])
    codec = WindowCodec(WINDOW)
    window = codec.cut(dotted(tip, node), codec.place(np.array([[tip, node]]), np.zeros(1))[0])
    assert centroid(window[..., 1]) == pytest.approx(NODE_XY, abs=0.3)
    assert centroid(window[..., 0]) == pytest.approx(np.subtract(NODE_XY, (0, BUD_PX)), abs=0.3)


@given(*BUDS, st.integers(0, 999))
def test_a_reading_mends_a_proposal_that_is_off(bud_px, angle, seed):
    node = np.array([700.3, 690.8])
    tip = node + bud_px * np.array([np.cos(angle), np.sin(angle)])
    rough = (tip, node) + np.random.default_rng(seed).uniform(-0.12, 0.12, (2, 2)) * bud_px
    read = read_closely(Reader(DotReader(), WINDOW), dotted(tip, node), proposed(*rough))
    np.testing.assert_allclose(read.bud_ends[0], [tip, node], atol=0.02 * bud_px)
    # The first window is sized by the proposal, and the second by the first reading.
    spans_px = np.array([np.linalg.norm(rough[0] - rough[1]), bud_px])
    sizes = [read.keypoints.spread_px, read.keypoints.behind_px]
    np.testing.assert_allclose(sizes, np.average(spans_px, weights=spans_px**-2), rtol=0.02)
    assert read.grade.tolist() == [1]
    assert 0.5 < read.score[0] < 0.9


def test_points_come_back_from_a_window_as_they_went_in():
    rng, codec = np.random.default_rng(0), WindowCodec(WINDOW)
    xyz = rng.uniform(0, 500, (9, 5, 3))
    matrices = codec.place(xyz[:, :2, :2], np.full(9, 200.0))
    back = codec.decode(codec.encode(xyz, matrices), np.ones((9, 5)), np.ones((9, 5)), matrices)
    np.testing.assert_allclose(np.dstack([back.xy, back.behind_px]), xyz)


def test_each_window_is_read_in_its_own_image(detector, row_frame):
    found = detector.propose(row_frame.rgb, 0.2)
    ends_xy, least_px = found.bud_ends[[0] * 20], np.zeros(20)
    read = detector.reader([row_frame.rgb, np.zeros_like(row_frame.rgb)] * 10, ends_xy, least_px)
    assert read.score[::2].min() > 0.3 > read.score[1::2].max()
    assert read[read.score > 1].keypoints.xy.shape == (0, 5, 2)
    assert detector.reader([], ends_xy[:0], least_px[:0]).keypoints.xy.shape == (0, 5, 2)


def test_a_sure_detector_keeps_its_points_against_a_doubtful_reader():
    tip, node = np.array([700.0, 600.0]), np.array([700.0, 700.0])
    sure = proposed(tip + 8, node + 8, spread_px=0.5)
    read = read_closely(Reader(DotReader(), WINDOW), dotted(tip, node), sure)
    np.testing.assert_allclose(read.bud_ends, sure.bud_ends, atol=0.01)
