from __future__ import annotations

DOCUMENTATION = r"""
module: gate_verdict
short_description: Judge a validation run and write its reports
version_added: 0.1.0
description:
  - Holds what the run measured against the recipe's limits, writes the reports and prints the verdict.
  - It returns the verdict without failing, so that the play can publish its artifacts first.
  - It always runs on the controller.
author: The perfgate maintainers
attributes:
  check_mode:
    description: Lists what would stop the run, and writes nothing.
    support: full
options:
  run:
    description: As M(perfgate.gpu.gate_plan) returned it.
    type: dict
    required: true
  steps:
    description: As M(perfgate.gpu.gate_plan) returned them.
    type: list
    elements: dict
    required: true
  failures:
    description: The message of each role that failed, by check.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Judge the run
  perfgate.gpu.gate_verdict:
    run: "{{ plan.run }}"
    steps: "{{ plan.steps }}"
  register: verdict
  failed_when: not verdict.passed
"""

RETURN = r"""
status:
  description: The report's status.
  returned: success
  type: str
  sample: failed
passed:
  description: Whether the play may pass.
  returned: success
  type: bool
reason:
  description: One line for each thing that blocks.
  returned: success
  type: str
report_path:
  description: The path of C(report.json).
  returned: success
  type: str
artifacts:
  description: The verdict and the metrics, for M(ansible.builtin.set_stats).
  returned: success
  type: dict
"""

from typing import Any

from ..module_utils.gate.conclusion import conclude
from ..module_utils.host import run_module

ARGUMENT_SPEC: dict[str, Any] = {
    "run": {"type": "dict", "required": True},
    "steps": {"type": "list", "elements": "dict", "required": True},
    "failures": {"type": "dict", "default": {}},
}
run = conclude


def main() -> None:
    run_module(run, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
