"""`row` or `picking`: that node as a program, with the oracle in place of the network."""

import sys

from support.oracle import ORACLE, OracleCamera
from tea_perception.ros.common.running import run_node
from tea_perception.ros.picking_node import PickingNode
from tea_perception.ros.row_node import RowNode
from tea_perception.simulation.sensor import SENSORS

if __name__ == "__main__":
    if sys.argv[-1] == "row":
        camera = SENSORS["d405"].camera
        sys.exit(
            run_node(lambda: RowNode(lambda bush: OracleCamera(bush, camera)), RowNode.advance)
        )
    sys.exit(run_node(lambda: PickingNode(ORACLE)))
