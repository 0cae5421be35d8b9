"""Inference through ONNX Runtime."""

import hashlib
import os
from base64 import b64decode
from pathlib import Path

from tea_perception.core.arrays import NamedArrays
from tea_perception.core.errors import InputError
from tea_perception.core.reader_config import WINDOWS_A_BATCH, Window
from tea_perception.models.model_info import READER_KEY, ModelInfo

# ONNX Runtime reports usage to its maker unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()

# TensorRT leaves the few operations that it lacks to CUDA.
_PROVIDERS = {
    "cpu": ["CPUExecutionProvider"],
    "cuda": ["CUDAExecutionProvider"],
    "tensorrt": ["TensorrtExecutionProvider", "CUDAExecutionProvider"],
}


def engine_cache(model: bytes) -> Path:
    """Return the folder for the engines that TensorRT builds from this model."""
    # ONNX Runtime tells graphs apart by their names, and would give new weights an old engine.
    key = f"{onnxruntime.__version__}-{hashlib.sha256(model).hexdigest()[:16]}"
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "tea_perception" / "tensorrt" / key


def tensorrt_options(model: bytes, window: Window | None) -> dict[str, str]:
    """A reader gets one engine for every batch size, or each new size would stall the node."""
    (cache := engine_cache(model)).mkdir(parents=True, exist_ok=True)
    options = {"trt_engine_cache_enable": "True", "trt_engine_cache_path": str(cache)}
    if window:
        width, height = window.size_xy
        for kind, batch in ("min", 1), ("opt", WINDOWS_A_BATCH), ("max", WINDOWS_A_BATCH):
            options[f"trt_profile_{kind}_shapes"] = f"rgb:{batch}x{height}x{width}x3"
    return options


class _Graph:
    def __init__(
        self, model: bytes, path: Path, device: str, threads: int, window: Window | None = None
    ) -> None:
        providers = _PROVIDERS[device]
        missing = InputError(
            f"device {device!r} needs ONNX Runtime's {providers[0]}, which is not installed or "
            "cannot start. Install onnxruntime-gpu and its driver, or set device to 'cpu'."
        )
        if providers[0] not in onnxruntime.get_available_providers():
            raise missing
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Threads that spin between frames would take the cores that the rest of a robot needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # An integer model's sums overflow on an x86 CPU without VNNI. The cure halves its speed.
        if "vnni" not in Path("/proc/cpuinfo").read_text():
            options.add_session_config_entry("session.x64quantprecision", "1")
        provider_options: list[dict[str, str]] = [{} for _ in providers]
        if device == "tensorrt":
            provider_options[0] = tensorrt_options(model, window)
        try:
            self._session = onnxruntime.InferenceSession(
                model, options, providers, provider_options
            )
        except Exception as error:  # Its errors have no narrower base class.
            raise InputError(f"{path} is not a readable ONNX model: {error}") from error
        # Left alone, it falls back to the CPU with only a warning.
        self._session.disable_fallback()
        if self._session.get_providers()[0] != providers[0]:
            raise missing
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, inputs: NamedArrays) -> NamedArrays:
        return dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))


class OnnxBackend(_Graph):
    def __init__(self, path: Path, device: str, threads: int) -> None:
        super().__init__(path.read_bytes(), path, device, threads)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.info, self.reader = ModelInfo.from_metadata(metadata, path), None
        if self.info.reader:
            reader = b64decode(metadata.get(READER_KEY, ""))
            self.reader = _Graph(reader, path, device, 1, self.info.reader.window)
