"""Record a seeded tea row in Gazebo, with exact truth."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.cli.flags import add_flags, given
from tea_perception.errors import InputError, needs_extra
from tea_perception.simulation.scenario import Scenario


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="OUT", help="gets bag/ and truth.json")
    instead = parser.add_mutually_exclusive_group().add_argument
    instead("--world-only", action="store_true", help="write the SDF world and its meshes instead")
    instead("--images", type=int, metavar="N", help="write N labelled training images instead")
    add_flags(parser, Scenario, "scenario")


def run(arguments: Namespace) -> None:
    with needs_extra("simulation", "simulating"):
        from tea_perception.simulation import recording, training_images

    scenario = Scenario(**given(arguments, Scenario))
    if arguments.images is not None:
        if given(arguments, Scenario).keys() - {"seed"}:
            raise InputError("--images draws its own views, and takes no option but --seed")
        training_images.write_training_images(arguments.out, arguments.images, scenario.seed)
    elif arguments.world_only:
        recording.export_world(arguments.out, scenario)
    else:
        recording.record(arguments.out, scenario)
    print(f"wrote {arguments.out}")
