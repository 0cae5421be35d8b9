"""Saying how things stand, on `/diagnostics` and in the log."""

import time
from collections.abc import Mapping

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
PERIOD_S = 1.0
LOG_PERIOD_S = 5.0


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._level, self._published, self._logged = OK, -PERIOD_S, -LOG_PERIOD_S

    def due(self, level: bytes) -> bool:
        return level != self._level or time.monotonic() - self._published >= PERIOD_S

    def report(self, level: bytes, message: str, values: Mapping[str, object]) -> None:
        node, now = self._node, time.monotonic()
        status = DiagnosticStatus(
            level=level,
            name=node.get_fully_qualified_name().lstrip("/"),
            hardware_id=node.get_namespace(),
            message=message,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        array = DiagnosticArray(status=[status])
        array.header.stamp = node.get_clock().now().to_msg()
        self._publisher.publish(array)
        self._level, self._published = level, now
        if level != OK and now - self._logged >= LOG_PERIOD_S:
            node.get_logger().warning(message)
            self._logged = now
