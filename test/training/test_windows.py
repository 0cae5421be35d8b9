"""What the close reader is shown, and that its outputs can say what it is taught."""

import cv2
import numpy as np
import pytest

torch = pytest.importorskip("torch")

from tea_perception import InputError
from tea_perception.frames.image_files import write_rgb
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.networks.architectures.close_reader import CloseReader
from tea_perception.networks.layers.reading_head import decode
from tea_perception.networks.losses.reading_loss import reading_loss
from tea_perception.training.lessons import CropLesson
from tea_perception.training.photographs import load_photographs
from tea_perception.training.proposals import Proposals
from tea_perception.training.recipe import Recipe
from tea_perception.training.windows import WindowCropper

POINTS = np.array([[300.0, 200], [310, 240], [312, 255]])
COLOURS = np.eye(3) * 255


def cropper(folder, proposed_at, labelled=True):
    rgb = np.zeros((480, 640, 3), np.uint8)
    for xy, colour in zip(POINTS.astype(int).tolist(), COLOURS.tolist(), strict=True):
        cv2.circle(rgb, xy, 6, colour, -1)
    write_rgb(folder / "dots.png", rgb)
    keypoints = np.full((5, 4), np.nan)
    keypoints[:3] = np.column_stack([POINTS, [4, 0, -4], np.ones(3)])
    label = Label(1, np.array([290.0, 195, 320, 265]), keypoints=keypoints)
    sets = load_photographs([[LabelledImage(folder / "dots.png", (label,) * labelled)]], 640, True)
    shifts = np.reshape(proposed_at, (-1, 1, 2))
    count, ends = len(shifts), POINTS[[0, 2]] + shifts
    found = Proposals(np.zeros(count, int), ends, ends.reshape(-1, 4), np.ones(count))
    return WindowCropper(sets, [1.0], [found])


def test_a_window_on_a_shoot_has_its_points_and_a_false_find_has_none(tmp_path, monkeypatch):
    # The dots are told apart by their colours.
    monkeypatch.setattr("tea_perception.training.photometry._PURPLE_SHARE", 0)
    windows, rng, kinds = cropper(tmp_path, [(3, 2), (-200, 100)]), np.random.default_rng(0), []
    for _ in range(100):
        rgb, _, marks = windows.crop(rng)
        kinds.append(len(marks))
        for channel, (x, y, _, visible) in enumerate(marks.keypoints.reshape(-1, 4)[:3]):
            assert not visible or rgb[int(y), int(x)].argmax() == channel
    # Half the windows are on finds, of which half are false, and some seek those.
    assert 0.27 < kinds.count(0) / len(kinds) < 0.45


def test_images_that_give_no_window_are_refused(tmp_path):
    with pytest.raises(InputError, match="--windows 0"):
        cropper(tmp_path, [], labelled=False)


def test_outputs_fitted_to_the_loss_decode_to_the_labels(tmp_path):
    lesson = CropLesson(cropper(tmp_path, [(-200, 100)]), Recipe())
    inputs, targets = lesson.batch([np.random.default_rng(n) for n in range(8)], "cpu")
    raw = tuple(torch.zeros_like(part, requires_grad=True) for part in CloseReader(0.25)(*inputs))
    optimiser = torch.optim.Adam(raw)
    for rate in np.geomspace(0.4, 0.01, 150):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        sum(reading_loss(raw, targets).values()).backward()
        optimiser.step()
    read = decode(*raw)
    found = read.keypoints_xyz[targets.image, :3]
    torch.testing.assert_close(found, targets.keypoints[:, :3, :3], atol=0.4, rtol=0)
    assert 0 < len(targets.image) < 8
    assert torch.nonzero(read.score_logit > 0)[:, 0].tolist() == targets.image.tolist()
    assert (read.grade_logits[targets.image].argmax(1) == 1).all()
