"""What a load's figures amount to: details for the report, errors, and notes."""

from __future__ import annotations

from typing import Any

from . import lag
from .metrics import Figures
from .spec import LoadSpec
from .stats import histogram, samples_to_bound, timeline
from .tally import Tally

OUTPUT_TOLERANCE = 0.2
INPUT_TOLERANCE = 0.1
REPLIES_SHOWN = 3


def replies(tally: Tally) -> str:
    return "; ".join(f"{count} x {failure}" for failure, count in tally.failures.most_common(REPLIES_SHOWN))


class Findings:
    def __init__(self, spec: LoadSpec, warmup: Tally, batches: list[Tally], processes: int) -> None:
        self._spec, self._warmup, self._batches = spec, warmup, batches
        self._figures = Figures(spec, batches)
        self._tally = self._figures.tally
        self._generator = lag.assess(self._figures, processes)
        self.metrics = self._figures.metrics()

    def details(self) -> dict[str, Any]:
        figures, tally = self._figures, self._tally
        details: dict[str, Any] = {
            "requests": {
                "sent": tally.ended,
                "succeeded": tally.succeeded,
                "failed": tally.ended - tally.succeeded,
                "errors": [{"message": message, "count": count} for message, count in tally.failures.most_common()],
            },
            "samples": tally.succeeded,
            "generator": self._generator,
        }
        if tally.succeeded:
            details["tokens"] = self._tokens()
            details["intervals"] = figures.intervals()
            details["without_lag"] = lag.best_case(self._generator, figures)
            details["duration_s"] = round(figures.duration_s, 3)
            details["ttft_histogram"] = histogram(figures.series["ttft"])
            end = max(sample.last for sample in tally.samples())
            details["timeline"] = timeline(tally.samples(), tally.start, end)
        if self._spec.repeats > 1:
            details["repeats"] = [{"metrics": Figures(self._spec, [batch]).metrics()} for batch in self._batches]
        return details

    def _tokens(self) -> dict[str, Any]:
        tally = self._tally
        counted_by = {tally.succeeded: "usage", 0: "chunks"}.get(tally.with_usage, "usage and chunks")
        tokens = {"counted_by": counted_by, "output_mean": self._figures.tokens / tally.succeeded}
        if tally.with_prompt_usage:
            tokens["input_mean"] = tally.prompt_tokens / tally.with_prompt_usage
        return tokens

    def errors(self) -> list[str]:
        tally = self._tally
        shown = replies(tally) or replies(self._warmup)
        failures = f". Failed requests: {shown}" if shown else ""
        stopped = self._warmup.stopped or tally.stopped
        if stopped:
            planned = self._spec.measured_requests * self._spec.repeats
            return [f"{stopped} ({tally.succeeded} of {planned} requests had succeeded){failures}"]
        if not tally.succeeded:
            return [f"none of the {tally.ended} requests succeeded{failures}"]
        errors = lag.errors(self._generator)
        asked, achieved = self._spec.output_tokens, self._figures.tokens / tally.succeeded
        if abs(achieved - asked) > max(1, OUTPUT_TOLERANCE * asked):
            if achieved > asked:
                cause = "the server ignores the token limit, or miscounts"
            elif tally.with_usage < tally.succeeded:
                cause = "the server stops early, or sends several tokens in a chunk and no usage to count them by"
            else:
                cause = "the server stops early; it must honour ignore_eos and have room for this length"
            errors.append(
                f"replies averaged {achieved:.1f} output tokens, not the {asked} asked for: {cause}{failures}"
            )
        return errors

    def notes(self) -> list[str]:
        spec, tally, warmup = self._spec, self._tally, self._warmup
        notes = []
        if spec.requests is not None and spec.requests < spec.concurrency:
            notes.append(f"{spec.requests} requests cannot fill {spec.concurrency} streams, so each stream sent one")
        if warmup.failures:
            failed = warmup.ended - warmup.succeeded
            notes.append(f"{failed} of {warmup.ended} warm-up requests failed: {replies(warmup)}")
        if tally.resent:
            notes.append(f"{tally.resent} requests were sent again because the server had closed a kept connection")
        if not tally.succeeded:
            return notes
        notes += lag.notes(self._generator)
        if tally.failures:
            notes.append(f"{tally.ended - tally.succeeded} of {tally.ended} requests failed: {replies(tally)}")
        if tally.with_usage < tally.succeeded:
            notes.append("the server sent no usage for some or all replies, so each chunk of text counts as one token")
        achieved = self._tokens().get("input_mean", spec.input_tokens)
        if abs(achieved - spec.input_tokens) > INPUT_TOLERANCE * spec.input_tokens:
            notes.append(f"the server counted {achieved:.0f} input tokens, not the {spec.input_tokens} asked for")
        if tally.succeeded < samples_to_bound(0.99):
            notes.append(f"{tally.succeeded} samples are too few to bound a p99; that takes {samples_to_bound(0.99)}")
        return notes
