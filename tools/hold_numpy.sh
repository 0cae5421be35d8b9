#!/usr/bin/env bash
# Makes every later `pip install` in an environment keep NumPy's minor version, which compiled
# ROS packages were built for, and a setuptools that colcon can use.
#
#     tools/hold_numpy.sh VENV
set -euo pipefail
venv=$(cd "$1" && pwd)
# The patch number may rise: ONNX Runtime needs 1.21.6, and Humble has 1.21.5.
"$venv/bin/python" -c '
import numpy
print(f"numpy~={numpy.__version__}\nsetuptools<80")' >"$venv/held.txt"
# As a URL, since pip splits this setting at spaces.
url=$("$venv/bin/python" -c '
import pathlib, sys
print(pathlib.Path(sys.argv[1]).as_uri())' "$venv/held.txt")
"$venv/bin/python" -m pip config --site set install.constraint "$url" >/dev/null
