"""What a module may ask of the process that runs it, on the controller or on a delegate."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .errors import GateError


@dataclass(frozen=True)
class Host:
    check_mode: bool = False
    # Prints at once on the controller; a delegate has no live channel.
    say: Callable[[str], None] = lambda text: None
    # The collection's recipes/ folder, which exists on the controller alone.
    shipped: Path = Path("recipes")


def run_module(
    run: Callable[[dict[str, Any], Host], dict[str, Any]], argument_spec: dict[str, Any], **rules: Any
) -> None:
    """The body of every module's main()."""
    module = AnsibleModule(argument_spec=argument_spec, supports_check_mode=True, **rules)
    try:
        result = run(module.params, Host(check_mode=module.check_mode))
    except GateError as error:
        result = {"failed": True, "msg": str(error)}
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)
