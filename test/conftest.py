import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support import leaves
from support.recordings import PLAIN_ROW
from tea_perception import open_source
from tea_perception.detection.detector import Detector
from tea_perception.ros.harness.isolation import isolate

isolate()
# Without this, rclpy sends a wrongly typed number as garbage and says nothing.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _one_thread_for_torch():
    """Opening a model sets torch's threads for the whole process. On a busy machine two threads
    wait for each other, and a later test's training takes ten times as long."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)


@pytest.fixture(scope="session")
def real_data():
    """The public data sets of docs/model-card.md."""
    folder = Path(os.environ.get("TEA_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real data sets are absent; set TEA_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def detector():
    return Detector()


@pytest.fixture(scope="session")
def row_frame():
    """One frame of the bundled simulated row, in the camera's own frame."""
    return next(open_source(PLAIN_ROW))


@pytest.fixture(scope="session")
def leaf_folders(tmp_path_factory):
    return leaves.write_class_folders(tmp_path_factory.mktemp("leaf_folders"))


@pytest.fixture(scope="session")
def leaf_boxes(tmp_path_factory):
    return leaves.write_boxes(tmp_path_factory.mktemp("leaf_boxes"))


@pytest.fixture(scope="session")
def leaf_classifier(leaf_folders, tmp_path_factory):
    pytest.importorskip("torch")
    return leaves.trained("cbam-tealeafnet", leaf_folders, tmp_path_factory.mktemp("run"), 300)


@pytest.fixture(scope="session")
def spot_detector(leaf_boxes, tmp_path_factory):
    pytest.importorskip("torch")
    return leaves.trained("bkw-yolov8s", leaf_boxes, tmp_path_factory.mktemp("run"), 150)
