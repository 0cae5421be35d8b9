"""Write a model's weights with the description, and so the calibration, of its export.

./run python tools/model/copy_description.py EXPORTED WEIGHTS OUT
"""

import argparse
from pathlib import Path

from tea_perception.detection.detector import Detector
from tea_perception.training.export import copy_described


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("exported", "weights", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    copy_described(arguments.weights, arguments.out, Detector(arguments.exported).info)


if __name__ == "__main__":
    main()
