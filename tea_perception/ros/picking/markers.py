"""Picks for RViz: cut, axis, approach, uncertainty and order."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Vector3
from scipy.spatial.transform import Rotation
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from tea_perception.core.arrays import Floats
from tea_perception.output.drawing import GRADE_RGB
from tea_perception.picking.targets import Pick
from tea_perception.ros.common.conversion import pose

_SIGMAS_95 = 2.796
_UPRIGHT = np.array([0.0, 0, 0, 1])


def pick_markers(head: Header, picks: Sequence[Pick]) -> MarkerArray:
    markers = [Marker(header=head, action=Marker.DELETEALL)]

    def add(name: str, kind: int, size: Any, rgba: Iterable[float], **more: Any) -> None:
        scale = Vector3(**dict(zip("xyz", np.broadcast_to(size, 3).tolist(), strict=True)))
        colour = ColorRGBA(**dict(zip("rgba", map(float, rgba), strict=True)))
        markers.append(Marker(header=head, ns=name, type=kind, scale=scale, color=colour, **more))

    if picks:
        cuts = _points(pick.position for pick in picks)
        axes = _points(p.position + end * p.length * p.axis for p in picks for end in (0, 1))
        ways = _points(p.position + end * p.approach for p in picks for end in (0, 0.02))
        add("cut", Marker.SPHERE_LIST, 0.003, (1, 0.15, 0.15, 1), points=cuts)
        add("axis", Marker.LINE_LIST, 0.001, (0.4, 1, 0.2, 1), points=axes)
        add("approach", Marker.LINE_LIST, 0.0007, (1, 0.6, 0, 1), points=ways)
        if len(picks) > 1:
            add("order", Marker.LINE_STRIP, 0.0004, (1, 1, 1, 0.5), points=cuts)
    for number, pick in enumerate(picks, 1):
        rgb = np.divide(GRADE_RGB[pick.grade], 255)
        variances, directions = np.linalg.eigh(pick.covariance)
        turn = Rotation.from_matrix(directions * np.linalg.det(directions)).as_quat()
        size, place = 2 * _SIGMAS_95 * np.sqrt(variances), pose(pick.position, turn)
        add("uncertainty", Marker.SPHERE, size, (*rgb, 0.3), id=number, pose=place)
        place = pose(pick.position + pick.axis * (pick.length + 0.005), _UPRIGHT)
        text = f"{number}:{pick.grade}"
        add("label", Marker.TEXT_VIEW_FACING, 0.007, (*rgb, 1), id=number, pose=place, text=text)
    return MarkerArray(markers=markers)


def _points(positions: Iterable[Floats]) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in (position.tolist() for position in positions)]
