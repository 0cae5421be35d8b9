"""Write a copy of a shoot model whose detector gives one grade higher odds.

    ./run python tools/favour_grade.py MODEL OUT 1-2 2.5

Calibrate it afterwards, which takes the factor out of the cuts again.
"""

import argparse
import math
from pathlib import Path

from tea_perception.core.grades import GRADES
from tea_perception.models.weights import load_network, write_tensors
from tea_perception.networks.layers.shoot_head import Head


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("model", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("grade", choices=GRADES)
    parser.add_argument("factor", type=float)
    arguments = parser.parse_args()
    network, info = load_network(arguments.model)
    for head in network.modules():
        if isinstance(head, Head):
            head.grade_biases()[:, GRADES.index(arguments.grade)] += math.log(arguments.factor)
    write_tensors(arguments.out, network.state_dict(), info.to_metadata())


if __name__ == "__main__":
    main()
