from __future__ import annotations

from typing import Any

from ..module_utils.gate.settings import NAMES
from ..modules import gate_plan
from ..plugin_utils.gate_action import GateAction


class ActionModule(GateAction):
    module = gate_plan
    controller_only = True

    def execute(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        given = {"variables": self.values_of(NAMES, task_vars), "problems": self.misspelt_variables(task_vars)}
        return super().execute({**given, **self.with_connection(arguments, task_vars)}, task_vars)
