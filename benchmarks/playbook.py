"""Runs ansible-playbook for the benchmarks, and accounts for its time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    # Of the largest process, which is the worker that runs the check.
    peak_mb: float


def run_playbook(playbook: str | Path, variables: Mapping[str, object], *flags: str) -> Cost:
    command = [Path(sys.executable).with_name("ansible-playbook"), playbook, "-e", json.dumps(variables, default=str)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("K8S_AUTH_", "HF_TOKEN"))}
    with tempfile.TemporaryFile("w+") as log:
        start = time.monotonic()
        process = subprocess.Popen(
            [*map(str, command), *flags],
            cwd=ROOT,
            env={**environment, "NGC_API_KEY": "a-key-for-the-stand-in"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - start
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read())
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def nccl_log(hosts: list[str], gpus: int, bandwidth: float) -> str:
    ranks = list(enumerate(host for host in hosts for _ in range(gpus)))
    algorithm_bandwidth = bandwidth * len(ranks) / (2 * (len(ranks) - 1))
    figures = f"100.0  {algorithm_bandwidth:.2f}  {bandwidth:.2f}  0"
    lines = [
        f"# nThread 1 nGpus 1 minBytes 1024 maxBytes {2**34} step: 2(factor) warmup iters: 5 iters: 20 validation: 1",
        *(f"#  Rank {rank} Group  0 Pid  7 on {host} device  {rank % gpus} [0x53] NVIDIA H100" for rank, host in ranks),
        *(f"{host}:{rank}:{rank} [{rank % gpus}] NCCL INFO Using network AWS Libfabric" for rank, host in ranks),
        "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong",
        *(f"   {2**power}  {2**power // 4}  float  sum  -1  {figures}  {figures}" for power in range(10, 35)),
        "# Out of bounds values : 0 OK",
        f"# Avg bus bandwidth    : {bandwidth:.2f}",
    ]
    return "\n".join(lines) + "\n"
