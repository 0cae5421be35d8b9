import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

pytest.importorskip("embreex")

from support.commands import refusal, run
from tea_perception import InputError, Settings, open_source
from tea_perception.core.arrays import length, unit
from tea_perception.simulation.gazebo import find_gazebo, require_gazebo
from tea_perception.simulation.plant.plant import grow
from tea_perception.simulation.rendering.sight import Sight
from tea_perception.simulation.truth import Truth

needs_gazebo = pytest.mark.skipif(not find_gazebo(), reason="Gazebo is not installed")


def processes_naming(text):
    def command(path):
        try:
            return path.read_text()
        except OSError:
            return ""

    return [path for path in Path("/proc").glob("[0-9]*/cmdline") if text in command(path)]


@needs_gazebo
def test_true_nodes_land_on_the_stems_that_gazebo_rendered(tmp_path, capsys):
    run("simulate", tmp_path, "--seed", 3, "--motion", "sweep", "--frames", 2, "--ideal-depth")
    *_, frame = open_source(tmp_path, Settings(target_frame="world"))
    truth, plant, camera, pose = Truth.read(tmp_path), grow(3), frame.camera, frame.target.pose
    shoot, node = np.nonzero(np.isfinite(truth.keypoints[:, 1:, 0]))
    points = np.concatenate([truth.keypoints[shoot, node + 1], truth.cut])
    axis = np.concatenate([unit(truth.keypoints[shoot, node] - points[: len(shoot)]), truth.axis])
    radius = np.concatenate([plant.shoots.stem_radius[shoot], plant.shoots.stem_radius])
    rays, true = points - pose.translation, pose.inverse().apply(points)
    pixels, pixel_m = camera.project(true).round(), true[:, 2] / camera.fx
    # At many nodes a leaf's stalk lies in front of the stem.
    bare = (1 - Sight(plant).cast(pose.translation, rays).reach) * length(rays) < 2 * radius
    seen = bare & camera.contains(pixels) & (radius > pixel_m)

    rendered = camera.deproject(pixels[seen], frame.depth_at(pixels[seen]))
    # Each point is on the stem's axis, so a point on the stem's skin is one radius from that axis.
    from_axis = length(np.cross(rendered - true[seen], axis[seen] @ pose.rotation))
    off_px = np.abs(from_axis - radius[seen]) / pixel_m[seen]
    assert len(off_px) > 100
    assert np.median(off_px) < 0.5 and np.mean(off_px < 1) > 0.95
    assert "already exists" in refusal(capsys, "simulate", tmp_path)


@needs_gazebo
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_gazebo_outlives_the_command(tmp_path, monkeypatch, ending):
    def wait_until(running):
        deadline = time.monotonic() + 90
        while (len(processes_naming(f"{tmp_path}/tea_row_")) > 1) != running:
            assert time.monotonic() < deadline
            time.sleep(0.1)

    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen(
        [sys.executable, "-m", "tea_perception", "simulate", tmp_path / "out"],
        # A shell's background job passes on that it ignores Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        wait_until(running=True)
        command.send_signal(ending)
    wait_until(running=False)
    assert not (tmp_path / "out" / "bag").exists()


@pytest.mark.parametrize(
    "gz",
    [None, "echo \"I cannot find any available 'gz' command\"; exit 255", "echo 7.9.0"],
    ids=["Fortress, which has no gz", "the gz of ros_gz_bridge alone", "Garden"],
)
def test_a_gazebo_that_cannot_serve_says_what_to_install(tmp_path, monkeypatch, gz):
    if gz:
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin" / "gz").write_text(f"#!/bin/sh\n{gz}\n")
        (tmp_path / "bin" / "gz").chmod(0o755)
    monkeypatch.setenv("TEA_GAZEBO", str(tmp_path))
    with pytest.raises(InputError, match=r"Harmonic or later.*ros-humble-ros-gzharmonic"):
        require_gazebo()


def test_an_exported_world_is_plain_sdf_with_its_meshes(tmp_path):
    run("simulate", tmp_path, "--world-only")
    world = ElementTree.parse(next(tmp_path.glob("*.sdf")))
    meshes = [uri.text for uri in world.iterfind(".//mesh/uri")]
    assert meshes and all((tmp_path / mesh).is_file() and mesh[0] != "/" for mesh in meshes)
    assert world.find(".//sensor[@type='rgbd_camera']") is not None
