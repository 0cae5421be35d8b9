"""Write one model with the detector of a first and the close reader of a second.

    ./run python tools/model/join_networks.py FIRST SECOND OUT

The two can then be trained at the same time, from the same model.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from tea_perception.models.weights import load_network, write_tensors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("first", "second", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    (network, info), (other, other_info) = map(load_network, (arguments.first, arguments.second))
    network.reader = other.reader
    runs = (*info.provenance, *(run for run in other_info.provenance if run not in info.provenance))
    info = replace(info, reader=other_info.reader, provenance=runs)
    write_tensors(arguments.out, network.state_dict(), info.to_metadata())


if __name__ == "__main__":
    main()
