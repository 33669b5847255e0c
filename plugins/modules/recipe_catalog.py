#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: recipe_catalog
short_description: List or lint a catalog of recipes
version_added: "0.1.0"
author: The perfgate maintainers
description:
  - Prints the recipes of a catalog with their gates, or with O(lint=true) every fault in them.
  - Fails on any finding. A listing has findings only for overlays that do not resolve.
extends_documentation_fragment: [perfgate.gpu.catalog]
options:
  lint:
    description:
      - Look also for missing gates, gates that could never run and limits that could never fail.
    type: bool
    default: false
  recipe:
    description:
      - With O(lint=true), lint this recipe alone. It takes the forms that M(perfgate.gpu.recipe_resolve) does.
    type: raw
  report_dir:
    description:
      - With O(lint=true), write the findings to C(lint.json) in this folder. Nothing is written in check mode.
    type: path
"""

EXAMPLES = r"""
- name: List the shipped recipes
  perfgate.gpu.recipe_catalog:
  register: listing

- name: Lint private overlays together with the shipped catalog
  perfgate.gpu.recipe_catalog:
    lint: true
    paths: [./overlays]
    report_dir: ./reports
"""

RETURN = r"""
recipes:
  description: Each recipe's C(name), C(criteria), performance C(checks), and C(by_name_only).
  returned: when O(lint=false)
  type: list
  elements: dict
findings:
  description: Each finding's C(recipe), C(rule) and C(message). The message starts with the file and line.
  returned: when the folders could be read
  type: list
  elements: dict
"""

from typing import Any

from ..module_utils.host import Host, run_module
from ..module_utils.recipe.inspection import CATALOG_OPTIONS, inspect_catalog

ARGUMENT_SPEC = {
    "lint": {"type": "bool", "default": False},
    "recipe": {"type": "raw"},
    "report_dir": {"type": "path"},
    **CATALOG_OPTIONS,
}


def run(params: dict[str, Any], host: Host) -> dict[str, Any]:
    return inspect_catalog(params, host)


def main() -> None:
    run_module(run, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
