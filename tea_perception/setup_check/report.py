"""An estimate as text for a person, and as JSON."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from tea_perception.core.arrays import Floats
from tea_perception.frames.pose import Pose
from tea_perception.setup_check.estimate import Estimate
from tea_perception.setup_check.figures import NAMES, NOT_OBSERVED, setup_figures
from tea_perception.setup_check.fitting import Fit
from tea_perception.setup_check.hand_eye import DEPTH_SCALE, ROTATION, TIME_OFFSET, TRANSLATION
from tea_perception.setup_check.mount import Mount

JSON_KEYS = ("translation", "rotation", "time_offset", "sigma")
_MISSING_MOTIONS = (
    "pan the camera left and right by 20 deg or more, and roll it about its line of sight",
    "tilt the camera up and down by 15 deg or more, and roll it about its line of sight",
    "pan and tilt the camera by 20 deg or more, while it stays aimed at the bush",
    "move the camera 10 cm up and down, and towards the bush and back",
    "move the camera 10 cm left and right, and towards the bush and back",
    "move the camera 10 cm left and right, and up and down",
    "start, stop and turn back several times, at 0.1 m/s or more",
    "move the camera 10 cm without turning it",
)
"""What shows each unknown."""
_GOAL_SIGMA = np.array([*[0.001] * 3, *[np.radians(0.2)] * 3, 0.005, 0.01])
_UNEXPLAINED_M = 0.002


def to_json(estimate: Estimate, mount: Mount) -> dict[str, Any]:
    errors, error = estimate.fit.errors, _hand_eye_error(estimate.fit)
    sigma = [None if np.isnan(value) else value for value in estimate.fit.sigma.tolist()]
    link, scale_sigma = mount.corrected(error), sigma[DEPTH_SCALE]
    return {
        "translation": error.translation.tolist(),
        "rotation": error.xyzw.tolist(),
        "time_offset": float(errors[TIME_OFFSET]),
        "sigma": sigma[:DEPTH_SCALE],
        "depth_scale": None if scale_sigma is None else float(np.exp(errors[DEPTH_SCALE])),
        "depth_scale_sigma": scale_sigma,
        "residual_before": float(np.median(estimate.before_m)),
        "residual_after": float(np.median(estimate.after_m)),
        "link": {
            "parent": mount.parent,
            "child": mount.child,
            "translation": link.translation.tolist(),
            "rotation": link.xyzw.tolist(),
        },
    }


def to_text(estimate: Estimate, mount: Mount) -> str:
    parts = _table(estimate), _doubts(estimate), _corrections(estimate.fit, mount)
    return "\n\n".join(text for part in parts if (text := "\n".join(part)))


def _table(estimate: Estimate) -> Iterator[str]:
    yield "The true optical frame in the recorded one, the clock and depth, each with one sigma:"
    for name, figure in setup_figures(estimate.fit).items():
        value, _, rest = figure.partition(" ")
        yield f"  {name:<24}{figure if figure == NOT_OBSERVED else f'{value:>8} {rest}'}"
    before_mm, after_mm = (1000 * np.median(m) for m in (estimate.before_m, estimate.after_m))
    yield (
        f"Between {len(estimate.seconds)} pairs of views the bush seems to move {before_mm:.1f} mm "
        f"as recorded, and {after_mm:.1f} mm as corrected."
    )


def _doubts(estimate: Estimate) -> Iterator[str]:
    sigma = estimate.fit.sigma
    for row in np.flatnonzero(np.isnan(sigma)):
        yield f"To observe the {NAMES[row]}: {_MISSING_MOTIONS[row]}."
    if rough := [NAMES[row] for row in np.flatnonzero(sigma > _GOAL_SIGMA)]:
        yield (
            f"Only roughly known: {', '.join(rough)}. Before you rely on that, record for longer, "
            "in still air and with wider turns."
        )
    if np.median(estimate.after_m) > _UNEXPLAINED_M:
        yield (
            "No set-up explains the motion that is left. Record in still air. If it stays, check "
            "the arm's kinematics or the odometry, that the mount is rigid, the camera's "
            "calibration, and that the target frame is fixed to the ground."
        )


def _corrections(fit: Fit, mount: Mount) -> Iterator[str]:
    observed = ~np.isnan(fit.sigma)
    if observed[:TIME_OFFSET].any():
        if not np.any(np.abs(fit.errors[:TIME_OFFSET]) > 3 * fit.sigma[:TIME_OFFSET]):
            yield "No observed shift or turn is over three sigma, so the correction is optional."
        if mount.is_new:
            yield f"Have /tf place {mount.parent!r} where it now places {mount.child!r}, and add:"
        else:
            yield f"Publish this in place of the link from {mount.parent!r} to {mount.child!r}:"
        link = mount.corrected(_hand_eye_error(fit))
        names = "x", "y", "z", "qx", "qy", "qz", "qw"
        values = zip(names, [*link.translation, *link.xyzw], strict=True)
        yield (
            "  ros2 run tf2_ros static_transform_publisher "
            + " ".join(f"--{name} {value:.6f}" for name, value in values)
            + f" --frame-id {mount.parent} --child-frame-id {mount.child}"
        )
        yield "or, in that joint of a URDF:"
        yield f'  <origin xyz="{_spaced(link.translation)}" rpy="{_spaced(_rpy(link))}"/>'
        if not observed[:TIME_OFFSET].all():
            yield "It leaves what was not observed as it was, right or wrong."
    if observed[TIME_OFFSET]:
        yield "Set in the picking node's parameters:"
        yield f"  time_offset: {fit.errors[TIME_OFFSET]:.4f}"


def _hand_eye_error(fit: Fit) -> Pose:
    return Pose(Rotation.from_rotvec(fit.errors[ROTATION]).as_matrix(), fit.errors[TRANSLATION])


def _rpy(pose: Pose) -> Floats:
    with warnings.catch_warnings():
        # A camera that looks straight down is at gimbal lock, where any of the answers will do.
        warnings.simplefilter("ignore", UserWarning)
        return Rotation.from_matrix(pose.rotation).as_euler("xyz")


def _spaced(values: Floats) -> str:
    return " ".join(f"{value:.6f}" for value in values)
