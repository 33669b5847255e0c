#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: gate_calibrate
short_description: Write a recipe whose limits follow from measured runs
version_added: "0.1.0"
author: The perfgate maintainers
description:
  - Reads the reports of at least three runs of one recipe, and writes an overlay on that recipe. Each limit follows
    from the measured spread and has its origin in a comment. A report with repeated loads counts as that many runs.
  - Where the catalog has no overlay equal to the measured recipe, the file holds the whole resolved recipe.
  - Fails on runs that erred, that differ in model, load or hardware, or that are too noisy.
  - Runs on the controller.
attributes:
  check_mode:
    description: Returns the text and writes nothing.
    support: full
options:
  reports:
    description:
      - Paths of C(report.json) files, of runs' folders, or of folders that hold runs' folders.
      - A list, or one string with commas between the paths.
    type: list
    elements: str
    required: true
  output:
    description:
      - The file to write, or a folder for C(RECIPE-calibrated.yaml). By default that file is in the current folder.
      - A file that this module did not write is never replaced.
    type: str
    default: ""
  catalog:
    description: A folder that replaces the shipped overlays and mixins, as in the measured runs.
    type: str
  paths:
    description: Folders of private overlays, as in the measured runs.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Calibrate from three runs
  perfgate.gpu.gate_calibrate:
    reports: [reports/monday, reports/tuesday, reports/wednesday]
    output: overlays/
  register: calibrated
"""

RETURN = r"""
path:
  description: The file's absolute path. Give it to the validate playbook as C(recipe).
  returned: success
  type: str
overlay:
  description: The file's text.
  returned: success
  type: str
"""

from typing import Any

from ..module_utils.host import Host, run_module
from ..module_utils.report.calibration import write_calibration

ARGUMENT_SPEC = {
    "reports": {"type": "list", "elements": "str", "required": True},
    "output": {"type": "str", "default": ""},
    "catalog": {"type": "str"},
    "paths": {"type": "list", "elements": "str", "default": []},
}


def run(params: dict[str, Any], host: Host) -> dict[str, Any]:
    return write_calibration(params, host)


def main() -> None:
    run_module(run, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
