"""Where each benchmark tool keeps its figures. Only what is named here leaves an export, so its API key never does."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

from ..errors import GateError

_MS_PER_UNIT = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3, "sec": 1e3, "seconds": 1e3}
_TOKENS_PER_SECOND = {"tokens/sec": 1.0, "tokens/s": 1.0, "per sec": 1.0}
_PERCENTILES = ("p50", "p99")
# Our name for each latency, then the names that AIPerf and GenAI-Perf have used, then vLLM's.
# Our ITL is a mean for each request, which vLLM calls TPOT; what vLLM calls ITL is the gap between chunks.
_LATENCIES = (
    ("ttft", ("time_to_first_token", "ttft"), "ttft"),
    ("itl", ("inter_token_latency", "itl"), "tpot"),
    ("latency", ("request_latency",), "e2el"),
)
# Paths under input_config, for AIPerf's two layouts and GenAI-Perf's two. `phase` is the one measured phase.
_LOAD_PATHS = {
    "concurrency": ("loadgen.concurrency", "phase.concurrency", "concurrency", "perf_analyzer.stimulus.concurrency"),
    "request_rate": ("loadgen.request_rate", "phase.rate", "request_rate", "perf_analyzer.stimulus.request_rate"),
    "requests": ("loadgen.request_count", "phase.requests", "request_count", "counted.num"),
    "warmup": ("loadgen.warmup_request_count", "warmup_request_count", "perf_analyzer.warmup_request_count"),
    "input_tokens": (
        "input.prompt.input_tokens.mean",
        "dataset.prompts.isl.mean",
        "dataset.prompts.isl.value",
        "synthetic_input_tokens_mean",
        "input.synthetic_tokens.mean",
    ),
    "output_tokens": (
        "input.prompt.output_tokens.mean",
        "dataset.prompts.osl.mean",
        "dataset.prompts.osl.value",
        "output_tokens_mean",
        "input.output_tokens.mean",
    ),
}
_MODEL_PATHS = ("endpoint.model_names", "models.items", "model_names", "model")
_INPUT_FILE_PATHS = ("input_file", "input.file")


@dataclass
class Export:
    """One run. None is a figure that the export lacks."""

    tool: str
    metrics: dict[str, float | None]
    load: dict[str, Any]
    succeeded: int | None
    failed: int | None
    input_mean: float | None
    output_mean: float | None
    duration_s: float | None
    # A time limit may end the run before it has sent the requests that were configured.
    timed: bool = False
    cancelled: bool = False
    error_kinds: list[dict[str, Any]] = field(default_factory=list)


def parse_export(document: Any) -> Export | None:
    """None if the document is not the summary of a known tool."""
    if not isinstance(document, dict):
        return None
    if "completed" in document and ("output_throughput" in document or "num_prompts" in document):
        return _vllm(document)
    blocks = document["records"] if isinstance(document.get("records"), dict) else document
    telling = ("output_token_throughput", "request_latency", "request_count", "error_request_count")
    if any(isinstance(blocks.get(name), dict) for name in telling):
        return _nvidia(document, blocks)
    return None


def _vllm(document: dict[str, Any]) -> Export:
    metrics = {"inference-throughput": _number(document, "output_throughput")}
    for ours, _, theirs in _LATENCIES:
        metrics[f"inference-{ours}-p50"] = _number(document, f"p50_{theirs}_ms", f"median_{theirs}_ms")
        metrics[f"inference-{ours}-p99"] = _number(document, f"p99_{theirs}_ms")
    succeeded, failed = _count(document, "completed"), _count(document, "failed")
    tokens_in, tokens_out = _number(document, "total_input_tokens"), _number(document, "total_output_tokens")
    rate = document.get("request_rate")
    return Export(
        tool="vllm bench serve",
        metrics=metrics,
        load={
            "model": _models(document.get("model_id")),
            "concurrency": _count(document, "max_concurrency"),
            "request_rate": None if rate in ("inf", math.inf) else _number(document, "request_rate"),
            "requests": _count(document, "num_prompts"),
        },
        succeeded=succeeded,
        failed=failed,
        input_mean=tokens_in / succeeded if tokens_in and succeeded else None,
        output_mean=tokens_out / succeeded if tokens_out and succeeded else None,
        duration_s=_number(document, "duration"),
    )


def _nvidia(document: dict[str, Any], blocks: dict[str, Any]) -> Export:
    """AIPerf, and GenAI-Perf, from which it took the layout of a metric."""
    config = _config(document.get("input_config"))
    metrics = {"inference-throughput": _statistic(blocks, ("output_token_throughput",), "avg", _TOKENS_PER_SECOND)}
    streamed = False not in (config.get("streaming"), _at(config, "endpoint.streaming"))
    for ours, names, _ in _LATENCIES:
        if streamed or ours == "latency":
            metrics.update({f"inference-{ours}-{p}": _statistic(blocks, names, p, _MS_PER_UNIT) for p in _PERCENTILES})

    load: dict[str, Any] = {name: _setting(config, paths) for name, paths in _LOAD_PATHS.items()}
    load["model"] = next(filter(None, (_models(_at(config, path)) for path in _MODEL_PATHS)), None)
    if any(_at(config, path) for path in _INPUT_FILE_PATHS):
        load["input_tokens"] = None  # the synthetic length is only an unused default

    kinds = [_error_kind(entry) for entry in _items(document.get("error_summary"))]
    counts_errors = "error_request_count" in blocks or isinstance(document.get("error_summary"), list)
    failed = max(_count(blocks, "error_request_count.avg") or 0, sum(kind["count"] for kind in kinds))
    succeeded = _count(blocks, "request_count.avg")
    duration_ms = _statistic(blocks, ("benchmark_duration",), "avg", _MS_PER_UNIT)
    return Export(
        tool="aiperf" if counts_errors or "aiperf_version" in document or "loadgen" in config else "genai-perf",
        metrics=metrics,
        load=load,
        # AIPerf leaves out the count of successes when there was none.
        succeeded=0 if succeeded is None and failed and not any(metrics.values()) else succeeded,
        failed=failed if counts_errors else None,
        input_mean=_number(blocks, "input_sequence_length.avg", "num_input_token.avg"),
        output_mean=_number(blocks, "output_sequence_length.avg", "num_output_token.avg"),
        duration_s=None if duration_ms is None else duration_ms / 1000,
        timed=bool(_at(config, "loadgen.benchmark_duration") or _at(config, "phase.duration")),
        cancelled=document.get("was_cancelled") is True,
        error_kinds=kinds,
    )


def _config(given: Any) -> dict[str, Any]:
    """input_config, with the parts that need choosing put where a plain path reaches them."""
    config = dict(given) if isinstance(given, dict) else {}
    phases = [
        phase
        for phase in _items(config.get("phases"))
        if not _at(phase, "exclude_from_results") and "warmup" not in (_at(phase, "kind"), _at(phase, "name"))
    ]
    datasets = _items(config.get("datasets"))
    measurement = _at(config, "perf_analyzer.measurement")
    config["phase"] = phases[0] if len(phases) == 1 else None
    config["dataset"] = datasets[0] if len(datasets) == 1 else None
    config["counted"] = measurement if _at(measurement, "mode") == "request_count" else None
    return config


def _error_kind(entry: Any) -> dict[str, Any]:
    # The server's own words are left out: a refusal often quotes the key that it was given.
    parts = (_at(entry, "error_details.type"), _at(entry, "error_details.code"))
    return {
        "message": " ".join(str(part)[:80] for part in parts if part) or "error",
        "count": _count(entry, "count") or 1,
    }


def _models(value: Any) -> str | None:
    names = [_at(item, "name") or item for item in (value if isinstance(value, list) else [value])]
    return ", ".join(name for name in names if isinstance(name, str)) or None


def _statistic(blocks: dict[str, Any], names: tuple[str, ...], which: str, units: dict[str, float]) -> float | None:
    for name in names:
        value = _number(blocks, f"{name}.{which}")
        if value is not None:
            unit = str(_at(blocks, f"{name}.unit"))
            if unit not in units:
                raise GateError(f"{name} has the unit '{unit[:40]}', which is none of {', '.join(units)}")
            return value * units[unit]
    return None


def _setting(config: dict[str, Any], paths: tuple[str, ...]) -> float | None:
    """A configured number. The tools write 0 or -1 for one that was not set."""
    values = (_at(config, path) for path in paths)
    value = next((value for value in values if type(value) in (int, float) and 0 < value < 1e18), None)
    return int(value) if value and value == int(value) else value


def _count(document: Any, path: str) -> int | None:
    value = _number(document, path)
    return None if value is None else round(value)


def _number(document: Any, *paths: str) -> float | None:
    for path in paths:
        value = _at(document, path)
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            continue
        if type(value) not in (int, float) or not 0 <= value < 1e30:
            raise GateError(f"{path} must be a number from 0 up, not {str(value)[:40]!r}")
        return float(value)
    return None


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _at(document: Any, path: str) -> Any:
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document
