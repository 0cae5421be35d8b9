"""Nodes and message conversion: the only package that imports ROS."""

import sys
from importlib.util import find_spec

# This runs before a node's own imports. While `python -m` looks for its module, argv[0] is "-m".
if sys.argv[0].endswith(("_node", "-m")) and not find_spec("rclpy"):
    sys.exit(
        "tea-perception: a node needs ROS 2, and rclpy was not found. Run `source "
        "/opt/ros/DISTRO/setup.bash` first, or use `tea-perception pick`, which needs no ROS."
    )
