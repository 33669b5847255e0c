from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..module_utils.errors import GateError
from ..modules import gate_cleanup
from ..plugin_utils.gate_action import GateAction


class ActionModule(GateAction):
    module = gate_cleanup
    controller_only = True

    def execute(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        # A misspelt gate_namespace would clean the wrong one.
        if problems := self.misspelt_variables(task_vars):
            raise GateError("\n".join(problems))
        given = {"variables": asdict(self.variables(task_vars))}
        return super().execute({**given, **self.with_connection(arguments, task_vars)}, task_vars)
