"""Fit how a shoot model errs to simulated recordings, and store it in a copy of the model."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from tea_perception.cli.flags import settings_from
from tea_perception.core.errors import InputError, needs_extra, report
from tea_perception.shoot_model import ShootModel, load_detector


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=".onnx or .safetensors, with its final threshold")
    add("out", type=Path, metavar="OUT", help="a file of the same kind")
    add("recordings", type=Path, nargs="+", metavar="RECORDING", help="from `simulate`")
    add(
        "--harvests",
        type=int,
        nargs="+",
        default=[],
        metavar="SEED",
        help="also fit to a harvest of each of these rows, which takes about a minute",
    )
    add("--params", type=Path, metavar="YAML", help="the node's parameter file")


def run(arguments: Namespace) -> None:
    with needs_extra("train", "calibrating"):
        from tea_perception.evaluation.calibrating import calibrate
        from tea_perception.training.export import copy_described

    settings, model, out = (
        settings_from(arguments),
        Path(arguments.model).expanduser(),
        arguments.out,
    )
    detector = load_detector(settings)
    if out.suffix.lower() != model.suffix.lower():
        raise InputError(f"{out} must end in {model.suffix}; `export` keeps the calibration")
    with needs_extra("simulation", "--harvests"):
        fit = calibrate(ShootModel.of(detector), arguments.recordings, arguments.harvests, settings)
    runs = len(detector.info.provenance)
    about = f"{fit.samples} samples of simulated shoots, after training run {runs}"
    info = replace(detector.info, calibration=fit.calibration, former_calibration=None)
    copy_described(model, out, replace(info, calibrated_on=about))

    print(f"{'Simulated, on these recordings':36}{'before':>9}{'after':>9}")
    after = fit.after.figures()
    for name, before in fit.before.figures().items():
        print(f"{name:36}{before:>9}{after[name]:>9}")
    print(f"wrote {out}")
    if not fit.after.picks:
        report("no cut reaches min_good_cut on these recordings. Lower it, or train further.")
