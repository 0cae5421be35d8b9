"""List the architectures and the shipped model, or describe model files of your own."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.core.errors import needs_extra
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.models.catalogue import SHIPPED_ONNX, listing
from tea_perception.models.model_info import ModelInfo


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("models", type=Path, nargs="*", metavar="MODEL")


def run(arguments: Namespace) -> None:
    if not arguments.models:
        print(f"{listing()}\n")
    for path in arguments.models or [SHIPPED_ONNX]:
        print(f"{path}\n{_checkpoint(path) or AnyModel(path).info.describe()}")


def _checkpoint(path: Path) -> str:
    """Describe a file if it is a training run's checkpoint, which no command can run."""
    if path.suffix.lower() != ".safetensors" or not path.is_file():
        return ""
    with needs_extra("train", "a .safetensors model"):
        from tea_perception.models.weights import read_tensors
        from tea_perception.training.run_folder import MODEL

    if "run" not in (metadata := read_tensors(path)[1] or {}):
        return ""
    return (
        f"  a training checkpoint of {ModelInfo.from_metadata(metadata, path).architecture}, not "
        f"a model: continue it with `train --resume {path.parent}`, or use the {MODEL} beside it"
    )
