"""Runs AIPerf with the load that our generator offers, and reads its figures."""

from __future__ import annotations

import json
from pathlib import Path

from .loadgen_tools import environment_with, small_model

VERSION = "0.13.0"


def command(url: str, model: str, concurrency: int, requests: int, tokens: int, folder: Path) -> list[str]:
    """Token counts come from the server, as ours do, which also spares AIPerf tokenising the replies."""
    options = {
        "url": url,
        "model": model,
        "tokenizer": small_model(),
        "endpoint-type": "chat",
        "concurrency": concurrency,
        "request-count": requests,
        "warmup-request-count": concurrency,
        "synthetic-input-tokens-mean": tokens,
        "synthetic-input-tokens-stddev": 0,
        "output-tokens-mean": tokens,
        "output-tokens-stddev": 0,
        "extra-inputs": "ignore_eos:true",
        "random-seed": 100,
        "ui-type": "none",
        "artifact-dir": folder,
    }
    flags = ["--streaming", "--use-server-token-count", "--no-gpu-telemetry", "--no-server-metrics"]
    program = environment_with(f"aiperf=={VERSION}") / "aiperf"
    return [str(program), "profile", *flags, *(f"--{name}={value}" for name, value in options.items())]


def metrics(folder: Path) -> dict[str, float]:
    export = json.loads((folder / "profile_export_aiperf.json").read_bytes())
    return {
        "inference-throughput": export["output_token_throughput"]["avg"],
        "inference-ttft-p50": export["time_to_first_token"]["p50"],
        "inference-ttft-p99": export["time_to_first_token"]["p99"],
    }
