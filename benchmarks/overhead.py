"""What a run costs beyond its measurement: validate.yml on saved results, and the time that GPUs are held idle.

GPUs are idle from the moment the last worker is ready until the workers' deletion is requested, less the load itself.
Both moments come from a watch of our own. There is no warm-up, and the stand-in all-reduce lasts a set time, so the
first probe, the launcher's start and mpirun's all count as idle.
"""

import json
import statistics
import tempfile
import threading
import time
from pathlib import Path

from sandbox.cluster import Sandbox

from .playbook import nccl_log, run_playbook

PAIRS = 9
RUNS = 3
ALL_REDUCE_S = 1.0
RECIPES = ("h100-eks-ubuntu-inference-nim", "h100-eks-ubuntu-inference-dynamo", "h100-eks-training")


def saved_results(folder: Path) -> None:
    empty, log = folder / "empty.yml", folder / "slurm.out"
    empty.write_text("- {hosts: localhost, gather_facts: false, tasks: []}\n")
    log.write_text(nccl_log(["a", "b"], 8, 400))
    variables = {"recipe": "h100-eks-training", "gate_results": log, "gate_report_dir": folder / "saved"}
    pairs = [(run_playbook(empty, {}).wall_s, run_playbook("validate.yml", variables).wall_s) for _ in range(PAIRS)]
    bare, judged = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"validate.yml on a saved log: {judged:.2f} s; an empty playbook: {bare:.2f} s; ratio {judged / bare:.2f}")


def idle_gpus(sandbox: Sandbox, recipe: str, folder: Path) -> tuple[float, float]:
    """The idle time, and the whole run's."""
    ready: dict[str, float] = {}
    deleted: list[float] = []
    stop = threading.Event()

    def watch() -> None:
        for _, pod in sandbox.api.follow(["/api/v1/pods"], stop, labelSelector="perfgate.gpu/part=server"):
            if "deletionTimestamp" in pod["metadata"]:
                deleted.append(time.monotonic())
            elif any(c["type"] == "Ready" and c["status"] == "True" for c in pod["status"].get("conditions", [])):
                ready.setdefault(pod["metadata"]["name"], time.monotonic())

    settings = [] if "training" in recipe else [{"name": "inference-warmup-requests", "value": 0}]
    spec = {"base": recipe, "validation": {"performance": {"constraints": settings or None}}}
    overlay = folder / "overlay.json"
    header = {"apiVersion": "perfgate.gpu/v1", "kind": "RecipeMetadata", "metadata": {"name": "timed"}}
    overlay.write_text(json.dumps({**header, "spec": spec}))
    threading.Thread(target=watch, daemon=True).start()
    cost = run_playbook(
        "validate.yml", {"recipe": overlay, "kubeconfig": sandbox.kubeconfig, "gate_report_dir": folder}
    )
    stop.set()
    details = json.loads((folder / "report.json").read_bytes())["checks"][0]["details"]
    return deleted[0] - max(ready.values()) - details.get("duration_s", ALL_REDUCE_S), cost.wall_s


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        saved_results(folder)
        if reason := Sandbox.unavailable():
            print(f"Idle GPU time is not measured: {reason}.")
            return
        sandbox = Sandbox(folder / "state")
        sandbox.up()
        try:
            sandbox.set_faults("*", {"nccl_duration": ALL_REDUCE_S})
            for recipe in RECIPES:
                idle, whole = zip(*(idle_gpus(sandbox, recipe, folder) for _ in range(RUNS)), strict=True)
                run_s = statistics.median(whole)
                print(f"{recipe}: GPUs idle {min(idle):.1f} to {max(idle):.1f} s of a {run_s:.1f} s run")
        finally:
            sandbox.down()


if __name__ == "__main__":
    main()
