"""Time every interface on small and on large input, and print the table of docs/speed.md.

./run python tools/benchmarks/speed_table.py [--model M.onnx] [--only commands python node]
"""

import argparse
from pathlib import Path

from speed_of_commands import command_rows
from speed_of_node import node_rows
from speed_of_python import python_rows

from tea_perception import Settings, open_source
from tea_perception.evaluation.benchmark import describe_cpu
from tea_perception.models.catalogue import SHIPPED_ONNX
from tea_perception.simulation.truth import FRAME_ID
from tea_perception.sources.opening import BUNDLED

PARTS = "commands", "python", "node"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--model", type=Path, default=SHIPPED_ONNX, help="with its .safetensors beside it")
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--health-model", default="", help="also run health_node beside the picking node")
    arguments = parser.parse_args()
    settings = Settings(model=str(arguments.model.resolve()), target_frame=FRAME_ID)
    frames = list(open_source(BUNDLED, settings))
    parts = {
        "commands": command_rows(frames, settings),
        "python": python_rows(frames, settings),
        "node": node_rows(frames, settings, arguments.health_model),
    }
    print(f"{describe_cpu()}\n\n| Interface | Small input | Large input |\n|---|---|---|")
    for part in arguments.only:
        for row in parts[part]:
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
