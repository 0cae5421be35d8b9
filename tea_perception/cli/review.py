"""Judge a model's finds on a local page, and tune it on the verdicts."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tea_perception.cli import flags
from tea_perception.core.errors import InputError, needs_extra, report
from tea_perception.sources.opening import is_recording
from tea_perception.sources.views import find_pictures


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help="a bag, a frame folder, photographs or videos")
    add("out", type=Path, metavar="OUT", help="a new folder, or an earlier review to go on with")
    add("--budget", type=int, default=1000, metavar="N", help="finds to judge (default: 1000)")
    about = "the long side at which pictures are searched; less finds larger shoots"
    add("--size", type=int, metavar="PX", help=about)
    add("--steps", type=int, default=500, metavar="N", help="of a tuning (default: 500)")
    about = "a labelled data set to mix into a tuning, so that the model keeps what it knows"
    add("--data", type=Path, action="append", default=[], metavar="DIR", help=about)
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, default=8750, help="default: 8750; 0 takes any that is free")
    flags.add_every_flag(parser, 1)
    flags.add_pipeline_flags(parser)


def run(arguments: Namespace) -> None:
    with needs_extra("review", "the review page"):
        from tea_perception.review import server
        from tea_perception.review.access import Access
        from tea_perception.review.folder import Review
        from tea_perception.review.intake import Intake
        from tea_perception.review.tuner import Tuner

    _check(arguments)
    settings, source, frames = flags.settings_from(arguments), arguments.source, None
    if is_recording(source):
        # Without a target frame only the colour image is kept, so the axes do not matter.
        own = settings if settings.target_frame else replace(settings, camera_axes="optical")
        frames = flags.frames_from(source, arguments, own)
    files = [] if frames else find_pictures([source])
    access = Access.on(arguments.host)
    with access.listen(arguments.port) as listening, closing(Review(arguments.out)) as review:
        intake = Intake(review, settings, arguments.every, arguments.size or 0)
        if frames:
            intake.add_recording(source, frames)
        for fault in intake.add_files(files) if files else ():
            report(fault)
        if not review.pictures:
            raise InputError(
                f"the model follows nothing in {source}. Leave out --target-frame, and add the "
                "shoots in its pictures."
            )
        tuner = Tuner(review, settings.model, arguments.steps, arguments.data)
        print(f"{len(review.answers)} finds are judged, and {len(review.waiting())} are waiting")
        print(f"Open {access.address(listening.getsockname()[1])} (Ctrl-C stops)", flush=True)
        try:
            app = server.create_app(review, tuner, access, arguments.budget)
            server.serve(app, listening, access)
        finally:
            tuner.stop()


def _check(arguments: Namespace) -> None:
    source, out = arguments.source.resolve(), arguments.out.resolve()
    if not source.exists():
        raise InputError(f"{arguments.source} does not exist")
    if out.is_relative_to(source) or source.is_relative_to(out):
        raise InputError("neither of SOURCE and OUT may lie in the other; write elsewhere")
    for name in "budget", "steps":
        if getattr(arguments, name) < 1:
            raise InputError(f"--{name} must be 1 or more, not {getattr(arguments, name)}")
    if arguments.size is not None and not 96 <= arguments.size <= 4096:
        raise InputError(f"--size must be from 96 to 4096, not {arguments.size}")
    for folder in arguments.data:
        if not folder.is_dir():
            raise InputError(f"--data {folder} is not a folder")
