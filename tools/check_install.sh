#!/usr/bin/env bash
# Installs the committed package from a wheel, from a git URL and by colcon, and picks with each
# from outside the checkout.
#
#     ./run tools/check_install.sh
set -eo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$root" workspace/src/tea_perception

picks() {
  "$1" -c '
import sys
from tea_perception.cli import main
from tea_perception.sources.opening import BUNDLED
assert str(BUNDLED).startswith(sys.argv[1]), f"imported {BUNDLED}"
sys.exit(main(["pick", str(BUNDLED), "--target-frame", "world"]))' "$scratch/$2" |
    grep -E ' [1-9][0-9]* picks' | tail -n 1
}

echo "From a wheel, into an empty environment"
pip wheel --quiet --no-deps --wheel-dir wheel workspace/src/tea_perception
python -m venv plain
plain/bin/pip install --quiet --no-compile wheel/*.whl
picks plain/bin/python plain
plain/bin/tea-perception models >/dev/null
plain/bin/python -c 'import importlib.util; assert not importlib.util.find_spec("torch")'

echo "That a Jetson can get every requirement as a wheel"
plain/bin/pip install --quiet --dry-run --ignore-installed --only-binary :all: --target arm \
  --python-version 3.10 --platform=manylinux{2014,_2_27,_2_28}_aarch64 "$(echo wheel/*.whl)[plots]"

echo "From a git URL"
plain/bin/pip uninstall --quiet --yes tea_perception
plain/bin/pip install --quiet "git+file://$scratch/workspace/src/tea_perception"
picks plain/bin/python plain

echo "By colcon"
(cd workspace && colcon build --event-handlers summary- status-)
# shellcheck source=/dev/null
source workspace/install/setup.bash
picks python workspace/install
test -x workspace/install/tea_perception/lib/tea_perception/picking_node
test -f workspace/install/tea_perception/share/tea_perception/launch/picking.launch.py
test -f workspace/install/tea_perception/lib/python*/site-packages/tea_perception_launch/picking.py
