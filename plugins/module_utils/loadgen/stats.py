"""Percentiles, their confidence intervals, and the shapes that reports draw."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

from .tally import Sample

TAIL = 0.025  # on each side of a 95% interval
HISTOGRAM_BINS = 30
TIMELINE_BINS = 60


def percentile(ordered: Sequence[float], share: float) -> float:
    """Linear interpolation at rank share x (n - 1), as NumPy and AIPerf do."""
    rank = share * (len(ordered) - 1)
    below = int(rank)
    above = min(below + 1, len(ordered) - 1)
    return ordered[below] + (ordered[above] - ordered[below]) * (rank - below)


def interval_ranks(count: int, share: float) -> tuple[int, int]:
    """The indices of the sorted samples that enclose the true percentile with 95% confidence.

    The number of samples below it is binomial, whatever their distribution. With too few samples
    for a bound, the index is the first or the last.
    """
    reach = 8 * math.sqrt(count * share * (1 - share)) + 8
    low, cumulative = 0, 0.0
    for below in range(max(0, int(count * share - reach)), count):
        ways = math.lgamma(count + 1) - math.lgamma(below + 1) - math.lgamma(count - below + 1)
        cumulative += math.exp(ways + below * math.log(share) + (count - below) * math.log(1 - share))
        if cumulative <= TAIL:
            low = below
        elif cumulative >= 1 - TAIL:
            return low, below
    return low, count - 1


def samples_to_bound(share: float) -> int:
    """How many samples it takes for the largest to be an upper bound on the percentile."""
    return math.ceil(math.log(TAIL) / math.log(share))


def histogram(ordered: Sequence[float]) -> dict[str, list[float]]:
    low = ordered[0]
    width = max(ordered[-1] - low, 0.1) / HISTOGRAM_BINS
    counts: list[float] = [0] * HISTOGRAM_BINS
    for value in ordered:
        counts[min(int((value - low) / width), HISTOGRAM_BINS - 1)] += 1
    return {"edges_ms": [round(low + width * edge, 3) for edge in range(HISTOGRAM_BINS + 1)], "counts": counts}


def timeline(samples: Iterable[Sample], start: float, end: float) -> list[dict[str, float]]:
    """Tokens per second over the run, taking each stream's tokens as evenly spaced."""
    width = (end - start) / TIMELINE_BINS
    tokens = [0.0] * TIMELINE_BINS
    for sample in samples:
        first, last = (sample.first - start) / width, (sample.last - start) / width
        opening, closing = min(int(first), TIMELINE_BINS - 1), min(int(last), TIMELINE_BINS - 1)
        if opening == closing:
            tokens[opening] += sample.tokens
            continue
        rate = sample.tokens / (last - first)
        tokens[opening] += rate * (opening + 1 - first)
        tokens[closing] += rate * (last - closing)
        for index in range(opening + 1, closing):
            tokens[index] += rate
    return [
        {"t": round((index + 0.5) * width, 4), "tokens_per_s": round(count / width, 1)}
        for index, count in enumerate(tokens)
    ]
