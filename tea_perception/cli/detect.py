"""Grade the shoots in photographs and videos, or find diseases with a model of your own."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.cli.flags import add_every_flag, add_json_flag, add_model_flags, settings_from
from tea_perception.core.errors import report
from tea_perception.core.files import refuse_overwriting
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.frames.image_files import picture_stems, write_rgb
from tea_perception.output import records
from tea_perception.sources.views import PictureViews, find_pictures


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("images", type=Path, nargs="+", metavar="FILE_OR_DIR", help="photographs and videos")
    add_json_flag(parser, "write a line an image", ("image", "detections"))
    add("--draw", type=Path, metavar="DIR", help="write a picture an image")
    add_every_flag(parser, 0)
    add_model_flags(parser)


def run(arguments: Namespace) -> int:
    settings, paths = settings_from(arguments), find_pictures(arguments.images)
    stems = picture_stems(arguments.draw, paths) if arguments.draw else {}
    refuse_overwriting([arguments.draw / f"{stem}.jpg" for stem in stems.values()], paths)
    model, views = AnyModel(settings.model, settings.device), PictureViews(paths, arguments.every)
    with records.writing(arguments.json) as write:
        for view in views:
            answer, still = model(view.rgb, settings.threshold), view.number is None
            write(answer.record(view.source) | ({} if still else {"frame": view.number}))
            if stems:
                name = f"{stems[view.source]}{view.suffix}.jpg"
                write_rgb(arguments.draw / name, answer.draw(view.rgb))
            print(f"{view.source}{'' if still else f', frame {view.number}'}: {answer.summary()}")
    for error in views.failures.values():
        report(error)
    return min(len(views.failures), 1)
