"""The link to correct is the robot's, and never one that a camera's driver publishes."""

from dataclasses import replace
from itertools import pairwise

import pytest

from support.scenes import START_NS, view
from tea_perception import InputError, Pose
from tea_perception.setup_check.mount import Mount
from tea_perception.streams.encoding import transforms
from tea_perception.streams.transforms import TransformTree


def mount_of(chain, link=""):
    """The first link of the chain moves, and the others are static."""
    tree, frames = TransformTree(), ["world", *chain.split()]
    for parent, child in pairwise(frames):
        (stamped,) = transforms(START_NS, parent, child, Pose.identity()).transforms
        tree.add_transform(stamped, static=parent != "world")
    mount = Mount.of(tree, replace(view(), frame_id=frames[-1]), link)
    return mount.parent, mount.child, mount.is_new


@pytest.mark.parametrize(
    ("chain", "parent", "child", "is_new"),
    [
        ("wrist tool0 cam_color_frame cam_color_optical_frame", "tool0", "cam_color_frame", False),
        ("tool0 cam_link cam_color_frame cam_color_optical_frame", "tool0", "cam_link", False),
        ("tool0 cam_screw cam_link cam_color_optical_frame", "tool0", "cam_screw", False),
        ("tool0 oak oak_rgb_camera_frame oak_rgb_camera_optical_frame", "tool0", "oak", False),
        ("tool0 eye_optical", "tool0", "eye_optical", False),
        ("cam_link cam_color_optical_frame", "cam_link", "cam_color_optical_frame", False),
        ("cam_link cam_color_frame cam_color_optical_frame", "cam_link_mount", "cam_link", True),
        (
            "cam_color_frame cam_color_optical_frame",
            "cam_color_frame_mount",
            "cam_color_frame",
            True,
        ),
        ("eye_optical", "eye_optical_mount", "eye_optical", True),
    ],
)
def test_the_link_above_the_cameras_own_frames_is_chosen(chain, parent, child, is_new):
    assert mount_of(chain) == (parent, child, is_new)


def test_another_link_can_be_named_if_the_camera_is_fixed_to_it():
    assert mount_of("wrist bracket eye_optical", "bracket") == ("wrist", "bracket", False)
    with pytest.raises(InputError, match="'bracket', 'wrist'"):
        mount_of("wrist bracket eye_optical", "world")
