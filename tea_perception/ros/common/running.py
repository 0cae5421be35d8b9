"""Running a node as a program."""

import logging
import signal
import traceback
from collections.abc import Callable
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from tea_perception.core.errors import InputError, report


def run_node(make: Callable[[], Any], step: Callable[[Any], bool] | None = None) -> int:
    """Spin until a signal comes. Bad settings give one line and status 1.

    A node that keeps its own pace gives a `step`, which waits as needed and says when it is done.
    """
    stop: list[int] = []
    # With our own handlers the context outlives Ctrl-C, so a node can still say goodbye.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: stop.append(received))
    logging.basicConfig(format="tea-perception: %(message)s")
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = None
    try:
        node, executor = make(), SingleThreadedExecutor()
        executor.add_node(node)
        while not (stop or (step and step(node))):
            try:
                executor.spin_once(0.0 if step else 0.1)
            except InputError:
                raise
            except Exception:  # rclpy raises here for a client's invalid lifecycle request too.
                node.get_logger().error(traceback.format_exc(), throttle_duration_sec=5.0)
    except (InputError, OSError) as error:
        report(error)
        return 1
    finally:
        if node:
            node.destroy_node()
        rclpy.shutdown()
    return 0
