"""Writing a trained network in the two forms that users get."""

import io
import warnings
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import onnx
import torch

from tea_perception.core.errors import InputError
from tea_perception.core.files import replacing
from tea_perception.models.model_info import READER_KEY, ModelInfo
from tea_perception.models.weights import load_network, read_tensors, write_tensors
from tea_perception.networks.inference import InferenceGraph
from tea_perception.networks.network import Network
from tea_perception.training.quantising import quantised, typical_inputs

OPSET = 17
"""Old enough for the ONNX Runtime of a Humble-era robot."""


def export(
    source: Path, target: Path, threshold: float | None = None, int8: Sequence[Path] = ()
) -> ModelInfo:
    """Write `.onnx`, which takes any image size, or `.safetensors` at half precision.

    With `int8`, folders of images like those that it will meet, the ONNX model runs in integers.
    """
    network, info = load_network(source)
    if threshold is not None:
        if not 0 < threshold <= 1:
            raise InputError(f"threshold must be above 0 and at most 1, not {threshold}")
        info = replace(info, threshold=threshold)
    if int8 and target.suffix != ".onnx":
        raise InputError(f"with --int8, {target} must end in .onnx")
    if target.suffix == ".safetensors":
        write_tensors(target, network.half().state_dict(), info.to_metadata())
        return info
    if target.suffix != ".onnx":
        raise InputError(f"{target} must end in .onnx or .safetensors")
    graphs = [_traced(part) for part in (network, network.reader) if part]
    if int8:
        graphs = list(map(quantised, graphs, typical_inputs(source, int8)))
    model, *readers = graphs
    for reader in readers:
        text = b64encode(reader.SerializeToString()).decode()
        onnx.helper.set_model_props(model, {READER_KEY: text})
    _write_onnx(target, model, info)
    return info


def copy_described(source: Path, target: Path, info: ModelInfo) -> None:
    """Copy a model file of either form with another description. Its weights stay as they are."""
    if source.suffix.lower() == ".onnx":
        _write_onnx(target, onnx.load_from_string(source.read_bytes()), info)
    else:
        write_tensors(target, read_tensors(source)[0], info.to_metadata())


def _traced(network: Network) -> onnx.ModelProto:
    buffer, inputs = io.BytesIO(), network.example_inputs()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but the newer one stores source paths in the model.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            InferenceGraph(network).eval(),
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=OPSET,
            input_names=list(inputs),
            output_names=list(network.OUTPUTS),
            dynamic_axes=network.FREE_AXES,
        )
    # ONNX Runtime hands TensorRT only those parts of a graph whose inputs have a stated shape.
    return onnx.shape_inference.infer_shapes(buffer.getvalue(), data_prop=True)


def _write_onnx(path: Path, model: onnx.ModelProto, info: ModelInfo) -> None:
    kept = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, kept | info.to_metadata())
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
