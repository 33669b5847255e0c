from __future__ import annotations

from ..modules import constraint_eval
from ..plugin_utils.action_base import ModuleAction


class ActionModule(ModuleAction):
    module = constraint_eval
    controller_only = True
