"""List the architectures and the shipped model, or describe model files of your own."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.evaluation.any_model import AnyModel
from tea_perception.models.catalogue import SHIPPED_ONNX, listing


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("models", type=Path, nargs="*", metavar="MODEL")


def run(arguments: Namespace) -> None:
    if not arguments.models:
        print(f"{listing()}\n")
    for path in arguments.models or [SHIPPED_ONNX]:
        print(f"{path}\n{AnyModel(path).info.describe()}")
