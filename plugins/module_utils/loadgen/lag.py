"""Decides whether the generator, and not the server, set the result.

Neither CPU use nor one late wake-up decides it: the kernel stamps arrivals, so a late read is
mostly harmless. Two things do distort a result, and each is measured. A slot left empty is load
that was never offered. A first token read together with later ones has lost its own time stamp.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from .metrics import PERCENTILES, Figures
from .stats import percentile


class Allowance(NamedTuple):
    """A distortion counts when it passes both its share and its absolute size."""

    unoffered_share: float
    vacancy_ms: float  # mean, before each request
    ttft_share: float
    ttft_ms: float


# A process that does not use all its CPU is late only when the scheduler makes it so, which on a shared machine happens
# in brief spells. One that does is late because it cannot keep up, and a much smaller distortion shows that.
UNSATURATED = (
    Allowance(unoffered_share=0.10, vacancy_ms=50, ttft_share=0.25, ttft_ms=100),
    Allowance(unoffered_share=0.30, vacancy_ms=10, ttft_share=1, ttft_ms=0),
)
SATURATED = (Allowance(unoffered_share=0.03, vacancy_ms=0, ttft_share=0.10, ttft_ms=25),)
SATURATED_BUSY_SHARE = 0.85
NOTEWORTHY_UNOFFERED_SHARE, NOTEWORTHY_TTFT_MS = 0.03, 25
MIN_SATURATED_CPU_S = 0.25  # any process is busy for a moment


def assess(figures: Figures, processes: int) -> dict[str, Any]:
    tally = figures.tally
    unoffered = tally.vacant_s / (tally.vacant_s + tally.occupied_s) if tally.vacant_s else 0.0
    vacancy_ms = 1000 * tally.vacant_s / max(1, tally.ended)
    ttft = percentile(figures.series["ttft"], 0.99) if tally.succeeded else 0.0
    doubt_ms = ttft - percentile(figures.ttft_without_lag, 0.99) if tally.succeeded else 0.0
    saturated = tally.busy_share > SATURATED_BUSY_SHARE and tally.cpu_s > MIN_SATURATED_CPU_S
    distorted = any(
        (unoffered > allowed.unoffered_share and vacancy_ms > allowed.vacancy_ms)
        or doubt_ms > max(allowed.ttft_ms, allowed.ttft_share * ttft)
        for allowed in (SATURATED if saturated else UNSATURATED)
    )
    return {
        "processes": processes,
        "cpu_s": round(tally.cpu_s, 3),
        "busy_share": round(tally.busy_share, 3),
        "unoffered_share": round(unoffered, 4),
        "ttft_p99_lag_ms": round(doubt_ms, 2),
        "bottleneck": bool(tally.succeeded and distorted),
    }


def errors(generator: dict[str, Any]) -> list[str]:
    if not generator["bottleneck"]:
        return []
    return [
        f"the load generator was the bottleneck, so these numbers do not describe the server: it {_effect(generator)}. "
        f"Its busiest process of {generator['processes']} used {generator['busy_share']:.0%} of the CPU that it may. "
        "Give it more CPU, or lower the concurrency"
    ]


def notes(generator: dict[str, Any]) -> list[str]:
    return [f"the load generator {_effect(generator)}"] if _late(generator) and not generator["bottleneck"] else []


def best_case(generator: dict[str, Any], figures: Figures) -> dict[str, float]:
    """What the server might have scored had a late generator been on time, so that it is not failed for our delay."""
    if not _late(generator) or generator["bottleneck"]:
        return {}
    offered = 1 - generator["unoffered_share"]
    best = {name: value / offered for name, value in figures.metrics().items() if "-throughput" in name}
    for label, share in PERCENTILES.items():
        best[f"inference-ttft-{label}"] = percentile(figures.ttft_without_lag, share)
    return best


def _late(generator: dict[str, Any]) -> bool:
    return bool(
        generator["unoffered_share"] > NOTEWORTHY_UNOFFERED_SHARE or generator["ttft_p99_lag_ms"] > NOTEWORTHY_TTFT_MS
    )


def _effect(generator: dict[str, Any]) -> str:
    return (
        f"left {generator['unoffered_share']:.0%} of the load unoffered, "
        f"and added up to {generator['ttft_p99_lag_ms']:.0f} ms to the TTFT p99"
    )
