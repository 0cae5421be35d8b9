"""Command-line flags that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Collection, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from tea_perception.core.grades import GRADES
from tea_perception.frames.frame import Frame
from tea_perception.settings import DEVICES, Settings
from tea_perception.sources.opening import open_source


def add_flags(
    parser: ArgumentParser, options: Any, title: str, omitted: Collection[str] = ()
) -> None:
    """Add a flag for each field of a dataclass of options."""
    group = parser.add_argument_group(title)
    for spec in (spec for spec in fields(options) if spec.name not in omitted):
        kind: dict[str, Any] = {"action": BooleanOptionalAction}
        if not isinstance(spec.default, bool):
            convert = float if spec.default is None else type(spec.default)
            kind = {"type": convert, "choices": spec.metadata["choices"] or None}
        default = "" if spec.default is None else f" Default: {spec.default}."
        text = f"{spec.metadata['description']}{default}".replace("%", "%%")
        group.add_argument(f"--{spec.name.replace('_', '-')}", help=text, **kind)


def given(arguments: Namespace, options: Any) -> dict[str, Any]:
    """Return the options that the command line set."""
    values = {spec.name: getattr(arguments, spec.name, None) for spec in fields(options)}
    return {name: value for name, value in values.items() if value is not None}


def add_json_flag(parser: ArgumentParser, about: str, keys: Collection[str]) -> None:
    """`keys` tell this command's lines from any other file, which `--json` must not replace."""
    parser.add_argument("--json", type=Path, metavar="FILE", help=about)
    parser.set_defaults(json_keys=frozenset(keys))


def add_model_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="M", help=".onnx or .safetensors (default: the shipped one)"
    )
    parser.add_argument("--threshold", type=float, metavar="T", help="default: the model's")
    parser.add_argument("--device", choices=DEVICES, help="default: cpu")


def add_standard_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--pick-standard", choices=GRADES, help="the grade that the garden takes")
    parser.add_argument(
        "--trim", action=BooleanOptionalAction, help="cut longer shoots to it too (the default)"
    )


def add_topic_flags(parser: ArgumentParser) -> None:
    for stream in "color", "depth":
        parser.add_argument(f"--{stream}-topic", default="", help="if a bag has several cameras")
    parser.add_argument("--tf-topic", default="", help="if a bag has several robots")


def add_every_flag(parser: ArgumentParser, default_s: float) -> None:
    def seconds(text: str) -> float:
        if not 0 <= float(text) <= 86_400:
            raise ArgumentTypeError(f"must be from 0 to 86,400 seconds, not {text}")
        return float(text)

    about = f"seconds between the frames taken (default: {default_s:g})"
    parser.add_argument("--every", type=seconds, default=default_s, metavar="S", help=about)


def add_recording_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--params", type=Path, metavar="YAML", help="the node's parameter file")
    parser.add_argument("--target-frame", metavar="F", help="a frame fixed to the ground")
    parser.add_argument(
        "--rectified", choices=("auto", "true", "false"), help="default: by the topics' names"
    )
    add_topic_flags(parser)


def add_pipeline_flags(parser: ArgumentParser) -> None:
    add_recording_flags(parser)
    add_model_flags(parser)


def settings_from(arguments: Namespace) -> Settings:
    """The defaults, then the parameter file, then the flags."""
    path = getattr(arguments, "params", None)
    return replace(Settings.load(path) if path else Settings(), **given(arguments, Settings))


def frames_from(source: Path, arguments: Namespace, settings: Settings) -> Iterator[Frame]:
    return open_source(
        source,
        settings,
        color_topic=arguments.color_topic,
        depth_topic=arguments.depth_topic,
        tf_topic=arguments.tf_topic,
    )
