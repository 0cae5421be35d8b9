"""Measure a rig of fixed cameras, two arms, and following a shoot in wind, on simulated rows.

./run python tools/benchmarks/robot_table.py rig one-arm two-arms wind [--seeds N...]
"""

import argparse
import time
from contextlib import closing
from dataclasses import replace

from tea_perception.cli.flags import add_flags, add_model_flags, given, settings_from
from tea_perception.evaluation.harvest_report import Outcome, Report
from tea_perception.evaluation.matching import match
from tea_perception.evaluation.scoring import score, shown
from tea_perception.frames.frame import NS
from tea_perception.output.records import pick_record
from tea_perception.pipeline import Pipeline
from tea_perception.settings import Settings
from tea_perception.simulation.harvest.bush import Bush
from tea_perception.simulation.harvest.embree_camera import EmbreeCamera
from tea_perception.simulation.harvest.options import Plan, Robot
from tea_perception.simulation.harvest.row import Row
from tea_perception.simulation.harvest.session import harvesting, parked_pipeline
from tea_perception.simulation.rig import Rig
from tea_perception.simulation.scenario import Scenario
from tea_perception.simulation.scene import Scene
from tea_perception.simulation.truth import FRAME_ID

_DRIVE_FRAMES = 67
"""0.8 m at 0.12 m/s, which passes all that the survey shows."""
_WIND_M, _SERVO_DELAY_S = 0.01, 0.05


def drive(settings: Settings, seeds: list[int], every: int) -> None:
    """Each id is judged as `score` does, and yield is of the shoots of the usual survey."""
    harvests, cpu_s, driven_s = [], 0.0, 0.0
    for seed in seeds:
        rig = Rig(scene := Scene(Scenario(seed, frames=_DRIVE_FRAMES)), 4)
        pipeline = Pipeline(replace(settings, target_frame=FRAME_ID, cameras=rig.names))
        camera, records = EmbreeCamera(Bush(scene.plant), scene.sensor.camera, seed), []
        for frame in rig.frames(camera.photograph, every):
            started = time.process_time()
            records.append(pick_record(pipeline.process(frame)))
            cpu_s += time.process_time() - started
        driven_s += (scene.stamps_ns[-1] - scene.stamps_ns[0]) / NS
        harvests.append(match(records, Scene(Scenario(seed)).truth()))
    cuts = score(harvests)
    print(
        f"Four cameras: good cuts {shown(cuts.good_cuts)} of {cuts.picks}, yield "
        f"{shown(cuts.yield_share)} of {cuts.shoots}; {cpu_s / driven_s:.1f} CPU-s a second"
    )


def pick(title: str, settings: Settings, seeds: list[int], plan: Plan, wind_m: float = 0.0) -> None:
    outcomes, seconds = [], 0.0
    for seed in seeds:
        scene = Scene(Scenario(seed, wind=wind_m))
        with closing(Row(scene, Robot())) as row:
            for _ in harvesting(row, parked_pipeline(settings, scene.scenario, plan), plan):
                pass
        outcomes.append(Outcome.of(row))
        seconds += (row.now_ns - scene.stamps_ns[0]) / NS
    print(f"{title}: {seconds:.0f} simulated s\n{Report.of(outcomes).table()}\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="+", choices=("rig", "one-arm", "two-arms", "wind"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[21, 22, 23, 24, 25])
    parser.add_argument("--every", type=int, default=6, help="of the rig's frames at 10 Hz")
    parser.add_argument("--threads", type=int)
    add_model_flags(parser)
    add_flags(parser, Plan, "planner")
    arguments = parser.parse_args()
    settings, seeds, plan = (
        settings_from(arguments),
        arguments.seeds,
        Plan(**given(arguments, Plan)),
    )
    print(f"Simulated, seeds {seeds}")
    if "rig" in arguments.trials:
        drive(settings, seeds, arguments.every)
    if "one-arm" in arguments.trials:
        pick("One arm, still air", settings, seeds, plan)
    if "two-arms" in arguments.trials:
        pick("Two arms", replace(settings, arms=("left", "right")), seeds, plan)
    if "wind" in arguments.trials:
        following = replace(settings, servo_delay=_SERVO_DELAY_S)
        pick("10 mm of wind, following the focus", following, seeds, plan, _WIND_M)


if __name__ == "__main__":
    main()
