"""Turns `gate_results` into outcomes: a tool's own file, or an earlier report to judge again."""

from __future__ import annotations

from pathlib import Path

from ..checks.request import Data, Outcome
from ..errors import GateError
from ..recipe.gates import Gate
from ..report.stored import is_report, load_report
from ..results.saved import misfits, read_saved
from ..verdict.node_facts import is_other_gpu
from .settings import ANY_CHECK

STATED = {
    "model": "inference-model",
    "input_tokens": "inference-input-tokens",
    "output_tokens": "inference-output-tokens",
    "nodes": "nccl-nodes",
}
CARRIED = (
    *("metrics", "details", "errors", "violations"),
    *("runtime", "setup", "nodes", "left_out", "images", "fleet", "partial"),
)


def saved_outcome(gate: Gate, files: dict[str, str], gpus: int, accelerator: str, accelerators: Data) -> Outcome:
    given = files.get(gate.check) or files.get(ANY_CHECK)
    if not given:
        raise GateError(f"gate_results has no file for {gate.check}. Add one, or name the check in gate_skip.")
    path = Path(given).expanduser()
    if is_report(path):
        outcome = _from_report(path, gate.check)
        node = {"metadata": {"labels": {"nvidia.com/gpu.product": outcome.setup.get("gpu_type") or ""}}}
        if accelerator != "any" and is_other_gpu(node, accelerator, accelerators):
            outcome.errors.append(
                f"It was measured on {outcome.setup['gpu_type']}, and the recipe is for {accelerator}."
            )
    else:
        outcome = Outcome().absorb(read_saved(path, gate.check, gpus))
        outcome.setup["gpus"] = gpus if gate.kind == "inference" else None
    stated = {key: gate.settings[name] for key, name in STATED.items() if name in gate.settings}
    if per_gpu := gate.settings.get("inference-concurrency-per-gpu"):
        stated["concurrency"] = per_gpu * (outcome.setup.get("gpus") or gpus)
    try:
        errors = outcome.errors or misfits(gate.check, outcome.details, stated)
    except KeyError as error:
        errors = [f"The report is damaged: the details of {gate.check} lack {error}."]
    outcome.errors = [f"{path}: {error}" for error in errors]
    return outcome


def _from_report(path: Path, check: str) -> Outcome:
    report = load_report(path)
    entry = next((entry for entry in report["checks"] if entry["name"] == check), None)
    if entry is None or entry["status"] == "skipped":
        raise GateError(f"The report {path} has no measurement for {check}.")
    outcome = Outcome(**{key: entry[key] for key in CARRIED if entry.get(key) is not None})
    if entry["status"] == "error" and "errors" not in entry:
        outcome.errors = [entry.get("reason") or "The check erred."]
    outcome.notes.append(f"Measured by run {report['run_id']} at {report.get('started')}, and judged again here.")
    if outcome.fleet:
        outcome.notes.append("The fleet's worst figures were judged again; each node keeps its earlier verdict.")
    return outcome
