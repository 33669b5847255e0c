"""Turns samples into metrics, by AIPerf's definitions."""

from __future__ import annotations

from .spec import OBJECTIVES, LoadSpec
from .stats import interval_ranks, percentile
from .tally import Sample, Tally

PERCENTILES = {"p50": 0.5, "p99": 0.99}


def latencies_ms(sample: Sample) -> dict[str, float]:
    latencies = {"ttft": 1000 * (sample.first - sample.start), "latency": 1000 * (sample.last - sample.start)}
    # A reply that came in one chunk shows no gap between tokens, which is not a gap of zero.
    if sample.chunks > 1 and sample.tokens > 1:
        latencies["itl"] = 1000 * (sample.last - sample.first) / (sample.tokens - 1)
    return latencies


class Figures:
    """The figures of one batch, or of several repeats pooled."""

    def __init__(self, spec: LoadSpec, batches: list[Tally]) -> None:
        self.tally = Tally.merged(batches)
        self.duration_s = sum(
            max(sample.last for sample in batch.samples()) - batch.start for batch in batches if batch.succeeded
        )
        self.tokens = 0.0
        self.series: dict[str, list[float]] = {name: [] for name in OBJECTIVES}
        self.ttft_without_lag: list[float] = []
        self._spec = spec
        self._good = 0
        for sample in self.tally.samples():
            latencies = latencies_ms(sample)
            for name, value in latencies.items():
                self.series[name].append(value)
            self.ttft_without_lag.append(max(0.0, latencies["ttft"] - 1000 * sample.doubt))
            self.tokens += sample.tokens
            if sample.tokens == 1:
                latencies["itl"] = 0.0  # no gap that could miss an objective
            self._good += all(name in latencies and latencies[name] <= ms for name, ms in spec.objectives.items())
        for values in (*self.series.values(), self.ttft_without_lag):
            values.sort()

    def metrics(self) -> dict[str, float]:
        metrics: dict[str, float] = {}
        if self.duration_s:
            metrics["inference-throughput"] = self.tokens / self.duration_s
            metrics["inference-throughput-per-gpu"] = self.tokens / self.duration_s / self._spec.gpus
        for metric, name, share in self._percentiles():
            metrics[metric] = percentile(self.series[name], share)
        ended = self.tally.ended
        if ended:
            metrics["inference-error-rate"] = (ended - self.tally.succeeded) / ended
            if self._spec.objectives:
                metrics["inference-goodput"] = self._good / ended
        return metrics

    def intervals(self) -> dict[str, list[float]]:
        """TTFT's lower ends also allow for the generator's own delay."""
        intervals = {}
        for metric, name, share in self._percentiles():
            values = self.series[name]
            low, high = interval_ranks(len(values), share)
            intervals[metric] = [(self.ttft_without_lag if name == "ttft" else values)[low], values[high]]
        return intervals

    def _percentiles(self) -> list[tuple[str, str, float]]:
        return [
            (f"inference-{name}-{label}", name, share)
            for name, values in self.series.items()
            for label, share in PERCENTILES.items()
            if values
        ]
