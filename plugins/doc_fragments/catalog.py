from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  catalog:
    description:
      - A folder that replaces the shipped overlays and mixins, such as the C(recipes/) folder of an aicr checkout.
    type: path
  paths:
    description:
      - Folders of private overlays and mixins, laid over the catalog.
      - One with the name of a catalog entry replaces that entry.
    type: list
    elements: path
  runtimes:
    description:
      - Inference runtimes by name, merged over the shipped ones. Each has a C(check), a C(role) and a C(component).
    type: dict
  fabrics:
    description:
      - NCCL fabrics by name, merged over the shipped ones.
    type: dict
attributes:
  check_mode:
    description: Can run in check mode.
    support: full
  diff_mode:
    description: Returns what has changed in diff mode.
    support: none
notes:
  - Runs on the controller whatever the task's host. Relative paths start at the folder where Ansible was started.
"""
