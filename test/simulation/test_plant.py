import cv2
import numpy as np
import pytest
from scipy.spatial import cKDTree

pytest.importorskip("embreex")

from support.commands import refusal, run
from tea_perception import InputError
from tea_perception.frames.image_files import upright_size, write_rgb
from tea_perception.labels.data_sets import read_split
from tea_perception.labels.labelled import Label, LabelledImage
from tea_perception.labels.marks import Marks
from tea_perception.labels.pictures import Picture, pictures_in
from tea_perception.labels.sites import NO_LABEL
from tea_perception.simulation.plant.canopy import ROW_LENGTH_M, ROW_WIDTH_M
from tea_perception.simulation.plant.plant import grow, grow_stretch
from tea_perception.simulation.plant.texture import TILE_XY
from tea_perception.simulation.plant.variety import FIRST_TRAINING_SEED, Variety
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.sensor import SENSORS, degrade
from tea_perception.simulation.training.cuttings import Cuttings
from tea_perception.simulation.training.gardens import harvested
from tea_perception.simulation.training.labelling import legible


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


@pytest.mark.parametrize("views", [(10,), (2, "--sensor", "d405")], ids=["any", "sensor"])
def test_training_images_have_whole_labels_and_seeds_that_no_recording_can(tmp_path, views):
    run("simulate", tmp_path, "--images", *views)
    images = read_split(tmp_path, "train")
    with pytest.raises(InputError, match="seed"):
        Scenario(int(images[0].path.stem.partition("_")[0]))
    assert images[0].path.stem.startswith(str(FIRST_TRAINING_SEED))
    clear = [label for image in images for label in image.labels if label.share > 0.95]
    assert len(clear) > 10
    for label in clear:
        # A box ends at the picture's edge, and a thin tip may reach past it.
        points = label.keypoints[label.keypoints[:, 3] > 0, :2].clip(
            0, upright_size(images[0].path)
        )
        assert np.all((points > label.xyxy[:2] - 6) & (points < label.xyxy[2:] + 6))


def test_a_stream_has_hidden_shoots_and_decoys_and_grades_that_count_what_shows(tmp_path):
    run("simulate", tmp_path, "--images", 2, "--stream", "--sensor", "d405")
    pictures = [Picture.read(path) for path in pictures_in(tmp_path)]
    marks = Marks.join([picture.marks for picture in pictures])
    leaves, shows = np.isfinite(marks.keypoints[:, 2:, 0]).sum(1), marks.keypoints[..., 3] > 0
    assert (marks.category <= leaves).all() and (marks.category < leaves).any()
    assert (marks.category >= (shows[:, 2:] * (1, 2, 3)).max(1)).all()
    assert (marks.chance == 0).any() and shows[marks.chance == 0, 1:3].mean() < 0.1
    for picture in pictures:
        x, y = picture.marks.keypoints[picture.marks.chance == 1, :2, :2].mean(1).astype(int).T
        assert np.mean(picture.flags[y.clip(0, 719), x.clip(0, 1279)] > 0) > 0.7
        assert 0.2 < np.mean(picture.sites.label == NO_LABEL) < 0.9


def test_a_harvested_shoot_leaves_the_truth_and_a_stub_stays():
    plant = grow_stretch(Variety.draw(rng := np.random.default_rng(0)), 0.2, rng)
    left, taken = harvested(plant, 0.5, rng)
    assert len(taken) > 5 and len(left.shoots) + len(taken) == len(plant.shoots)
    assert set(left.mesh.shoot) == {-1, *range(len(left.shoots))}
    standing = cKDTree(left.mesh.vertices)
    assert standing.query(left.shoots.keypoints[:, 0])[0].max() < 0.001
    assert np.median(standing.query(taken[:, 0])[0]) > 0.002
    assert standing.query(plant.shoots.cut - 0.003 * plant.shoots.axis)[0].max() < 0.005


def test_a_named_cultivar_changes_the_colour_of_a_row_and_not_its_shape():
    green, purple = (Scene(Scenario(4, name, frames=1)).plant for name in ("green", "purple"))
    np.testing.assert_array_equal(green.mesh.vertices, purple.mesh.vertices)
    (red, leafy, _), (dark_red, dark_leafy, _) = (
        plant.surfaces.rgb[:, : TILE_XY[0]].mean((0, 1)) for plant in (green, purple)
    )
    assert leafy > red and dark_red > 1.3 * dark_leafy
    with pytest.raises(InputError, match="yellow"):
        Scenario(cultivar="blue")


@pytest.mark.parametrize("seed", range(4))
def test_what_comes_off_with_a_shoot_runs_from_its_cut_to_its_tip(seed):
    plant = grow_stretch(Variety.draw(rng := np.random.default_rng(seed)), 0.15, rng)
    shoots = plant.shoots
    assert set(plant.mesh.shoot) == {-1, *range(len(shoots))}
    for row, (points, cut) in enumerate(zip(shoots.keypoints, shoots.cut, strict=True)):
        own = cKDTree(plant.mesh.vertices[plant.mesh.shoot == row])
        assert np.isfinite(points[:, 0]).sum() == shoots.grade[row] + 2
        assert own.query([*points[: shoots.grade[row] + 2], cut])[0].max() < 0.002


def test_a_bud_is_legible_only_if_it_is_large_or_stands_out():
    rgb, x = np.full((100, 200, 3), 100, np.uint8), np.array([20, 60, 100, 140])
    bud_px, levels = np.array([40, 40, 10, 10]), [130, 105, 120, 200]
    for column, long, level in zip(x, bud_px, levels, strict=True):
        rgb[50 - long : 50, column - 1 : column + 2] = level
    tip, base = np.column_stack([x + 0.5, 50 - bud_px]), np.column_stack([x + 0.5, [50] * 4])
    assert legible(rgb, tip, base, bud_px).tolist() == [True, False, False, True]


@pytest.mark.parametrize("degrees", [0, 37, 115])
def test_a_cut_out_leaf_keeps_its_midrib_and_loses_its_colour_and_surroundings(tmp_path, degrees):
    rgb = np.full((900, 900, 3), (255, 0, 255), np.uint8)
    outline = cv2.ellipse2Poly((450, 450), (100, 40), degrees, 0, 360, 10)
    cv2.fillPoly(rgb, [outline], (60, 120, 40))
    cv2.line(rgb, outline[0].tolist(), outline[len(outline) // 2].tolist(), (90, 180, 60), 5)
    write_rgb(tmp_path / "leaf.png", rgb)
    label = Label.from_outline(2, outline + 0.5)

    cuttings = Cuttings.of([LabelledImage(tmp_path / "leaf.png", (label,))])
    (tile,), (backdrop,) = cuttings.leaves, cuttings.backdrops
    middle = tile[40:90].astype(float).mean(0)
    assert abs(middle[:, 1].argmax() - len(middle) / 2) < 4
    np.testing.assert_allclose(middle[:, 0], middle[:, 1], atol=0.08)
    assert backdrop[..., 1].max() < 30


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--surfaces", "."], "needs --images"),
        (["--images", 1, "--corrections", "a.json"], "--surfaces"),
        (["--images", 1, "--wind", 0.01], "only --seed, --cultivar"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(tmp_path, capsys, arguments, words):
    assert words in refusal(capsys, "simulate", tmp_path, *arguments)
