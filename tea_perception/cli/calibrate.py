"""Fit a shoot model's uncertainty to simulated recordings, and store it in a copy of the model."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from tea_perception.cli.flags import settings_from
from tea_perception.core.errors import InputError, needs_extra, report
from tea_perception.core.files import refuse_overwriting
from tea_perception.pipeline import load_detector

TRIALS = 100


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=".onnx or .safetensors, with its final threshold")
    add("out", type=Path, metavar="OUT", help="a file of the same kind")
    add("recordings", type=Path, nargs="+", metavar="RECORDING", help="from `simulate`")
    add("--trials", type=int, default=TRIALS, metavar="N", help=f"default: {TRIALS}")
    add("--params", type=Path, metavar="YAML", help="the node's parameter file")


def run(arguments: Namespace) -> None:
    with needs_extra("train", "calibrating"):
        from tea_perception.evaluation import fitting
        from tea_perception.training.export import copy_described

    settings, model, out = (
        settings_from(arguments),
        Path(arguments.model).expanduser(),
        arguments.out,
    )
    refuse_overwriting([out], [model, arguments.params])
    detector = load_detector(settings)
    if out.suffix.lower() != model.suffix.lower():
        raise InputError(f"{out} must end in {model.suffix}; `export` keeps the calibration")
    fit = fitting.fit(detector, arguments.recordings, settings, arguments.trials)
    about = f"{fit.frames} simulated frames, after training run {len(detector.info.provenance)}"
    copy_described(
        model, out, replace(detector.info, calibration=fit.calibration, calibrated_on=about)
    )

    print(f"{'Simulated, on the frames fitted to':36}{'before':>9}{'after':>9}")
    after = fit.after.figures()
    for name, before in fit.before.figures().items():
        print(f"{name:36}{before:>9}{after[name]:>9}")
    print(f"wrote {out}")
    if fitting.shortfall(fit.after):
        report(
            f"the fit falls short of {fitting.MIN_INSIDE_95:.0%} inside the ellipsoid or "
            f"{fitting.MIN_WITHIN_10MM:.0%} within 10 mm. Try more --trials, or train further."
        )
