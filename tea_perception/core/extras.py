"""The optional requirements, for `setup.py` and for the advice when one is missing."""

EXTRAS = {
    "train": ["matplotlib", "onnx", "pycocotools", "safetensors", "torch>=2.9", "tqdm"],
    "plots": ["matplotlib", "tqdm"],
    "realsense": ["pyrealsense2"],
    "review": ["flask>=2.2", "tqdm", "waitress>=3.0.1"],
    # Embree has no wheel for Linux on ARM.
    "simulation": ["embreex; platform_machine != 'aarch64'", "matplotlib", "tqdm"],
    "test": ["hypothesis", "playwright", "pytest", "PyWavelets"],
}
