"""The base of the actions that follow the play's `gate_` variables."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import yaml

from ..module_utils.errors import GateError
from ..module_utils.gate.settings import NAMES, OTHER_NAMES, PREFIX, misspelt, read_variables
from ..module_utils.variables import Variables
from .action_base import SHIPPED, ModuleAction

ROLES = SHIPPED.parent / "roles"


class GateAction(ModuleAction):
    def values_of(self, names: Iterable[str], task_vars: dict[str, Any]) -> dict[str, Any]:
        """Those of these variables that are set, templated, in plain types."""
        values = {name: self._templar.template(task_vars[name]) for name in names if name in task_vars}
        return dict(json.loads(json.dumps(values, default=str)))

    def variables(self, task_vars: dict[str, Any]) -> Variables:
        variables, problems = read_variables(self.values_of(NAMES, task_vars))
        if problems:
            raise GateError("\n".join(problems))
        return variables

    def with_connection(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        given = self.values_of(("kubeconfig", "context"), task_vars)
        return {**{name: value for name, value in given.items() if value}, **arguments}

    def misspelt_variables(self, task_vars: dict[str, Any]) -> list[str]:
        roles = [role for role in ROLES.iterdir() if role.name.endswith("_perf")]
        prefixes = (PREFIX, *(f"{role.name}_" for role in roles))
        given = [name for name in task_vars if name.startswith(prefixes)]
        known = [*NAMES, *OTHER_NAMES, *(f"{role.name}_result" for role in roles)]
        for role in roles:
            if any(name.startswith(role.name) for name in given):
                known += yaml.load((role / "defaults" / "main.yml").read_bytes(), yaml.CSafeLoader)
        return misspelt(given, known)
