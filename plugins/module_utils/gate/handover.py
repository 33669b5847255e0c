"""Gathers on the controller what perf_check needs from there, since the module may run on a delegate."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from ..checks.request import INFERENCE, Data, Step
from ..errors import GateError, did_you_mean
from ..recipe.registry import Registry
from ..variables import Variables
from .state import new_run


def handover(arguments: Data, variables: Variables, step: Data | None, shipped: Path) -> Data:
    check, workload = arguments.get("check"), arguments.get("workload")
    if step is None:
        if variables.scope == "fleet" and workload:
            raise GateError(
                "gate_scope=fleet judges each node by a recipe's limits, so it needs the validate playbook."
            )
        run = new_run(variables.report_dir)
        step = asdict(Step(str(check), run.run_id, run.started, run.report_dir, model=variables.model))
    elif step["check"] != check:
        raise GateError(f"The role {step['role']} must run the check {step['check']}, not {check}.")
    gate = {"step": step, "variables": {**asdict(variables), "endpoint": ""}}
    if isinstance(workload, dict) and check != INFERENCE:
        fabrics, name = (
            Registry.load(shipped, variables.runtimes, variables.fabrics).fabrics,
            workload.get("fabric") or "",
        )
        if name not in fabrics:
            raise GateError(f"Set nccl_perf_fabric to one of: {', '.join(fabrics)}.{did_you_mean(name, fabrics)}")
        gate["fabric"] = fabrics[name]
    return gate
