from __future__ import annotations

DOCUMENTATION = r"""
module: gate_plan
short_description: Plan a validation run
version_added: 0.1.0
description:
  - The first task of the C(validate) playbook. It resolves the recipe, checks the variables and readiness,
    and returns a step for each check that a role must run.
  - It writes a report that says C(interrupted), which M(perfgate.gpu.gate_verdict) replaces.
  - A problem does not fail this task. It is kept for the verdict, so that it is reported like any other.
  - It always runs on the controller.
author: The perfgate maintainers
extends_documentation_fragment: perfgate.gpu.connection
attributes:
  check_mode:
    description: Plans and reads the cluster, but writes no report.
    support: full
options:
  recipe:
    description: An overlay's name, a file, or a mapping of criteria.
    type: raw
  repeats:
    description: How many times to repeat an inference load on its deployment.
    type: int
    default: 1
  enforce:
    description: Whether a violated limit fails the play. An error always does.
    type: bool
    default: true
  variables:
    description: The play's C(gate_) variables. The action plugin fills this in.
    type: dict
    default: {}
  problems:
    description: Misspelt variables. The action plugin fills this in.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Plan a run
  perfgate.gpu.gate_plan:
    recipe: h100-eks-ubuntu-inference-nim
  register: plan
"""

RETURN = r"""
steps:
  description: One for each check to run, with its C(check) and C(role). The role receives it as C(gate_step).
  returned: success
  type: list
  elements: dict
run:
  description: Identifies the run to M(perfgate.gpu.gate_verdict).
  returned: success
  type: dict
"""

from typing import Any

from ..module_utils.connection_options import CONNECTION_SPEC
from ..module_utils.gate.plan import plan
from ..module_utils.host import run_module

ARGUMENT_SPEC: dict[str, Any] = {
    "recipe": {"type": "raw"},
    "repeats": {"type": "int", "default": 1},
    "enforce": {"type": "bool", "default": True},
    "variables": {"type": "dict", "default": {}},
    "problems": {"type": "list", "elements": "str", "default": []},
    **CONNECTION_SPEC,
}
run = plan


def main() -> None:
    run_module(run, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
