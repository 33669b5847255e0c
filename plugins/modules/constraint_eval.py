#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: constraint_eval
short_description: Judge measured values against limits
version_added: "0.1.0"
author: The perfgate maintainers
description:
  - Gives one verdict for each constraint. A missing, NaN or infinite value never satisfies a limit.
  - The metrics of this collection's checks have known units, so a limit may use any unit of the same kind.
    Other names are judged too. Those of the form C(Type.subtype.key) compare as versions or text.
options:
  constraints:
    description:
      - Each has a C(name) and a C(value) such as V(>= 5000), V(<= 0.2 s) or V(>= 1.32, < 1.35), and may have C(unit),
        C(severity), C(remediation), C(provisional) and a JMESPath C(query).
      - Settings such as C(inference-model) get the status C(skipped), so a recipe's list can be passed whole.
      - A list with no limit is an error. No limit is added, so state one for C(inference-error-rate).
      - Quote versions. Ansible reads an unquoted V(24.10) as V(24.1).
    type: list
    elements: dict
    required: true
  metrics:
    description: The measured values by name.
    type: dict
    required: true
  details:
    description: A check's full results, for constraints that have a C(query).
    type: dict
  tolerance:
    description: Slack on numeric floors and ceilings, such as V(10%) or V(0.1). None by default.
    type: raw
  fail_on_violation:
    description: Fail the task unless RV(passed) is true. A malformed constraint always fails it.
    type: bool
    default: true
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Returns what has changed in diff mode.
    support: none
notes:
  - Runs on the controller whatever the task's host.
"""

EXAMPLES = r"""
- name: Gate on a measurement
  perfgate.gpu.constraint_eval:
    metrics: "{{ measured.metrics }}"
    constraints:
      - {name: inference-throughput, value: ">= 5000"}
      - {name: inference-ttft-p99, value: "<= 0.2 s"}
      - {name: inference-error-rate, value: "<= 0"}

- name: Judge a figure of your own and carry on
  perfgate.gpu.constraint_eval:
    metrics: {checkpoint-time: 41.5}
    constraints:
      - {name: checkpoint-time, value: "<= 1 min", unit: s}
    tolerance: 10%
    fail_on_violation: false
  register: judged
"""

RETURN = r"""
passed:
  description: Whether every value was measured and every limit that is not a warning holds.
  returned: when the constraints are well formed
  type: bool
verdicts:
  description: One for each constraint, in order.
  returned: when the constraints are well formed
  type: list
  elements: dict
  contains:
    name:
      description: The constraint's name.
      type: str
    status:
      description: V(passed), V(failed), V(error) where there is no valid value, or V(skipped) for a setting.
      type: str
    expected:
      description: The limit as written.
      type: str
    limit:
      description: The effective number, in the metric's unit and with the tolerance. For a range, the nearer bound.
      type: float
    actual:
      description: The measured number or text, or null.
      type: raw
    margin:
      description: The distance from the limit as a share of it. Positive is good.
      type: float
    reason:
      description: Why the status is not V(passed).
      type: str
"""

from typing import Any

from ..module_utils.host import Host, run_module
from ..module_utils.recipe.evaluation import evaluate

ARGUMENT_SPEC = {
    "constraints": {"type": "list", "elements": "dict", "required": True},
    "metrics": {"type": "dict", "required": True},
    "details": {"type": "dict"},
    "tolerance": {"type": "raw"},
    "fail_on_violation": {"type": "bool", "default": True},
}


def run(params: dict[str, Any], host: Host) -> dict[str, Any]:
    return evaluate(params, host)


def main() -> None:
    run_module(run, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
