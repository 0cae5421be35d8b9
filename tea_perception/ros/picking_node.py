"""The lifecycle node: RGB-D in, graded cut poses out."""

import sys
from collections.abc import Callable
from typing import Any

from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_srvs.srv import Trigger

from tea_perception.core.errors import InputError
from tea_perception.cycle.state import WAIT
from tea_perception.pipeline import Pipeline
from tea_perception.ros.common.diagnostics import WARN, Diagnostics
from tea_perception.ros.common.parameters import Parameters, command_line_overrides
from tea_perception.ros.common.running import run_node
from tea_perception.ros.picking.outputs import Outputs
from tea_perception.ros.picking.stock_intake import StockIntake
from tea_perception.ros.picking.watch import Watch
from tea_perception.settings import Settings
from tea_perception.shoot_model import ShootModel
from tea_perception.streams.intake import BuiltinIntake, Intake

_INTAKES: dict[str, type[Intake]] = {"builtin": BuiltinIntake, "stock": StockIntake}
_WITHOUT_TARGET = (
    "target_frame is not set, so each pick comes from one image, and a frozen camera or a wrong "
    "depth scale may go unnoticed. Once the camera has moved far, ids change, and picked or failed "
    "shoots may be offered again."
)


class PickingNode(LifecycleNode):
    """`model` stands in for the one that the parameters name; `options` go to rclpy's node."""

    def __init__(self, model: ShootModel | None = None, **options: Any) -> None:
        # rclpy's own refusal of an undeclared parameter does not name it, and ours does.
        super().__init__("picking_node", allow_undeclared_parameters=True, **options)
        self._model, self._failure = model, ""
        self._pipeline: Pipeline | None = None
        self._watch: Watch | None = None
        self._settings = Parameters(self, Settings(), lambda: self._pipeline is not None)
        self._outputs, self._diagnostics = Outputs(self), Diagnostics(self)
        self.create_service(Trigger, "tea/reset", self._reset)
        self.create_timer(1.0, self._report_idleness)
        if self._settings.values.autostart:
            for transition in self.trigger_configure, self.trigger_activate:
                if transition() != TransitionCallbackReturn.SUCCESS:
                    raise InputError(self._failure)

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._load)

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        return self._attempt(self._listen)

    def on_deactivate(self, _: LifecycleState | None) -> TransitionCallbackReturn:
        if self._watch:
            self._watch.close()
        self._watch = None
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline = None
        return self.on_deactivate(state)

    on_shutdown = on_cleanup

    def destroy_node(self) -> None:
        self.on_deactivate(None)
        super().destroy_node()

    def _attempt(self, step: Callable[[], None]) -> TransitionCallbackReturn:
        self._failure = ""
        try:
            step()
        except Exception as error:  # rclpy would swallow it without a word.
            self._failure = str(error)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _load(self) -> None:
        settings = self._settings.values
        self._intakes = {name: _INTAKES[settings.intake]() for name in settings.cameras or [""]}
        self._pipeline = Pipeline(settings, model=self._model, ledger=settings.ledger)
        self._outputs.serve(settings.arms)
        if not settings.target_frame:
            self.get_logger().warning(_WITHOUT_TARGET)

    def _listen(self) -> None:
        assert self._pipeline
        for intake in self._intakes.values():
            intake.forget_motion()
        self._watch = Watch(
            self,
            lambda: self._settings.values,
            self._pipeline,
            self._intakes,
            self._outputs,
            self._diagnostics,
        )

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            if self._pipeline:
                self._pipeline.reset()
        except InputError as error:
            response.message = str(error)
            return response
        if self._watch:
            self._watch.withdraw(WAIT)
        response.success, response.message = True, "all shoots are forgotten"
        if self._settings.values.ledger:
            response.message += ", but for those in the ledger"
        return response

    def _report_idleness(self) -> None:
        if not self._watch:
            advice = "the node is not active; configure and activate it with `ros2 lifecycle set`"
            self._diagnostics.report(WARN, self._failure or advice, {})


def main() -> int:
    return run_node(lambda: PickingNode(parameter_overrides=command_line_overrides()))


if __name__ == "__main__":
    sys.exit(main())
