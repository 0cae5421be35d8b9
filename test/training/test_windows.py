"""What the close reader is shown, and that its outputs can say what it is taught."""

import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from tea_perception import InputError
from tea_perception.core.reader_config import ReaderConfig, Window
from tea_perception.frames.image_files import write_rgb
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.networks.architectures.close_reader import CloseReader
from tea_perception.networks.layers.reading_head import decode
from tea_perception.networks.losses.reading_loss import reading_loss
from tea_perception.reading.window import WindowCodec
from tea_perception.training.samples.bank import Bank
from tea_perception.training.samples.feeds import DataSetFeed
from tea_perception.training.samples.proposals import Proposals
from tea_perception.training.samples.windows import Windows

POINTS = np.array([[300.0, 200], [310, 240], [312, 255], [300, 280]])
COLOURS = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]])
WINDOW = Window((48, 80), (24, 40), 28)


def bank(folder, proposed_at, labelled=True):
    rgb = np.zeros((480, 640, 3), np.uint8)
    for xy, colour in zip(POINTS.astype(int).tolist(), COLOURS.tolist(), strict=True):
        cv2.circle(rgb, xy, 7, colour, -1)
    write_rgb(folder / "dots.png", rgb)
    keypoints = np.full((5, 4), np.nan)
    keypoints[:4] = np.column_stack([POINTS, [4, 0, -4, 0], np.ones(4)])
    label = Label(2, np.array([290.0, 195, 320, 290]), keypoints=keypoints)
    shifts = np.reshape(proposed_at, (-1, 1, 2))
    count, ends = len(shifts), POINTS[[0, 2]] + shifts
    found = Proposals(np.zeros(count, int), ends, ends.reshape(-1, 4), np.ones(count))
    feed = DataSetFeed([LabelledImage(folder / "dots.png", (label,) * labelled)], found, 10**7)
    return Bank([feed], [1.0], torch.device("cpu"))


@pytest.fixture
def batch(tmp_path, monkeypatch):
    # The dots are told apart by their colours.
    unlit = "tea_perception.training.samples.windows.relit"
    monkeypatch.setattr(unlit, lambda rgb, *_: rgb.permute(0, 2, 3, 1))
    return Windows(bank(tmp_path, [(3, 2), (-200, 100)]), WINDOW).batch(
        300, np.random.default_rng(0)
    )


def test_a_window_on_a_shoot_has_its_points_and_a_false_find_has_none(batch):
    rgb, targets = batch
    x, y, _, visible = targets.keypoints[:, :3].movedim(2, 0)
    window, point = torch.nonzero((visible > 0) & (x > 0) & (x < 48) & (y > 0) & (y < 80)).T
    colours = rgb[window, y[window, point].long(), x[window, point].long()]
    assert len(window) > 500 and (colours.argmax(1) == point).float().mean() > 0.99
    false = targets.chance == 0
    assert 0.2 < false.float().mean() < 0.36
    assert x[false].isnan().all() and not visible[false].any()


def test_a_window_that_ends_under_the_first_leaf_has_one_leaf_and_keeps_the_hidden_node(batch):
    _, targets = batch
    shows, grade = targets.keypoints[..., 3] > 0, targets.grades.argmax(1)
    cropped = shows[:, 2] & ~shows[:, 3]
    assert cropped.sum() > 5 and (grade[cropped] == 1).all()
    assert targets.keypoints[cropped, 3, :2].isfinite().all()
    assert (grade[shows[:, 3]] == 2).all()


def test_training_cuts_the_window_that_inference_does(tmp_path):
    codec, pictures = WindowCodec(Window()), bank(tmp_path, [])
    matrices = codec.place(POINTS[None, [0, 2]], np.zeros(1))
    pane = torch.zeros(1, 1, 1, dtype=torch.long)
    rgb, _ = pictures.warp(np.zeros(1, int), matrices, np.zeros(1), pane, codec.window.size_xy)
    wanted = codec.cut(cv2.imread(str(tmp_path / "dots.png"))[..., ::-1], matrices[0])
    np.testing.assert_allclose(rgb[0].permute(1, 2, 0), wanted, atol=8)


def test_images_that_give_no_window_are_refused(tmp_path):
    with pytest.raises(InputError, match="--windows 0"):
        Windows(bank(tmp_path, [], labelled=False), WINDOW).batch(2, np.random.default_rng(0))


def test_outputs_fitted_to_the_loss_decode_to_the_labels(tmp_path):
    rgb, targets = Windows(bank(tmp_path, [(-200, 100)]), WINDOW).batch(8, np.random.default_rng(0))
    reader = CloseReader(ReaderConfig((8, 8, 8, 8), (1, 1), WINDOW))
    raw = tuple(torch.zeros_like(part, requires_grad=True) for part in reader(rgb))
    optimiser = torch.optim.Adam(raw)
    for rate in np.geomspace(0.4, 0.01, 150):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        sum(reading_loss(WINDOW, raw, targets).values()).backward()
        optimiser.step()
    read, true = decode(WINDOW, *raw), targets.chance > 0
    found, wanted = read.keypoints_xyz[true, :3], targets.keypoints[true, :3, :3]
    torch.testing.assert_close(found, wanted, atol=0.4, rtol=0)
    assert 0 < true.sum() < 8
    assert ((read.score_logit > 0) == true).all()
    assert (read.grade_logits.argmax(1) == targets.grades.argmax(1))[true].all()
