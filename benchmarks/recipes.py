"""Times loading, resolving and linting catalogs of 100 and 1,000 overlays."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import yaml
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.catalog import load_catalog
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.lint import lint
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.registry import Registry
from ansible_collections.perfgate.gpu.plugins.module_utils.recipe.resolve import resolve

ROOT = Path(__file__).parents[1]
SHIPPED = ROOT / "recipes"
AICR = ROOT.parent / "shared" / "data" / "aicr-2026-07"
CHAIN = {"accelerator": "h100", "intent": "training", "os": "ubuntu", "platform": "kubeflow"}
REPEATS = 7


def write_catalog(folder: Path, size: int) -> str:
    """Chains of five overlays about as heavy as aicr's. Every other chain lacks its gate. Returns a leaf's name."""
    for number in range(size):
        site, depth = divmod(number, len(CHAIN) + 1)
        limits = [{"name": "nccl-fabric", "value": "generic"}, {"name": "nccl-all-reduce-bw", "value": ">= 300"}]
        spec = {
            "base": f"overlay-{number - 1}" if depth else None,
            "criteria": {"service": f"site{site}", **dict(list(CHAIN.items())[:depth])},
            "constraints": [{"name": "K8s.server.version", "value": f">= 1.{30 + depth}"}],
            "componentRefs": [
                {"name": f"part-{depth + index}", "dependencyRefs": ["a", "b"], "overrides": {"x": {"y": depth}}}
                for index in range(3)
            ],
            "validation": {
                "conformance": {"checks": [f"check-{index}" for index in range(8)]},
                "performance": {"checks": ["nccl-all-reduce-bw"], "constraints": limits} if site % 2 else None,
            },
        }
        header = {"apiVersion": "perfgate.gpu/v1", "kind": "RecipeMetadata", "metadata": {"name": f"overlay-{number}"}}
        (folder / f"{number}.yaml").write_text(yaml.safe_dump({**header, "spec": spec}))
    return f"overlay-{size - 1}"


def lint_folder(folder: Path) -> None:
    registry = Registry.load(SHIPPED)
    lint(load_catalog(SHIPPED, registry, str(folder)), registry)


def best_seconds(work: Callable[[], object]) -> float:
    """CPU time, so that a busy machine does not count."""
    timings = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        timings.append(time.process_time() - start)
    return min(timings)


def report(title: str, folder: Path, recipe: str) -> None:
    resolving = best_seconds(partial(resolve, recipe, SHIPPED, str(folder)))
    linting = best_seconds(partial(lint_folder, folder))
    print(f"{title:<24} load and resolve {resolving:6.3f} s    load and lint {linting:6.3f} s")


def main() -> None:
    for size in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            report(f"{size} overlays", Path(folder), write_catalog(Path(folder), size))
    if AICR.is_dir():
        report("aicr, 98 overlays", AICR, "h100-eks-ubuntu-inference-dynamo")


if __name__ == "__main__":
    main()
