import math
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

pytest.importorskip("embreex")

from support.commands import json_lines, refusal, run
from support.oracle import ORACLE, OracleCamera
from tea_perception import Ledger, Settings
from tea_perception.evaluation.harvest_report import Outcome
from tea_perception.evaluation.verdicts import Verdict
from tea_perception.simulation.gazebo import find_gazebo
from tea_perception.simulation.harvest.bush import Bush
from tea_perception.simulation.harvest.embree_camera import EmbreeCamera
from tea_perception.simulation.harvest.gazebo_camera import GazeboCamera
from tea_perception.simulation.harvest.options import Plan, Robot
from tea_perception.simulation.harvest.row import Row
from tea_perception.simulation.harvest.session import harvesting, parked_pipeline
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.viewpoint import looking_at, pinhole

STILL = np.zeros((5, 3))
SMALL = pinhole(320, 240, 200.0)


@pytest.fixture(scope="module")
def scene():
    return Scene(Scenario(200, frames=4, speed=0.2))


@pytest.fixture(scope="module")
def tallest(scene):
    """The row in the truth of the highest shoot with two leaves."""
    shoots = scene.plant.shoots
    return int(np.argmax(shoots.cut[:, 2] * (shoots.grade == 2)))


def between(scene, shoot, upper):
    """Return the middle of the stem under a keypoint, and its direction."""
    top, bottom = scene.plant.shoots.keypoints[shoot, upper : upper + 2]
    return (top + bottom) / 2, (top - bottom) / np.linalg.norm(top - bottom)


def standing(bush):
    return bush.standing(np.ones(len(bush.flush), bool))


def test_the_blade_takes_what_is_above_it_and_nothing_else(scene, tallest):
    bush, mesh = Bush(scene.plant), scene.plant.mesh
    position, axis = between(scene, tallest, 2)
    aside = 0.006 * np.cross(axis, (1, 0, 0))
    bush.cut(landing := bush.landing(position + aside, axis, STILL))
    left = standing(bush)
    tip, _, first, second = scene.plant.shoots.keypoints[tallest, :4]
    gap = cKDTree(left.vertices[left.shoot == tallest]).query([tip, first, position, second])[0]
    assert (gap[:2] > 0.002).all() and (gap[2:] < 0.0015).all()
    # The second leaf stays, and so does every other plant.
    assert np.count_nonzero(left.shoot == tallest) > 14 * 7
    np.testing.assert_array_equal(
        left.vertices[left.shoot != tallest], mesh.vertices[mesh.shoot != tallest]
    )
    above = bush.landing(*between(scene, tallest, 1), STILL)
    assert above is None or above.flush != landing.flush


def test_the_blade_meets_a_stem_where_the_wind_has_put_it(scene, tallest):
    bush, sway = Bush(scene.plant), STILL + np.array([0, 0, 0.08])
    position, axis = between(scene, tallest, 2)
    assert bush.landing(position + sway[0], axis, STILL) is None
    assert bush.landing(position + sway[0], axis, sway) == bush.landing(position, axis, STILL)


def test_a_blade_under_a_shoots_lowest_node_takes_all_of_that_shoot(scene):
    bush, shoots = Bush(scene.plant), scene.plant.shoots
    for cut, axis in zip(shoots.cut - 0.002 * shoots.axis, shoots.axis, strict=True):
        bush.cut(bush.landing(cut, axis, STILL))
    left = np.unique(standing(bush).shoot)[1:]
    assert len(left) <= 0.01 * len(shoots)


def beside(scene, shoot):
    return looking_at(between(scene, shoot, 2)[0], 0.1, 0.2, 0.0)


def depth_after_a_cut(camera, bush, scene, shoot):
    """Check that a cut takes a bud out of the picture, and return what is then seen."""
    pose = beside(scene, shoot)
    bud = pose.inverse().apply(between(scene, shoot, 0)[0])
    x, y = SMALL.project(bud).round().astype(int)
    assert camera.photograph(pose, STILL)[1][y, x] < bud[2]
    bush.cut(bush.landing(*between(scene, shoot, 2), STILL))
    depth = camera.photograph(pose, STILL)[1]
    assert depth[y, x] > bud[2] + 0.01
    return depth


@pytest.mark.parametrize("renderer", ["embree", "gazebo"])
def test_the_picture_after_a_cut_is_that_of_the_mesh_that_is_left(scene, tallest, renderer):
    if renderer == "gazebo" and not find_gazebo():
        pytest.skip("Gazebo is not installed")
    bush, pose = Bush(scene.plant), beside(scene, tallest)
    camera = (
        GazeboCamera(bush, SMALL, pose) if renderer == "gazebo" else EmbreeCamera(bush, SMALL, 0)
    )
    with closing(camera):
        depth = depth_after_a_cut(camera, bush, scene, tallest)
    sight = Sight(replace(scene.plant, mesh=standing(bush)))
    hits = sight.cast(
        pose.translation, SMALL.rays(SMALL.pixel_grid()).reshape(-1, 3) @ pose.rotation.T
    )
    same, stub = (
        np.abs(depth.ravel() - hits.reach) < 0.002,
        sight.shoot_of_face[hits.face] == tallest,
    )
    assert stub.sum() > 100 and same[stub].mean() > 0.85
    assert same[hits.reach < 0.3].mean() > 0.9


def test_a_harvest_ends_by_itself_and_its_looks_add_picks_and_bring_misses_back(scene):
    # One harvest has about a dozen cuts, which is too few for a share.
    verdicts = np.concatenate([checked_harvest(scene, seed) for seed in range(4)])
    assert np.mean(verdicts == Verdict.GOOD) > 0.8


def checked_harvest(scene, seed):
    camera = scene.sensor.camera
    row = Row(scene, Robot(missed_cuts=0.3), lambda bush: OracleCamera(bush, camera, seed))
    plan = Plan(max_views=40, setup_views=0)
    settings = Settings(reach_min=(-0.07, -0.1, 0), reach_max=(0.07, 0.12, 2))
    pipeline = parked_pipeline(settings, scene.scenario, plan, ORACLE)
    listed = []
    for frame, result in harvesting(row, pipeline, plan):
        listed.append({pick.id for pick in result.picks})
        gaps = np.linalg.norm(standing(row.bush).vertices - frame.target.pose.translation, axis=1)
        assert gaps.min() > 0.01
    outcome = Outcome.of(row)
    tally, verdicts = outcome.tally, outcome.harvest.matches.verdict
    assert 0 < row.views < plan.max_views
    assert set.union(*listed) > listed[0]
    assert pipeline.counts.missed.total() >= tally.made_to_miss >= tally.offered_again
    assert tally.offered_again > tally.made_to_miss / 2
    assert tally.stubs_cut == tally.cut_twice == tally.taken_for_misses == 0
    counts = pipeline.counts
    assert (counts.harvested + counts.unchecked).total() == pytest.approx(tally.real_cuts, abs=1)
    return verdicts


def test_two_arms_cut_at_once_but_never_near_each_other_or_twice(scene):
    row = Row(scene, Robot(), lambda bush: OracleCamera(bush, scene.sensor.camera))
    plan, settings = Plan(max_views=0, setup_views=0), Settings(arms=("left", "right"))
    list(harvesting(row, parked_pipeline(settings, scene.scenario, plan, ORACLE), plan))
    pairs = [(a.pick, b.pick) for a, b in pairwise(row.strokes) if a.stamp_ns == b.stamp_ns]
    assert pairs and Outcome.of(row).tally.cut_twice == 0
    for one, other in pairs:
        assert one["arm"] != other["arm"] and math.dist(one["position"], other["position"]) >= 0.1


@pytest.mark.parametrize(
    "robot", [Robot(mount_turn=3), Robot(mount_shift=0.015)], ids=["3°", "15 mm"]
)
def test_a_wrong_mount_is_measured_before_the_first_cut_and_nothing_is_cut(robot):
    scene = Scene(Scenario(200, frames=1))
    scene.sensor = replace(scene.sensor, camera=pinhole(640, 360, 326.5))
    row = Row(scene, robot, lambda bush: OracleCamera(bush, scene.sensor.camera))
    pipeline = parked_pipeline(Settings(), scene.scenario, Plan(), ORACLE)
    ((_, result),) = harvesting(row, pipeline, Plan())
    assert row.views <= 8 and not row.strokes and "hand-eye" in str(result.checks.fault)
    errors, truth = result.checks.setup.errors, row.mount_error
    np.testing.assert_allclose(errors[:3], truth.translation, atol=0.0015)
    np.testing.assert_allclose(
        errors[3:6], Rotation.from_matrix(truth.rotation).as_rotvec(), atol=0.005
    )


def test_the_command_writes_cuts_that_score_reads_back(tmp_path, capsys):
    (tmp_path / "bold.yaml").write_text("min_good_cut: 0.1\nconfirm_frames: 1\nthreads: 1")
    flags = "--seed", 200, "--frames", 1, "--max-views", 1, "--arm-error", 0.001, "--wind", 0.002
    flags += "--setup-views", 0, "--ledger", tmp_path / "cuts.sqlite"
    out, more = tmp_path / "out", ("--params", tmp_path / "bold.yaml", "--draw", tmp_path / "views")
    run("harvest", out, *flags, *more, "--json", tmp_path / "views.jsonl")
    said = capsys.readouterr().out
    cuts = [pick for line in json_lines(out / "cuts.jsonl") for pick in line["picks"]]
    listed = [pick for line in json_lines(tmp_path / "views.jsonl") for pick in line["picks"]]
    assert len({pick["id"] for pick in cuts}) == len(cuts) == len(listed) > 0
    assert {cut.id for cut in Ledger(tmp_path / "cuts.sqlite").read()} == {p["id"] for p in cuts}
    errors = np.subtract(*([pick["position"] for pick in each] for each in (cuts, listed)))
    assert 0.0003 < errors.std() < 0.002

    run("score", out, "--json", tmp_path / "score.json")
    (score,) = json_lines(tmp_path / "score.json")
    assert f"{score['good_cuts']:.1%} of {len(cuts)}" in said
    assert f"{score['yield_share']:.1%} of {score['shoots']}" in said
    assert Image.open(out / "harvest.jpg").width == 2560
    assert len(list((tmp_path / "views").iterdir())) == 2
    assert "already exists" in refusal(capsys, "harvest", out)
    assert "only into a new ledger" in refusal(capsys, "harvest", tmp_path / "new", *flags)
    assert "from 0 to 1" in refusal(capsys, "harvest", tmp_path / "new", "--missed-cuts", 20)
