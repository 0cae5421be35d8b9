"""What holds for every command: it writes over no input, and cleans up when it is stopped."""

import json
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tea_perception.cli.flags import settings_from
from tea_perception.core.errors import InputError
from tea_perception.core.files import refuse_overwriting
from tea_perception.models.catalogue import SHIPPED_ONNX
from tea_perception.sources.folder import STREAM_FOLDERS, is_frame_folder

OUTPUTS = ("json", "draw", "out")
"""The arguments that name what a command writes. Every other path is something that it reads."""
_MODEL_SUFFIXES = (".onnx", ".safetensors")
_LONGEST_LINE_BYTES = 2**24


def protect_inputs(arguments: Namespace) -> None:
    """Refuse a command line whose outputs would replace anything but its own earlier results."""
    outputs, inputs = _paths(arguments)
    refuse_overwriting(outputs.values(), inputs)
    for name, output in outputs.items():
        for folder in filter(Path.is_dir, inputs):
            _protect_frames(folder, output)
        keys = arguments.json_keys if name == "json" else None
        if output.is_file() and not _is_earlier_result(output, keys):
            raise InputError(
                f"{output} exists, and is not an earlier result of this command; "
                "write elsewhere, or delete it first"
            )


@contextmanager
def exiting_on_termination() -> Iterator[None]:
    """Unwind on SIGTERM and SIGHUP as on Ctrl-C, so that scratch files are removed."""
    # Under nohup a hang-up is ignored, and must stay so.
    fatal = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _paths(arguments: Namespace) -> tuple[dict[str, Path], list[Path]]:
    outputs, inputs = {}, [SHIPPED_ONNX]
    for name, value in vars(arguments).items():
        paths = [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, Path)]
        if name not in OUTPUTS:
            inputs += [path.expanduser() for path in paths]
        elif value:
            outputs[name] = value
    # The model is text, and a parameter file may be what names it.
    model = getattr(arguments, "model", None)
    if getattr(arguments, "params", None):
        model = settings_from(arguments).model
    return outputs, [*inputs, Path(model).expanduser()] if model else inputs


def _protect_frames(folder: Path, output: Path) -> None:
    streams = [(folder / name).resolve() for name in STREAM_FOLDERS]
    if is_frame_folder(folder) and output.resolve() in streams:
        raise InputError(f"{output} holds the frames of {folder}; write elsewhere")


def _is_earlier_result(path: Path, json_keys: frozenset[str] | None) -> bool:
    """Whether a file holds JSON lines with these keys or, without keys, a model."""
    suffix = path.resolve().suffix.lower()
    if not path.stat().st_size:
        # `mktemp` leaves an empty file, but an empty .txt labels a picture as having no shoots.
        return suffix != ".txt"
    if json_keys is None:
        return suffix in _MODEL_SUFFIXES
    with path.open("rb") as file:
        try:
            first = json.loads(file.readline(_LONGEST_LINE_BYTES))
        except (ValueError, RecursionError):
            return False
    return isinstance(first, dict) and json_keys <= first.keys()
