"""Write a copy of a shoot model with ReLU in place of SiLU. It is of no use until it is trained.

    ./run python tools/rectify_model.py MODEL OUT

That takes a few hundred steps, where a new network would take thousands.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from tea_perception.models.weights import load_network
from tea_perception.training.export import copy_described


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("model", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    info = replace(load_network(arguments.model)[1], activation="relu")
    copy_described(arguments.model, arguments.out, info)


if __name__ == "__main__":
    main()
