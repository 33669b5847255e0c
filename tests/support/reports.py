"""Reports with seeded, made-up figures, judged by the product's own rules."""

import random
from dataclasses import asdict

from ansible_collections.perfgate.gpu.plugins.module_utils.checks.request import Outcome
from ansible_collections.perfgate.gpu.plugins.module_utils.gate.judging import build_report
from ansible_collections.perfgate.gpu.plugins.module_utils.gate.state import Run
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.gates import plan_gates
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve
from ansible_collections.perfgate.gpu.plugins.module_utils.variables import Variables

from support.playbooks import ROOT

SHIPPED = ROOT / "recipes"
REGISTRY = Registry.load(SHIPPED)
SPECS = REGISTRY.metrics
DYNAMO, TRAINING = "h100-eks-ubuntu-inference-dynamo", "h100-eks-training"
RECIPES = {name: resolve(name, SHIPPED) for name in (DYNAMO, TRAINING)}
STARTED = 1_780_000_000
GPU = "NVIDIA-H100-80GB-HBM3"


def report_of(outcome, recipe=DYNAMO, run_id="5eed0001", tolerance=0.0, **run):
    recipe = RECIPES[recipe] if isinstance(recipe, str) else recipe
    gates = [asdict(gate) for gate in plan_gates(recipe, REGISTRY).gates]
    cluster = {"server": "https://cluster.example", "context": "lab", "version": "v1.34.1", "namespace": "perfgate"}
    state = Run(
        run_id,
        STARTED,
        "",
        variables=asdict(Variables(tolerance=tolerance, scope="fleet" if outcome.fleet else "sample")),
        recipe=recipe,
        specs=SPECS,
        gates=gates,
        outcomes={gate["check"]: asdict(outcome) for gate in gates},
        **{"cluster": cluster, **run},
    )
    return build_report(state, "0.1.0", STARTED + 252, finished=True)


def inference_metrics(throughput, ttft):
    return {
        "inference-throughput": throughput,
        "inference-throughput-per-gpu": throughput / 8,
        "inference-ttft-p50": ttft / 2,
        "inference-ttft-p99": ttft,
        "inference-itl-p50": 3.0,
        "inference-error-rate": 0.0,
    }


def inference(throughput=38000.0, ttft=128.0, scale=1.0, **changes):
    noise = random.Random(1)
    details = {
        "tool": "perfgate",
        "load": {"model": "Qwen/Qwen3-0.6B", "concurrency": 128, "input_tokens": 128, "output_tokens": 128, "gpus": 8},
        "ttft_histogram": {
            "edges_ms": [ttft * (0.3 + step / 15) for step in range(13)],
            "counts": [40, 180, 310, 220, 110, 60, 35, 20, 12, 7, 4, 2],
        },
        "timeline": [{"t": t, "tokens_per_s": throughput * noise.gauss(1, 0.02)} for t in range(1, 31)],
        "sweep": [
            {"concurrency": 32 * 2**step, "metrics": inference_metrics(throughput * share, ttft * 1.7 ** (step - 2))}
            for step, share in enumerate((0.35, 0.65, 1, 1.15))
        ],
    }
    fields = {
        "metrics": inference_metrics(throughput, ttft),
        "details": details,
        "setup": {"gpu_type": GPU, "gpus": 8, "node_count": 1, "scale": scale},
        "nodes": ["gpu-1"],
        "images": ["registry.example/runtime:1.2.1"],
        "stages": [{"name": "start-up", "seconds": 180.0}, {"name": "load", "seconds": 30.0}],
    }
    return Outcome(**{**fields, **changes})


def nccl(bandwidth=480.0, **changes):
    sizes = [2**power for power in range(10, 35)]
    details = {
        "tool": "nccl-tests",
        "spans_hosts": True,
        "groups": 1,
        "runs": 1,
        "runs_alike": True,
        "load": {"ranks": 16, "hosts": 2, "size_bytes": sizes[-1]},
        "curve": [{"size_bytes": size, "busbw": bandwidth * size / (size + 2**25)} for size in [0, *sizes]],
    }
    setup = {"gpu_type": GPU, "gpus": 16, "node_count": 2, "scale": 1.0, "fabric": "efa"}
    return Outcome(**{"metrics": {"nccl-all-reduce-bw": bandwidth}, "details": details, "setup": setup, **changes})


def fleet(size, failed=(), untested=(), per_group=256):
    noise, nodes = random.Random(2), []
    for index in range(size):
        status, value, reason = "passed", noise.gauss(480, 8), ""
        if index in failed:
            value *= 0.6
            status, reason = "failed", f"{value:.1f} GB/s with a good partner"
        elif index in untested:
            status, value, reason = "not tested", None, "is cordoned"
        node = {"name": f"gpu-{index:04}", "status": status, "reason": reason, "value": value, "metrics": {}}
        nodes.append({**node, "group": f"zone-{index // per_group}"})
    groups = [
        {"name": name, "nodes": [], "status": "passed", "reason": "", "value": 310.0, "constraints": []}
        for name in dict.fromkeys(node["group"] for node in nodes)
    ]
    table = {"nodes": nodes, "metric": "nccl-all-reduce-bw", "unit": "GB/s", "rounds": 2, "groups": groups}
    return nccl(fleet=table, violations=[f"{len(failed)} of {size} nodes failed"] if failed else [])
