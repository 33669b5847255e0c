"""The raw samples of a batch of requests. Tallies merge exactly, since nothing in them is summarised."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .exchange import Exchange

MAX_DISTINCT_FAILURES = 20
OTHER_FAILURES = "other failures"


class Sample(NamedTuple):
    """A successful request. Times are seconds on the monotonic clock, which all processes share."""

    start: float
    first: float
    last: float
    doubt: float
    tokens: float
    chunks: float


class Tally:
    def __init__(self) -> None:
        self._samples = array("d")
        self.failures: Counter[str] = Counter()
        self.succeeded = 0
        self.with_usage = 0
        self.with_prompt_usage = 0
        self.prompt_tokens = 0
        self.resent = 0
        self.occupied_s = 0.0  # slot time with a request in flight
        self.vacant_s = 0.0  # slot time that the generator left empty
        self.cpu_s = 0.0
        self.busy_share = 0.0  # in the busiest process, of the CPU that it may use
        self.start = float("inf")
        self.stopped = ""  # why the batch ended early

    @property
    def ended(self) -> int:
        return self.succeeded + sum(self.failures.values())

    def samples(self) -> Iterator[Sample]:
        return map(Sample._make, zip(*[iter(self._samples)] * len(Sample._fields)))

    def add(self, exchange: Exchange, failure: str) -> None:
        self.start = min(self.start, exchange.start)
        self.occupied_s += exchange.end - exchange.start
        self.vacant_s += exchange.wait
        if exchange.fault:
            self._count_failure(failure, 1)
            return
        stream = exchange.stream
        self._samples.extend(
            (exchange.start, exchange.first, exchange.last, exchange.doubt, exchange.tokens, stream.chunks)
        )
        self.succeeded += 1
        self.with_usage += stream.completion_tokens > 0
        self.with_prompt_usage += stream.prompt_tokens > 0
        self.prompt_tokens += stream.prompt_tokens

    def _count_failure(self, failure: str, count: int) -> None:
        fits = failure in self.failures or len(self.failures) < MAX_DISTINCT_FAILURES
        self.failures[failure if fits else OTHER_FAILURES] += count

    @classmethod
    def merged(cls, parts: list[Tally]) -> Tally:
        total = cls()
        for part in parts:
            total._samples.extend(part._samples)
            for failure, count in part.failures.items():
                total._count_failure(failure, count)
            total.succeeded += part.succeeded
            total.with_usage += part.with_usage
            total.with_prompt_usage += part.with_prompt_usage
            total.prompt_tokens += part.prompt_tokens
            total.resent += part.resent
            total.occupied_s += part.occupied_s
            total.vacant_s += part.vacant_s
            total.cpu_s += part.cpu_s
            total.busy_share = max(total.busy_share, part.busy_share)
            total.start = min(total.start, part.start)
            total.stopped = total.stopped or part.stopped
        return total
