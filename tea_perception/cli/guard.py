"""What holds for every command: it writes over no input, and cleans up when it is stopped."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tea_perception.cli.flags import settings_from
from tea_perception.core.errors import InputError
from tea_perception.core.files import folded, refuse_overwriting
from tea_perception.frames.image_files import IMAGE_SUFFIXES
from tea_perception.models.catalogue import SHIPPED_ONNX
from tea_perception.simulation.truth import FILE_NAME as TRUTH
from tea_perception.sources.folder import STREAM_FOLDERS, is_frame_folder

OUTPUTS = ("json", "draw", "out")
"""The arguments that name what a command writes. Every other path is something that it reads."""
_RESULT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".onnx", ".safetensors")
_LEVELS = ("*", "*/*", "*/*/*")
"""Deep enough for `labels/val/a.txt`. Unlike `**`, these follow links to other folders."""


def protect_inputs(arguments: Namespace) -> None:
    """Refuse a command line whose outputs would replace or spoil what it reads."""
    outputs, inputs = _paths(arguments)
    refuse_overwriting(outputs, inputs)
    # `score` takes a truth file for the recording that it lies in.
    folders = [path.parent if path.name == TRUTH else path for path in inputs]
    for folder in filter(Path.is_dir, folders):
        for output in outputs:
            _protect_folder(folder, output)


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


def _paths(arguments: Namespace) -> tuple[list[Path], list[Path]]:
    outputs, inputs = [], [SHIPPED_ONNX]
    for name, value in vars(arguments).items():
        paths = [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, Path)]
        if name in OUTPUTS:
            outputs += paths
        else:
            inputs += [path.expanduser() for path in paths]
    # The model is text, and a parameter file may be what names it.
    model = getattr(arguments, "model", None)
    if getattr(arguments, "params", None):
        model = settings_from(arguments).model
    return outputs, [*inputs, Path(model).expanduser()] if model else inputs


def _protect_folder(folder: Path, output: Path) -> None:
    target = output.resolve()
    if is_frame_folder(folder) and any(target == (folder / n).resolve() for n in STREAM_FOLDERS):
        raise InputError(f"{output} holds the frames of {folder}; write elsewhere")
    if target.is_file() and not _is_earlier_result(target):
        inside = target.is_relative_to(folder.resolve())
        contents = (path for level in _LEVELS for path in folder.glob(level))
        refuse_overwriting([output], [target] if inside else contents)


def _is_earlier_result(path: Path) -> bool:
    """Results may be kept beside a recording. A `.json` named after a photograph is its labels."""
    if path.suffix not in _RESULT_SUFFIXES or path.name == TRUTH:
        return False
    namesakes = (p for p in path.parent.iterdir() if folded(p.stem) == folded(path.stem))
    return not any(other.suffix.lower() in IMAGE_SUFFIXES for other in namesakes)
