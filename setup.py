from pathlib import Path
from runpy import run_path

from setuptools import find_packages, setup

NAME = "tea_perception"

setup(
    name=NAME,
    version="0.3.0",
    description="Graded tea shoots and 3D cut poses from RGB-D, for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*", f"{NAME}_launch"]),
    package_data={
        NAME: ["weights/*", "recording/truth.json", "recording/bag/*", "review/page/*", "py.typed"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", [str(path) for path in Path("launch").glob("*.launch.py")]),
        (f"share/{NAME}/config", [str(path) for path in Path("config").iterdir()]),
    ],
    install_requires=[
        "mcap>=1.1",
        "numpy>=1.21",
        "onnxruntime>=1.17",
        "opencv-python-headless>=4.5",
        "pillow>=9.1",
        "pyyaml>=5.4",
        "rosbags>=0.11",
        "scipy>=1.8",
        "zstandard>=0.15",
    ],
    extras_require=run_path(f"{NAME}/core/extras.py")["EXTRAS"],
    entry_points={
        "console_scripts": [
            f"tea-perception = {NAME}.cli:main",
            f"gazebo_node = {NAME}.ros.gazebo_node:main",
            f"health_node = {NAME}.ros.health_node:main",
            f"picking_node = {NAME}.ros.picking_node:main",
            f"realsense_node = {NAME}.ros.realsense_node:main",
            f"replay_node = {NAME}.ros.replay_node:main",
            f"row_node = {NAME}.ros.row_node:main",
        ]
    },
)
