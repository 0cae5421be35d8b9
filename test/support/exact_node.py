"""The picking node as a program, with exact detections in place of the network's."""

import sys

from support.scenes import EXACT, exact
from tea_perception.ros.common.running import run_node
from tea_perception.ros.picking_node import PickingNode
from tea_perception.shoot_model import ShootModel

if __name__ == "__main__":
    sys.exit(run_node(lambda: PickingNode(ShootModel(exact, None, EXACT))))
