from __future__ import annotations

from ..modules import recipe_resolve
from ..plugin_utils.action_base import ModuleAction


class ActionModule(ModuleAction):
    module = recipe_resolve
    controller_only = True
