"""`simulate`: a camera's motion in Gazebo as a bag, with its truth."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from tea_perception.core.errors import InputError
from tea_perception.simulation import truth
from tea_perception.simulation.rig import Rig
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.sources.bag_writer import write_bag


def record(folder: Path, scenario: Scenario, cameras: int = 1) -> None:
    """Write `folder/bag` and `folder/truth.json`, or on failure neither."""
    truth.prepare_folder(folder)
    scene = Scene(scenario)
    rig = None if cameras == 1 else Rig(scene, cameras)
    with TemporaryDirectory(prefix=".", dir=folder) as scratch, scene.in_gazebo() as photograph:
        views = enumerate(map(photograph, scene.poses, scene.sway))
        frames = rig.frames(photograph) if rig else (scene.measure(n, *view) for n, view in views)
        write_bag(
            Path(scratch, "bag"),
            tqdm(frames, total=cameras * scenario.frames, unit="frame", disable=None),
            compressed=scenario.compressed,
            float_depth=scenario.ideal_depth,
            odometry=scene.odometry(),
        )
        scene.truth().write(folder / truth.FILE_NAME, scene.about())
        Path(scratch, "bag").rename(folder / "bag")


def export_world(folder: Path, scenario: Scenario) -> Path:
    """Write the SDF world, its meshes and its truth, and return the world's file."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new folder")
    scene = Scene(scenario)
    scene.truth().write(folder / truth.FILE_NAME, scenario.to_json())
    return scene.write_world(folder)
