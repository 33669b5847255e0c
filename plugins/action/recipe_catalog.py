from __future__ import annotations

from ..modules import recipe_catalog
from ..plugin_utils.action_base import ModuleAction


class ActionModule(ModuleAction):
    module = recipe_catalog
    controller_only = True
