import numpy as np
import pytest

pytest.importorskip("embreex")

from support.commands import run
from tea_perception import InputError
from tea_perception.labels.data_sets import read_split
from tea_perception.simulation.plant.canopy import ROW_LENGTH_M, ROW_WIDTH_M
from tea_perception.simulation.plant.plant import grow
from tea_perception.simulation.plant.variety import FIRST_TRAINING_SEED
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.sensor import SENSORS, degrade


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_default_scene_is_dense_mixed_and_partly_hidden(seed):
    scene = Scene(Scenario(seed))
    shoots, camera, pose = scene.plant.shoots, scene.sensor.camera, scene.poses[10]
    in_view = camera.contains(camera.project(pose.inverse().apply(shoots.cut)))
    visible = Sight(scene.plant).visible_share(camera, pose)[in_view]
    assert len(shoots.grade) / (ROW_LENGTH_M * ROW_WIDTH_M) >= 200
    assert np.bincount(shoots.grade).min() >= 0.1 * len(shoots.grade)
    assert (visible > 0.5).sum() >= 30
    assert np.mean(visible < 0.7) >= 0.25
    lowest = shoots.keypoints[np.arange(len(shoots.grade)), shoots.grade + 1]
    np.testing.assert_allclose(lowest - shoots.cut, 0.003 * shoots.axis, atol=1e-9)


def test_a_seed_decides_the_plant():
    np.testing.assert_array_equal(grow(5).mesh.vertices, grow(5).mesh.vertices)


@pytest.mark.parametrize("distance", [0.2, 0.4])
def test_the_sensor_has_the_stated_noise_bias_and_holes(distance):
    depth = degrade(np.full((720, 1280), distance), SENSORS["d405"], 0.01, np.random.default_rng(0))
    assert depth[depth > 0].mean() == pytest.approx(1.01 * distance, rel=1e-3)
    assert depth[depth > 0].std() == pytest.approx(distance**2 * 0.08 / (653 * 0.018), rel=0.05)
    assert 0.05 < np.mean(depth == 0) < 0.2


def test_the_sensor_loses_most_of_a_thin_stem():
    true = np.full((720, 1280), 0.35)
    true[:, 640:644] = 0.3
    depth = degrade(true, SENSORS["d405"], 0, np.random.default_rng(0))
    assert np.mean(np.abs(depth[:, 640:644] - 0.3) < 0.005) < 0.3


def test_training_images_have_whole_labels_and_seeds_that_no_recording_can(tmp_path):
    run("simulate", tmp_path, "--images", 2)
    images = read_split(tmp_path, "train")
    with pytest.raises(InputError, match="seed"):
        Scenario(int(images[0].path.stem.partition("_")[0]))
    assert images[0].path.stem.startswith(str(FIRST_TRAINING_SEED))
    clear = [label for image in images for label in image.labels if label.share > 0.95]
    assert len(clear) > 10
    for label in clear:
        points = label.keypoints[: label.category + 2, :2]
        assert np.all((points > label.xyxy[:2] - 6) & (points < label.xyxy[2:] + 6))
