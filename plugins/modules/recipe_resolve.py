#!/usr/bin/python
from __future__ import annotations

DOCUMENTATION = r"""
module: recipe_resolve
short_description: Resolve a recipe from overlays and mixins
version_added: "0.1.0"
author: The perfgate maintainers
description:
  - Merges the overlays that a name, a file or criteria select, by aicr's rules, and records which overlay set each
    check and constraint.
  - Fails, with the file and line, on a malformed recipe or an unknown check or metric.
    A recipe that lacks a required gate still resolves; M(perfgate.gpu.recipe_catalog) finds those.
extends_documentation_fragment: [perfgate.gpu.catalog]
options:
  recipe:
    description:
      - An overlay's name, or the path of an overlay or of a file that C(aicr recipe) wrote.
      - Or criteria (C(service), C(accelerator), C(os), C(intent), C(platform), C(nodes)), as a mapping, as JSON, or as
        text such as V(service=eks,accelerator=h100,intent=training).
    type: raw
    required: true
  show:
    description:
      - Print the recipe with its sources, and the runtime or fabric of each gate.
      - O(runtimes) and O(fabrics) affect only this text.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Resolve a shipped recipe
  perfgate.gpu.recipe_resolve:
    recipe: h100-eks-ubuntu-inference-dynamo
  register: resolved

- name: Resolve criteria with private overlays, and print the result
  perfgate.gpu.recipe_resolve:
    recipe: {service: eks, accelerator: gb200, intent: inference}
    paths: [./overlays]
    show: true
"""

RETURN = r"""
recipe:
  description: The recipe, in the shape of aicr's RecipeResult.
  returned: success
  type: dict
  contains:
    metadata:
      description: C(name), and C(appliedOverlays) in the order in which they were applied.
      type: dict
    criteria:
      description: The criteria that are not C(any).
      type: dict
    constraints:
      description: Readiness constraints, each with C(name), C(value) and the C(source) overlay.
      type: list
      elements: dict
    componentRefs:
      description: The components, disabled ones included.
      type: list
      elements: dict
    validation:
      description:
        - By phase, C(checks), C(checkSources) and C(constraints), and C(timeout) and C(nodeSelection) where stated.
      type: dict
"""

from typing import Any

from ..module_utils.host import Host, run_module
from ..module_utils.recipe.inspection import CATALOG_OPTIONS, resolve_recipe

ARGUMENT_SPEC = {
    "recipe": {"type": "raw", "required": True},
    "show": {"type": "bool", "default": False},
    **CATALOG_OPTIONS,
}


def run(params: dict[str, Any], host: Host) -> dict[str, Any]:
    return resolve_recipe(params, host)


def main() -> None:
    run_module(run, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
