"""Write a copy of a shoot model with its detector adjusted after training.

    ./run python tools/adjust_model.py MODEL OUT --blend EARLIER 0.3 --favour 1-2 2.5

Calibrate it afterwards.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

from tea_perception.core.grades import grade_named
from tea_perception.models.weights import load_network, write_tensors
from tea_perception.networks.layers.shoot_head import Head


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    for name in ("model", "out"):
        add(name, type=Path)
    add("--blend", nargs=2, metavar=("EARLIER", "SHARE"), help="mix in the weights it came from")
    add("--favour", nargs=2, metavar=("GRADE", "FACTOR"), help="multiply one grade's odds")
    add("--input-size", type=int, metavar="PX")
    arguments = parser.parse_args()
    network, info = load_network(arguments.model)
    if arguments.blend:
        path, share = arguments.blend
        earlier = load_network(Path(path))[0].state_dict()
        for name, tensor in network.state_dict().items():
            if tensor.is_floating_point() and not name.startswith("reader."):
                tensor.lerp_(earlier[name], float(share))
    if arguments.favour:
        grade, factor = arguments.favour
        for head in (layer for layer in network.modules() if isinstance(layer, Head)):
            head.grade_biases()[:, grade_named(grade)] += math.log(float(factor))
    info = replace(info, input_size=arguments.input_size or info.input_size)
    write_tensors(arguments.out, network.state_dict(), info.to_metadata())


if __name__ == "__main__":
    main()
