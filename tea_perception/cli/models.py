"""Describe the shipped model, or model files of your own."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.detection.detector import Detector
from tea_perception.detection.model_info import SHIPPED_ONNX


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("models", type=Path, nargs="*", default=[SHIPPED_ONNX], metavar="MODEL")


def run(arguments: Namespace) -> None:
    for path in arguments.models:
        print(f"{path}\n{Detector(path).info.describe()}")
