"""Record a seeded tea row in Gazebo, with exact truth."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.cli.flags import add_flags, given
from tea_perception.core.errors import InputError, needs_extra
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.sensor import SENSORS


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="OUT", help="gets bag/ and truth.json")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--world-only", action="store_true", help="write the SDF world and its meshes instead")
    instead("--images", type=int, metavar="N", help="write N labelled training images instead")
    instead("--cameras", type=int, default=1, metavar="N", help="record a rig, camera1 to cameraN")
    add = parser.add_argument
    add("--stream", action="store_true", help="write --images one by one, for `train --stream`")
    add("--workers", type=int, default=0, metavar="N", help="that render them (default: all cores)")
    add(
        "--surfaces",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a data set that lends real leaves and backdrops to --images",
    )
    add("--corrections", type=Path, metavar="JSON", help="repairs to the first such set's labels")
    add_flags(parser, Scenario, "scenario")


def run(arguments: Namespace) -> None:
    with needs_extra("simulation", "simulating"):
        from tea_perception.labels.corrections import apply_corrections
        from tea_perception.labels.data_sets import read_split
        from tea_perception.simulation import recording
        from tea_perception.simulation.training import writing
        from tea_perception.simulation.training.cuttings import Cuttings
        from tea_perception.simulation.training.photographing import Kind

    scenario = Scenario(**given(arguments, Scenario))
    if (arguments.surfaces or arguments.stream or arguments.workers) and arguments.images is None:
        raise InputError("each of --surfaces, --stream and --workers needs --images")
    if arguments.corrections and not arguments.surfaces:
        raise InputError("--corrections repairs the labels of --surfaces, which is not given")
    if scenario.motion != "pass" and arguments.speed is not None:
        raise InputError(f"--speed is that of a pass; leave it out with --motion {scenario.motion}")
    if arguments.images is not None:
        if given(arguments, Scenario).keys() - {"seed", "cultivar", "sensor"}:
            raise InputError(
                "--images draws its own views, and takes only --seed, --cultivar and --sensor"
            )
        real = [read_split(folder, "train") for folder in arguments.surfaces]
        if arguments.corrections:
            real[0] = apply_corrections(arguments.corrections, real[0])
        sensor = SENSORS[scenario.sensor] if "sensor" in given(arguments, Scenario) else None
        kind, cuttings = Kind(scenario.cultivar, sensor), Cuttings.of(*real)
        write = writing.write_stream if arguments.stream else writing.write_data_set
        write(arguments.out, arguments.images, scenario.seed, kind, cuttings, arguments.workers)
    elif arguments.world_only:
        recording.export_world(arguments.out, scenario)
    else:
        recording.record(arguments.out, scenario, arguments.cameras)
    print(f"wrote {arguments.out}")
