"""Write an INT8 copy of an ONNX model, to see whether it pays on your CPU.

    ./run python tools/quantise.py MODEL.onnx IMAGES OUT.onnx

Judge the copy with `benchmark`, `evaluate` and tools/simulated_table.py.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import onnx
from onnxruntime import quantization

from tea_perception.core.arrays import Pixels
from tea_perception.frames.image_files import images_in, read_rgb


class Samples(quantization.CalibrationDataReader):
    def __init__(self, folder: Path) -> None:
        paths = images_in(folder, recursive=True)
        self._paths = iter(paths[:: max(len(paths) // 24, 1)])

    def get_next(self) -> dict[str, Pixels] | None:
        if (path := next(self._paths, None)) is None:
            return None
        rgb = cv2.resize(read_rgb(path), (640, 640), interpolation=cv2.INTER_AREA)
        return {"rgb": rgb[None], "threshold": np.array(0.0, np.float32)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in "model", "images", "out":
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    # The last layers and the decoding give pixel coordinates, which 8 bits cannot hold.
    inner = [
        node.name
        for node in onnx.load(arguments.model).graph.node
        if node.name.startswith("/network/") and "/out/" not in node.name
        if node.name.count("/") > 2 and "attention" not in node.name
    ]
    with TemporaryDirectory() as scratch:
        prepared = Path(scratch, "prepared.onnx")
        quantization.quant_pre_process(arguments.model, prepared, skip_symbolic_shape=True)
        quantization.quantize_static(
            prepared,
            arguments.out,
            Samples(arguments.images),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=inner,
        )


if __name__ == "__main__":
    main()
