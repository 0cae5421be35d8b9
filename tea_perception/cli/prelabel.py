"""Add views to a data set, with the model's boxes and points for LabelMe to correct."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from tea_perception.cli import flags
from tea_perception.core.errors import InputError, report
from tea_perception.detection.detector import Detector
from tea_perception.detection.tiles import MAX_READINGS
from tea_perception.labels.prelabel import LabellingFolder
from tea_perception.labels.proposals import propose
from tea_perception.settings import Settings
from tea_perception.sources.opening import is_recording
from tea_perception.sources.views import PictureViews, View, find_pictures, frame_views


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a bag, a frame folder, photographs or videos")
    add("out", type=Path, metavar="OUT", help="a folder; what it holds already is left alone")
    add("--most", type=int, metavar="N", help="add only the N most doubtful and least alike views")
    flags.add_every_flag(parser, 1)
    flags.add_model_flags(parser)
    flags.add_topic_flags(parser)


def run(arguments: Namespace) -> int:
    settings, source, most = flags.settings_from(arguments), arguments.source, arguments.most
    if most is not None and most < 1:
        raise InputError(f"--most must be 1 or more, not {most}")
    if arguments.out.resolve() == source.resolve() or arguments.out.is_file():
        raise InputError(f"{arguments.out} must be a folder other than SOURCE; write elsewhere")
    recorded = is_recording(source)
    pictures = PictureViews([] if recorded else find_pictures([source]), arguments.every)

    def views() -> Iterable[View]:
        if not recorded:
            return pictures
        # Only the colour image is kept, so the camera's axes do not matter.
        frames = flags.frames_from(source, arguments, Settings(camera_axes="optical"))
        return frame_views(source, frames, arguments.every)

    detector = Detector(settings.model, settings.device, max_readings=MAX_READINGS)
    model = partial(propose, detector, threshold=settings.threshold)
    folder = LabellingFolder(arguments.out)
    if most:
        folder.add_most_useful(views, model, most)
    else:
        folder.add_all(views, model)
    repeated = f"; it held {folder.repeated} of the views already" if folder.repeated else ""
    print(f"wrote {folder.added} model-labelled images to {folder.path}{repeated}")
    for error in pictures.failures.values():
        report(error)
    return min(len(pictures.failures), 1)
