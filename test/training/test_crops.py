import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.training import photographs
from tea_perception.training.augment import Cropper


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """White triangles on black, each with a keypoint at its middle."""
    rgb, labels = np.zeros((600, 800, 3), np.uint8), []
    for corner in np.mgrid[60:700:170, 60:500:170].reshape(2, -1).T:
        outline = corner + np.array([[0, 0], [70, 10], [20, 50]])
        cv2.fillPoly(rgb, [outline.astype(np.int32)], (255, 255, 255))
        labels.append(Label.from_outline(1, outline + 0.5))
        labels[-1].keypoints[0] = *outline.mean(0), 0, 1
    Image.fromarray(rgb).save(path := tmp_path_factory.mktemp("crops") / "a.png")
    return LabelledImage(path, tuple(labels))


def crop(image, seed):
    cropper = Cropper(photographs.load_photographs([[image]], 640, True), [1.0], 256, 0.5, 0.5)
    return cropper.crop(np.random.default_rng(seed))


@given(st.integers(0, 9999))
def test_boxes_masks_and_keypoints_follow_the_pixels(image, seed):
    rgb, mask, marks = crop(image, seed)
    whole = marks[marks.share > 0.99]
    for (x1, y1, x2, y2), (x, y) in zip(
        whole.xyxy, whole.keypoints[:, 0, :2].astype(int), strict=True
    ):
        assert x1 < x < x2 and y1 < y < y2
        assert mask[y // 2, x // 2] > 0.9
        assert rgb[y, x].mean() > 110


def test_an_image_that_is_not_held_in_memory_gives_the_same_crop(image, monkeypatch):
    held = crop(image, 1)[0]
    monkeypatch.setattr(photographs, "MAX_HELD_BYTES", 0)
    np.testing.assert_array_equal(crop(image, 1)[0], held)


def test_without_an_outline_the_stem_is_known_and_the_rest_of_the_box_is_not(image):
    label = Label(0, np.array([340.0, 240, 460, 360]))
    label.keypoints[:2] = (400, 260, np.nan, 1), (400, 340, np.nan, 1)
    sets = photographs.load_photographs([[LabelledImage(image.path, (label,))]], 640, True)
    _, mask, marks = Cropper(sets, [1.0], 512, 0, 0, aimed=1).crop(np.random.default_rng(2))
    tip, base = marks.keypoints[0, :2, :2] / 2
    on_stem = (tip + base) / 2
    beside = on_stem + 0.35 * (tip - base)[::-1] * (1, -1)
    assert mask[int(on_stem[1]), int(on_stem[0])] == 1
    assert np.isnan(mask[int(beside[1]), int(beside[0])])
