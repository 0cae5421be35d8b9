"""The manual against the code, and against running nodes."""

import re

import pytest

from support.manual import DOCS, documented, parameter_rows, running, table
from tea_perception import Settings
from tea_perception.ros.gazebo_node import GazeboSettings
from tea_perception.ros.health_node import HealthSettings
from tea_perception.ros.realsense_node import RealSenseSettings
from tea_perception.ros.replay_node import ReplaySettings
from tea_perception.ros.row_node import RowSettings
from tea_perception.sources.opening import BUNDLED


@pytest.mark.parametrize(
    ("node", "settings"),
    [
        ("picking_node", Settings),
        ("health_node", HealthSettings),
        ("replay_node", ReplaySettings),
        ("realsense_node", RealSenseSettings),
        ("gazebo_node", GazeboSettings),
        ("row_node", RowSettings),
    ],
)
def test_the_parameter_tables_are_the_declarations(node, settings):
    assert table(node, "Parameters") == parameter_rows(settings)


def test_the_topic_tables_are_those_of_the_running_nodes(rig):
    rig.start()
    rig.start("tea_perception.ros.replay_node", source=str(BUNDLED), repeat=0)
    for heading in "Subscribed", "Published":
        wanted = documented("picking_node", heading)
        rig.until(lambda h=heading, w=wanted: running(rig, "picking_node", h) == w)
    wanted = documented("replay_node", "Published")
    del wanted["depth/camera_info"]
    rig.until(lambda: running(rig, "replay_node", "Published").items() >= wanted.items())
    assert running(rig, "replay_node", "Published").keys() <= {*wanted, "depth/camera_info"}
    assert running(rig, "replay_node", "Subscribed") == documented("replay_node", "Subscribed")


def test_the_health_nodes_tables_are_its_topics(rig, leaf_classifier):
    rig.start("tea_perception.ros.health_node", model=str(leaf_classifier))
    for heading in "Subscribed", "Published":
        wanted = documented("health_node", heading)
        rig.until(lambda h=heading, w=wanted: running(rig, "health_node", h) == w)


def test_the_realsense_nodes_table_is_what_it_publishes(rig, real_data):
    pytest.importorskip("pyrealsense2", exc_type=ImportError)
    recording = real_data / "realsense" / "d435_office.bag"
    rig.start("tea_perception.ros.realsense_node", recording=str(recording))
    wanted = documented("realsense_node", "Published")
    rig.until(lambda: running(rig, "realsense_node", "Published") == wanted)
    assert not running(rig, "realsense_node", "Subscribed")


def test_every_link_leads_to_a_file():
    for page in DOCS.parent / "README.md", *DOCS.glob("*.md"):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
