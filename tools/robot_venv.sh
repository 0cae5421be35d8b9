#!/usr/bin/env bash
# Makes the nodes' environment on a robot: the system's Python packages, and what rosdep lacks.
#
#     tools/robot_venv.sh VENV
set -euo pipefail
venv=${1:?name the folder to make, such as venv}
python3 -m venv --system-site-packages "$venv"
touch "$venv/COLCON_IGNORE"
"$(dirname "$0")/hold_numpy.sh" "$venv"
# No OpenCV: cv_bridge is built for the system's.
packages=("mcap>=1.1" "pillow>=9.1" "rosbags>=0.11" "zstandard>=0.15")
# A GPU's build has another name but the same files, and the CPU's would overwrite them.
"$venv/bin/pip" show --quiet onnxruntime-gpu 2>/dev/null || packages+=("onnxruntime>=1.17")
"$venv/bin/pip" install "${packages[@]}"
