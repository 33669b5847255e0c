"""The charts of one check. Each is drawn only where the check has its data."""

from __future__ import annotations

import math
from collections.abc import Iterator

from .markup import Html
from .plot import Plot, round_ticks
from .text import Data, byte_size, count, is_number, number

# A limit further than this from the data would squash it, so it stays out of view.
LIMIT_REACH = 2


def charts(check: Data) -> list[Html]:
    details = check.get("details") or {}
    return [
        *_ttft(check, details.get("ttft_histogram") or {}),
        *_timeline(check, details.get("timeline") or []),
        *_sweep(check, details.get("sweep") or [], "inference-throughput", "Sweep: throughput", "tokens/s"),
        *_sweep(check, details.get("sweep") or [], "inference-ttft-p99", "Sweep: TTFT p99", "ms"),
        *_bandwidth(check, details.get("curve") or []),
    ]


def _limit(check: Data, metric: str, largest: float) -> float:
    """The first limit on the metric, which is the recipe's; 0 where there is none within reach."""
    limits = [verdict.get("limit") for verdict in check.get("constraints") or [] if verdict["name"] == metric]
    return next((limit for limit in limits if is_number(limit) and limit <= largest * LIMIT_REACH), 0)


def _ttft(check: Data, histogram: Data) -> Iterator[Html]:
    edges, counts = histogram.get("edges_ms"), histogram.get("counts")
    if not edges or not counts:
        return
    limit = _limit(check, "inference-ttft-p99", edges[-1])
    ticks = round_ticks(min(edges[0], limit or edges[0]), max(edges[-1], limit))
    plot = Plot("milliseconds", ticks, max(*counts, 3))  # any lower, and the axis would count parts of a request
    for left, right, amount in zip(edges, edges[1:], counts, strict=False):
        if amount:
            plot.bar(left, right, amount, f"{number(left)} to {number(right)} ms: {count(amount, 'request')}")
    for percentile in ("p50", "p99"):
        if is_number(value := check["metrics"].get(f"inference-ttft-{percentile}")):
            plot.mark(value, f"{percentile} {number(value, 3)}")
    if limit:
        plot.mark(limit, f"p99 limit {number(limit)}", "limit")
    yield plot.figure("Time to first token", count(sum(counts), "request"))


def _timeline(check: Data, timeline: list[Data]) -> Iterator[Html]:
    points = [(point["t"], point["tokens_per_s"]) for point in timeline if is_number(point["tokens_per_s"])]
    if len(points) < 2:
        return
    peak = max(rate for _, rate in points)
    limit = _limit(check, "inference-throughput", peak)
    plot = Plot("seconds into the load", round_ticks(0, points[-1][0]), max(peak, limit))
    plot.line([(points[0][0], 0), *points, (points[-1][0], 0)], "area")
    plot.line(points)
    plot.level(limit, f"limit {number(limit)}")
    yield plot.figure("Throughput over time", "output tokens/s")


def _sweep(check: Data, sweep: list[Data], metric: str, title: str, unit: str) -> Iterator[Html]:
    measured = [point for point in sweep if is_number((point.get("metrics") or {}).get(metric))]
    steps = sorted(measured, key=lambda point: point["concurrency"])
    if not steps:
        return
    points = [(math.log2(step["concurrency"]), step["metrics"][metric]) for step in steps]
    peak = max(value for _, value in points)
    limit = _limit(check, metric, peak)
    plot = Plot("concurrent requests", [x for x, _ in points], max(peak, limit), lambda x: number(round(2**x)))
    plot.line(points)
    plot.level(limit, f"limit {number(limit)}")
    for step, (x, value) in zip(steps, points, strict=True):
        style = "dot.missed" if step.get("meets_limits") is False else "dot"
        plot.dot(x, value, f"concurrency {step['concurrency']}: {number(value)} {unit}", style)
    missed = any(step.get("meets_limits") is False for step in steps)
    yield plot.figure(title, unit + ("; a hollow point missed a limit" if missed else ""))


def _bandwidth(check: Data, curve: list[Data]) -> Iterator[Html]:
    rows = [row for row in curve if row["size_bytes"] > 0 and is_number(row.get("busbw"))]
    points = sorted((math.log2(row["size_bytes"]), row["busbw"]) for row in rows)
    if not points:
        return
    peak = max(value for _, value in points)
    limit = _limit(check, check["name"], math.inf)
    first, last = math.floor(points[0][0]), math.ceil(points[-1][0])
    step = max(1, math.ceil((last - first) / 5))
    ticks = sorted(range(last, first - step, -step))
    ticks[0] = max(ticks[0], 0)
    plot = Plot("message size", ticks, max(peak, limit), lambda x: byte_size(2**x))
    plot.line(points)
    plot.level(limit, f"limit {number(limit)}, at the largest size")
    for x, value in points:
        plot.dot(x, value, f"{byte_size(round(2**x))}: {number(value)} GB/s")
    yield plot.figure("Bus bandwidth by message size", "GB/s, out of place")
