"""Hold a model against labelled photographs."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from tea_perception.cli.flags import add_json_flag, add_model_flags, settings_from
from tea_perception.core.errors import InputError, needs_extra
from tea_perception.core.files import refuse_overwriting, refuse_writing_into
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.evaluation.judged import Judged
from tea_perception.labels.data_sets import describe
from tea_perception.labels.label_files import LabelFiles
from tea_perception.labels.layouts import are_verdicts, read_to_score
from tea_perception.output import records


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="a labelled data set")
    add("--split", choices=("train", "val", "test"), default="val", help="default: val")
    add_json_flag(parser, "write the figures", ("threshold", "best_threshold"))
    add("--draw", type=Path, metavar="DIR", help="draw curves, confusion and the worst mistakes")
    add_model_flags(parser)


def run(arguments: Namespace) -> None:
    with needs_extra("train", "evaluating"):
        from tea_perception.evaluation import evaluate, report

    settings = settings_from(arguments)
    refuse_writing_into(arguments.data, [arguments.json, arguments.draw])
    model = AnyModel(settings.model, settings.device)
    images = read_to_score(model.info, arguments.data, arguments.split)
    # A data.yaml may lead out of the folder.
    files = LabelFiles()
    refuse_overwriting([arguments.json], (p for i in images for p in (i.path, *files.of(i.path))))
    if are_verdicts(images):
        if arguments.draw:
            raise InputError(f"--draw needs boxes, and {arguments.data} has only verdicts")
        figures = Judged(model, images).figures(settings.threshold)
        print(figures.table())
        with records.writing(arguments.json) as write:
            write(asdict(figures))
        return
    evaluation, outcomes = evaluate.evaluate_model(model, images, settings.threshold)
    print(f"{describe(images, model.info.classes)}\n{evaluation.table()}")
    with records.writing(arguments.json) as write:
        write(asdict(evaluation))
    if arguments.draw:
        report.draw_report(arguments.draw, evaluation, outcomes)
