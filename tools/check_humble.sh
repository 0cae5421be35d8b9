#!/usr/bin/env bash
# Makes a robot's environment on the Python and libraries of ROS 2 Humble (Ubuntu 22.04), then
# runs `pick` and the tests of the core in it. Needs micromamba, mamba or conda, for that Python.
#
#     tools/check_humble.sh
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PIP_QUIET=1

conda=$(command -v micromamba || command -v mamba || command -v conda)
"$conda" create --quiet --yes --prefix "$scratch/system" --override-channels \
  --channel conda-forge python=3.10 pip
"$scratch/system/bin/pip" install --no-compile \
  numpy==1.21.5 opencv-python-headless==4.5.4.60 pillow==9.0.1 pyyaml scipy==1.8.0

PATH=$scratch/system/bin:$PATH tools/robot_venv.sh "$scratch/venv"
python=$scratch/venv/bin/python
# Left to itself, pip would take a matplotlib that brings NumPy 2.
"$python" -m pip install --no-compile embreex flask hypothesis matplotlib pytest tqdm waitress
"$python" -c '
import cv2, matplotlib.pyplot, numpy, scipy
found = numpy.__version__, scipy.__version__, cv2.__version__
assert found == ("1.21.6", "1.8.0", "4.5.4"), found'

"$python" -m tea_perception pick tea_perception/recording --target-frame world |
  grep -E ' [1-9][0-9]* picks' | tail -n 1
"$python" -m pytest --quiet test/{frames,streams,sources,locating,tracking,picking,cycle,cli,setup_check} test/test_settings.py
