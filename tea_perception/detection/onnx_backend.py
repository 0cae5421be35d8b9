"""Inference through ONNX Runtime."""

import os
from pathlib import Path

import numpy as np

from tea_perception.arrays import Floats, Pixels
from tea_perception.detection.model_info import ModelInfo
from tea_perception.errors import InputError

# ONNX Runtime reports usage to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()


class OnnxBackend:
    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Threads that spin between frames would take the cores that the rest of a robot needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Its errors have no narrower base class.
            raise InputError(f"{path} is not a readable ONNX model: {error}") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.info = ModelInfo.from_metadata(metadata, path)

    def run(self, rgb: Pixels, threshold: float) -> tuple[Floats, ...]:
        inputs = {"rgb": rgb[None], "threshold": np.array(threshold, np.float32)}
        return tuple(self._session.run(None, inputs))
