import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

torch = pytest.importorskip("torch")

from tea_perception.labels.labelled import FalseFind, Label, LabelledImage
from tea_perception.training.recipe import Recipe
from tea_perception.training.samples import photographs
from tea_perception.training.samples.bank import Bank
from tea_perception.training.samples.feeds import DataSetFeed
from tea_perception.training.samples.lesion_crops import Cropper
from tea_perception.training.samples.proposals import NO_PROPOSALS
from tea_perception.training.samples.resampling import sample_together
from tea_perception.training.samples.shoot_crops import ShootCrops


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


def bank_of(images, most_px=10**7):
    return Bank([DataSetFeed(images, NO_PROPOSALS, most_px)], [1.0], torch.device("cpu"))


def lesion_crop(image, seed):
    cropper = Cropper(photographs.load_photographs([[image]], 640), [1.0], 256, 0.5, 0.5)
    return cropper.crop(np.random.default_rng(seed))


@given(st.integers(0, 9999))
def test_the_boxes_of_a_disease_crop_follow_the_pixels(image, seed):
    rgb, marks = lesion_crop(image, seed)
    whole = marks[marks.share > 0.99]
    for (x1, y1, x2, y2), (x, y) in zip(
        whole.xyxy, whole.keypoints[:, 0, :2].astype(int), strict=True
    ):
        assert x1 < x < x2 and y1 < y < y2
        assert rgb[y, x].mean() > 110


def test_an_image_that_is_not_held_in_memory_gives_the_same_crop(image, monkeypatch):
    held = lesion_crop(image, 1)[0]
    monkeypatch.setattr(photographs, "MAX_HELD_BYTES", 0)
    np.testing.assert_array_equal(lesion_crop(image, 1)[0], held)


def test_boxes_masks_and_keypoints_of_shoots_follow_the_pixels(image):
    crops = ShootCrops(bank_of([image]), Recipe(crop=192, mosaic=0.5, paste=0.5))
    rgb, targets = crops.batch(40, np.random.default_rng(0))
    whole = targets.share > 0.99
    crop, xyxy, xy = targets.image[whole], targets.xyxy[whole], targets.keypoints[whole, 0, :2]
    x, y = xy.long().T
    assert len(crop) > 30 and ((xyxy[:, :2] < xy) & (xy < xyxy[:, 2:])).all()
    assert (targets.mask[crop, y // 2, x // 2] > 0.9).all()
    assert (rgb[crop, y, x].mean(1) > 100).all()
    assert targets.certainty.judged.all()


def test_without_an_outline_the_stem_is_known_and_the_rest_of_the_box_is_not(image):
    label = Label(0, np.array([340.0, 240, 460, 360]))
    label.keypoints[:2] = (400, 260, np.nan, 1), (400, 340, np.nan, 1)
    crops = ShootCrops(bank_of([LabelledImage(image.path, (label,))]), Recipe(crop=512, mosaic=0))
    _, targets = crops.batch(1, np.random.default_rng(2))
    tip, base = targets.keypoints[0, :2, :2].numpy() / 2
    on_stem = (tip + base) / 2
    beside = on_stem + 0.35 * (tip - base)[::-1] * (1, -1)
    assert targets.mask[0, int(on_stem[1]), int(on_stem[0])] == 1
    assert targets.mask[0, int(beside[1]), int(beside[0])].isnan()


def test_where_only_some_finds_are_judged_only_the_false_ones_are_background(image, monkeypatch):
    unlit = "tea_perception.training.samples.shoot_crops.relit"
    monkeypatch.setattr(unlit, lambda rgb, *_: rgb.permute(0, 2, 3, 1))
    on_a_triangle = FalseFind(np.array([[415.0, 250], [440, 248]]))
    partial = LabelledImage(image.path, (), (on_a_triangle,), complete=False)
    rgb, targets = ShootCrops(bank_of([partial]), Recipe()).batch(12, np.random.default_rng(0))
    judged, level = targets.certainty.judged, rgb[:, ::2, ::2, 0]
    assert judged[level == 0].float().mean() < 0.01
    assert 0.02 < judged[level == 255].float().mean() < 0.5


def test_a_gpu_cuts_the_crops_that_a_cpu_does(image, monkeypatch):
    crops = ShootCrops(bank_of([image]), Recipe(crop=96, mosaic=0.5))
    rgb, targets = crops.batch(8, np.random.default_rng(0))
    monkeypatch.setattr("tea_perception.training.samples.bank.sample_in_turn", sample_together)
    other_rgb, other = crops.batch(8, np.random.default_rng(0))
    assert rgb.std() > 20 and (rgb - other_rgb).abs().mean() < 0.5
    assert targets.mask.sum() > 100 * (targets.mask - other.mask).abs().sum()


def test_a_data_set_too_large_for_memory_is_gone_round(tmp_path):
    images = [LabelledImage(tmp_path / f"{level}.png", ()) for level in range(10, 80, 10)]
    for image in images:
        side = 20 + int(image.path.stem) // 10
        Image.new("RGB", (side, side), (int(image.path.stem),) * 3).save(image.path)
    bank, seen = bank_of(images, most_px=2500), set()
    for step in range(0, 1000, 100):
        bank.advance(step)
        count = len(bank.source)
        same, pane = np.tile(np.eye(2, 3), (count, 1, 1)), torch.arange(count)[:, None, None]
        rgb, _ = bank.warp(np.arange(count), same, np.zeros(count), pane, (20, 20))
        levels = 10 * (bank.sizes_xy[:, 0, 0] - 20)
        assert count <= 3 and (levels == rgb.numpy().T).all()
        seen.update(levels.tolist())
    assert len(seen) == len(images)
