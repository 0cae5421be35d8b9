"""What a robot has after rosdep and tools/robot_venv.sh, against what the code needs."""

import ast
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
ROSDEP = {key.text for key in ElementTree.parse(ROOT / "package.xml").iter("exec_depend")}
FROM_APT = {
    "numpy": "python3-numpy",
    "opencv-python-headless": "python3-opencv",
    "pyyaml": "python3-yaml",
    "scipy": "python3-scipy",
}
LAUNCH_CODE = [*ROOT.glob("launch/*.py"), *ROOT.glob("tea_perception_launch/**/*.py")]


def imported(paths):
    """Return the top-level packages that these files import, less Python's own."""
    names = set()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names


def test_the_launch_files_need_nothing_from_pip():
    # `ros2 launch` runs them on the system's Python, where tea_perception cannot be imported.
    assert "launch_ros" in imported(LAUNCH_CODE)
    assert imported(LAUNCH_CODE) - ROSDEP == {"tea_perception_launch"}


def test_rosdep_installs_what_runs_the_launch_files_and_the_nodes():
    assert {"ros2launch", "rviz2", "python3-venv"} <= ROSDEP
    needed = imported(ROOT.glob("tea_perception/ros/**/*.py")) - {"tea_perception"}
    assert {FROM_APT.get(name, name) for name in needed} <= ROSDEP


def test_every_requirement_comes_from_rosdep_or_from_the_robots_environment():
    def pinned(text):
        return dict(re.findall(r'"([a-z-]+)>=([\d.]+)"', text))

    required = pinned((ROOT / "setup.py").read_text().split("install_requires")[1].split("]")[0])
    added = pinned((ROOT / "tools" / "robot_venv.sh").read_text())
    assert added == {name: least for name, least in required.items() if name not in FROM_APT}
    assert set(FROM_APT.values()) <= ROSDEP
