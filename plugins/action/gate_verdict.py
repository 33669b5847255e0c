from ..modules import gate_verdict
from ..plugin_utils.action_base import ModuleAction


class ActionModule(ModuleAction):
    module = gate_verdict
    controller_only = True
