"""Making a shoot model's convolutions run in 8-bit integers, which is faster on a CPU."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx

from tea_perception.core.arrays import NamedArrays
from tea_perception.core.errors import InputError
from tea_perception.detection.detector import LEAST_PROPOSAL, Detector
from tea_perception.detection.rereading import least_span_px
from tea_perception.detection.scaling import scaled_and_padded
from tea_perception.frames.image_files import images_in, read_rgb

IMAGES_A_FOLDER = 16
_WINDOWS_AN_IMAGE = 16
_INTEGER_OPERATIONS = ("Conv", "Relu", "Add", "Concat", "MaxPool", "Resize")
_FLOAT_LAYERS = ("/attention/", "/verdicts/", "/stage4.0/")
"""The last is the stem, whose three channels are faster as floats."""


def typical_inputs(
    model: Path, folders: Sequence[Path]
) -> tuple[list[NamedArrays], list[NamedArrays]]:
    """Return what the detector and the reader are given on some images of each folder."""
    detector = Detector(model)
    if detector.info.activation != "relu":
        raise InputError(f"{model} has SiLU, which is no faster in integers; leave out --int8")
    images: list[NamedArrays] = []
    windows: list[NamedArrays] = []
    for folder in folders:
        if not (paths := images_in(folder, recursive=True)):
            raise InputError(f"{folder} holds no images")
        for rgb in map(read_rgb, paths[:: -(-len(paths) // IMAGES_A_FOLDER)]):
            image = scaled_and_padded(rgb, detector.info.input_size / max(rgb.shape))
            images.append({"rgb": image[None], "threshold": np.array(0, np.float32)})
            if detector.reader and len(shoots := detector.propose(rgb, LEAST_PROPOSAL)):
                codec = detector.reader.codec
                matrices = codec.place(shoots.bud_ends, least_span_px(shoots))[:_WINDOWS_AN_IMAGE]
                windows.append({"rgb": np.stack([codec.cut(rgb, matrix) for matrix in matrices])})
    if detector.info.reader and not windows:
        raise InputError("--int8 needs images with shoots, and the model finds none in these")
    return images, windows


def quantised(model: onnx.ModelProto, inputs: Iterable[NamedArrays]) -> onnx.ModelProto:
    """The inputs set the range of each layer."""
    # The back end comes first, since it turns off ONNX Runtime's telemetry.
    import tea_perception.models.onnx_backend  # noqa: F401, I001
    from onnxruntime import quantization

    class Samples(quantization.CalibrationDataReader):
        rest = iter(inputs)

        def get_next(self) -> NamedArrays | None:
            return next(self.rest, None)

    # It advises a step that the exporter has done already.
    logging.disable(logging.WARNING)
    try:
        with TemporaryDirectory() as scratch:
            source, target = Path(scratch, "float.onnx"), Path(scratch, "integer.onnx")
            onnx.save(model, source)
            quantization.quantize_static(
                source,
                target,
                Samples(),
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_quantize=_body_of(model.graph),
            )
            return onnx.load(target)
    finally:
        logging.disable(logging.NOTSET)


def _body_of(graph: onnx.GraphProto) -> list[str]:
    """Name the nodes up to the last ReLUs. What follows gives coordinates, which need floats."""
    needed: set[str] = set()
    names = []
    for node in reversed(graph.node):
        is_float = any(layer in node.name for layer in _FLOAT_LAYERS)
        if not is_float and (node.op_type == "Relu" or needed.intersection(node.output)):
            needed.update(node.input)
            if node.op_type in _INTEGER_OPERATIONS:
                names.append(node.name)
    return names
