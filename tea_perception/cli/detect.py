"""Grade the shoots in photographs, or find diseases with a model of your own."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.cli.flags import add_model_flags, settings_from
from tea_perception.core.errors import InputError, report
from tea_perception.core.files import refuse_overwriting
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.frames.image_files import find_images, picture_paths, read_rgb, write_rgb
from tea_perception.output import records


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE_OR_DIR")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write a line an image")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="write a picture an image")
    add_model_flags(parser)


def run(arguments: Namespace) -> int:
    settings, paths = settings_from(arguments), find_images(arguments.images)
    pictures = picture_paths(arguments.draw, paths) if arguments.draw else {}
    refuse_overwriting(pictures.values(), paths)
    model, failures = AnyModel(settings.model, settings.device), 0
    with records.writing(arguments.json) as write:
        for path in paths:
            try:
                rgb = read_rgb(path)
            except InputError as error:
                failures += 1
                if failures == len(paths):
                    raise
                report(error)
                continue
            answer = model(rgb, settings.threshold)
            write(answer.record(path))
            if pictures:
                write_rgb(pictures[path], answer.draw(rgb))
            print(f"{path}: {answer.summary()}")
    return min(failures, 1)
