"""Every `gate_` variable, with its type and default. docs/variables.md explains them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

# The parser goes by these names.
Seconds = float
Share = float
Count = int
Names = list[str]
Labels = dict[str, str]
Objects = list[dict[str, Any]]
Table = dict[str, Any]
Files = dict[str, str]

MINUTE = 60.0


@dataclass
class Variables:
    catalog: str = ""
    recipe_paths: Names = field(default_factory=list)
    runtimes: Table = field(default_factory=dict)
    fabrics: Table = field(default_factory=dict)

    endpoint: str = ""
    service: str = ""
    results: Files = field(default_factory=dict)
    gpus: Count = 1
    model: str = ""

    tolerance: Share = 0.0
    skip: Names = field(default_factory=list)
    baseline: str = ""
    baseline_margin: Share | None = None
    baseline_latency_margin: Share | None = None
    report_dir: str = ""

    scope: str = "sample"
    max_nodes: Count = 64
    peer_margin: Share | None = None
    rerun: str = ""

    namespace: str = "perfgate"
    nodes: Names = field(default_factory=list)
    exclude_nodes: Names = field(default_factory=list)
    node_selector: Labels = field(default_factory=dict)
    tolerations: Objects = field(default_factory=list)
    pull_secrets: Names = field(default_factory=list)
    load_image: str = "docker.io/library/python:3.12.11-slim"
    load_resources: Table = field(default_factory=lambda: {"requests": {"cpu": "500m", "memory": "256Mi"}})

    cache: bool = True
    cache_class: str = ""
    cache_size: str = "100Gi"
    cache_access_mode: str = "ReadWriteOnce"
    cache_max_volumes: Count = 4

    keep: bool = False
    keep_for: Seconds = 30 * MINUTE
    # Plus the pods' grace period, a minute at most, this frees a dead run's GPUs within three minutes.
    lease: Seconds = 100.0

    timeout: Seconds = 240 * MINUTE
    timeout_api: Seconds = 90.0
    timeout_queue: Seconds = 30 * MINUTE
    timeout_operator: Seconds = 30.0
    timeout_schedule: Seconds = 5 * MINUTE
    timeout_pull: Seconds = 20 * MINUTE
    timeout_download: Seconds = 30 * MINUTE
    timeout_startup: Seconds = 30 * MINUTE
    timeout_first_reply: Seconds = 5 * MINUTE
    timeout_load: Seconds = 30 * MINUTE
    timeout_nccl: Seconds = 10 * MINUTE
    timeout_teardown: Seconds = 3 * MINUTE
