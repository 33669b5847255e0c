from __future__ import annotations

from typing import Any

from ..module_utils.gate.conclusion import record_outcome
from ..module_utils.gate.handover import handover
from ..modules import perf_check
from ..plugin_utils.action_base import SHIPPED
from ..plugin_utils.gate_action import GateAction


class ActionModule(GateAction):
    module = perf_check

    def execute(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        step = self.values_of(["gate_step"], task_vars).get("gate_step")
        gate = handover(arguments, self.variables(task_vars), step, SHIPPED)
        result = super().execute({**self.with_connection(arguments, task_vars), "gate": gate}, task_vars)
        if step and not self._task.check_mode:
            record_outcome(step, result)
        if step and result.get("failed"):
            # Ansible prints a failed task's whole result, and the report has it all.
            return {"failed": True, "changed": result.get("changed", False), "msg": result.get("msg")}
        return result
