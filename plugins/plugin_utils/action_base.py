"""Runs a module inside the controller's process when the task is local, and ships it otherwise."""

from __future__ import annotations

import os
from pathlib import Path
from types import ModuleType
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.parameters import remove_values
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils.errors import GateError
from ..module_utils.host import Host

SHIPPED = Path(__file__).parents[2] / "recipes"


class ModuleAction(ActionBase):  # type: ignore[misc]
    """A subclass names its `module`, which has ARGUMENT_SPEC, run(params, host) and optionally RULES."""

    module: ModuleType
    # Set for modules that read the controller's recipes or report folder.
    controller_only: bool = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            return self.execute(dict(self._task.args), task_vars or {})
        except GateError as error:
            return {"failed": True, "msg": str(error)}

    def execute(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if self.controller_only or self._connection.transport == "local":
            return self._run_here(arguments)
        return dict(self._execute_module(module_args=arguments, task_vars=task_vars))

    def _run_here(self, arguments: dict[str, Any]) -> dict[str, Any]:
        # The task's `environment`, as a shipped module would see it. This process ends with the task.
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        os.environ.update({name: str(value) for name, value in environment.items()})
        validator = ArgumentSpecValidator(self.module.ARGUMENT_SPEC, **getattr(self.module, "RULES", {}))
        checked = validator.validate(arguments)
        if checked.error_messages:
            return {"failed": True, "msg": remove_values("; ".join(checked.error_messages), checked._no_log_values)}
        host = Host(check_mode=bool(self._task.check_mode), say=Display().display, shipped=SHIPPED)
        try:
            return {"changed": False, **self.module.run(checked.validated_parameters, host)}
        except GateError as error:
            return {"failed": True, "msg": str(error)}
