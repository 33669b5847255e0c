"""Whether two runs of a check measured the same thing, and whether a run can serve as a reference."""

from __future__ import annotations

from typing import Any

from .text import Data, one_line, shorten

_LOAD = {
    "model": "model",
    "concurrency": "concurrency",
    "requests": "requests",
    "input_tokens": "input tokens",
    "output_tokens": "output tokens",
    "gpus": "GPUs under load",
    "ranks": "ranks",
    "hosts": "hosts",
    "size_bytes": "message size",
}
_SETUP = {"gpu_type": "GPU type", "node_count": "node count", "fabric": "fabric", "routing_mode": "routing mode"}


def conditions(check: Data) -> dict[str, Any]:
    """What must be equal for two measurements to be compared, by its name for the user."""
    details, setup = check.get("details") or {}, check.get("setup") or {}
    load = details.get("load") or {}
    return {
        **{label: load.get(key) for key, label in _LOAD.items()},
        **{label: setup.get(key) for key, label in _SETUP.items()},
        "runtime": check.get("runtime"),
        "tool": details.get("tool"),
        "scope": "fleet" if check.get("fleet") else "sample",
    }


def differences(first: Data, second: Data, first_name: str, second_name: str) -> list[str]:
    theirs = conditions(second)
    return [
        f"{label} ({_shown(value)} in {first_name}, {_shown(theirs[label])} in {second_name})"
        for label, value in conditions(first).items()
        if value != theirs[label]
    ]


def flaw(report: Data, check: Data) -> str:
    """Why this check's numbers must not become anyone's limit; empty if they may. A missed limit is no flaw."""
    if check["status"] in ("error", "skipped"):
        return f"its {check['name']} has the status {check['status']}{_because(check.get('reason'))}"
    if report["status"] == "error":
        return f"it ended in an error{_because(report.get('reason'))}"
    if check.get("violations"):
        return f"its {check['name']} found a fault{_because(check['violations'][0])}"
    for verdict in check["constraints"]:
        if verdict["name"] == "inference-error-rate" and verdict["status"] == "failed":
            return f"too many of its requests failed{_because(verdict.get('reason'))}"
    return ""


def _shown(value: object) -> str:
    return "unknown" if value is None else one_line(value)


def _because(reason: str | None) -> str:
    return f" ({shorten(one_line(reason), 200)})" if reason else ""
