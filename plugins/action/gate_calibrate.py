from __future__ import annotations

from ..modules import gate_calibrate
from ..plugin_utils.action_base import ModuleAction


class ActionModule(ModuleAction):
    module = gate_calibrate
    controller_only = True
