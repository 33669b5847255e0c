from __future__ import annotations

DOCUMENTATION = r"""
module: gate_cleanup
short_description: Remove what earlier runs left in the cluster
version_added: 0.1.0
description:
  - Deletes the objects in C(gate_namespace) that carry perfgate's labels, kept workloads included.
  - A run that still renews its lease is spared. A silent lease is given until it expires.
  - It always runs on the controller.
author: The perfgate maintainers
extends_documentation_fragment: perfgate.gpu.connection
attributes:
  check_mode:
    description: Lists what it would remove.
    support: full
options:
  cache:
    description: Whether to remove the model caches too, except those that a live run uses.
    type: bool
    default: false
  variables:
    description: The play's C(gate_) variables. The action plugin fills this in.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Remove leftovers and the model caches
  perfgate.gpu.gate_cleanup:
    cache: true
"""

RETURN = r"""
removed:
  description: The objects that were removed, as C(Kind/name).
  returned: always
  type: list
  elements: str
spared:
  description: The leases of live runs.
  returned: always
  type: list
  elements: str
leftovers:
  description: Objects that were deleted but had not gone within C(gate_timeout_teardown). Any entry fails the task.
  returned: always
  type: list
  elements: str
"""

from typing import Any

from ..module_utils.cluster.cleanup import clean_up
from ..module_utils.connection_options import CONNECTION_SPEC
from ..module_utils.host import run_module

ARGUMENT_SPEC: dict[str, Any] = {
    "cache": {"type": "bool", "default": False},
    "variables": {"type": "dict", "default": {}},
    **CONNECTION_SPEC,
}
run = clean_up


def main() -> None:
    run_module(run, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
