"""Sample a recording, or copy photographs, with the model's boxes for LabelMe to correct."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.cli.flags import add_model_flags, add_topic_flags, frames_from, settings_from
from tea_perception.core.errors import InputError
from tea_perception.detection.detector import Detector
from tea_perception.frames.image_files import images_in
from tea_perception.labels.prelabel import copy_photographs, prelabel, sample_frames
from tea_perception.settings import Settings


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a bag, a frame folder, or photographs")
    add("out", type=Path, metavar="OUT", help="a new folder")
    add("--every", type=float, default=1.0, metavar="S", help="seconds between frames (default: 1)")
    add_model_flags(parser)
    add_topic_flags(parser)


def run(arguments: Namespace) -> None:
    settings, out = settings_from(arguments), arguments.out
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty, and may hold corrected labels; name a new folder")
    detector = Detector(settings.model, settings.device)
    if photographs := images_in(arguments.source):
        images = copy_photographs(photographs, out)
    else:
        # Only the colour image is kept, so the camera's axes do not matter.
        frames = frames_from(arguments.source, arguments, Settings(camera_axes="optical"))
        images = sample_frames(frames, arguments.every, out)
    print(f"wrote {prelabel(images, detector, settings.threshold)} model-labelled images to {out}")
