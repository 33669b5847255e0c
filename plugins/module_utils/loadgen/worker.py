"""One process's share of a load."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass

from .driver import Driver
from .exchange import Exchange, Fault
from .machine import cpu_quota
from .prompts import Requests, Template
from .spec import LoadSpec
from .tally import Tally
from .target import Address, Target

MIN_UNANSWERED = 3


@dataclass(frozen=True)
class Job:
    spec: LoadSpec
    target: Target
    address: Address
    template: Template
    deadline: float


class Stop(Exception):
    """Ends a batch early, keeping what it has measured."""


class Worker:
    def __init__(self, job: Job, slots: int, number: int) -> None:
        self._job = job
        stall_s = job.spec.stall_timeout
        self._driver = Driver(job.target, job.address, slots, job.spec.output_tokens, stall_s, connect_timeout=stall_s)
        self._requests = Requests(job.template, f"{job.spec.seed}/{number}")
        self._patience = max(slots, MIN_UNANSWERED)
        self._unanswered = 0
        self._cores = min(1.0, cpu_quota())

    def close(self) -> None:
        self._driver.close()

    def run(self, count: int, warming_up: bool, progress: Callable[[int], None]) -> Tally:
        tally, driver = Tally(), self._driver

        def tick() -> None:
            if time.monotonic() > self._job.deadline:
                raise Stop(f"timed out during the load, after {self._job.spec.timeout:g} s")
            progress(tally.ended)

        began, cpu, resent = time.monotonic(), time.process_time(), driver.resent
        collecting = gc.isenabled()
        gc.disable()  # a collection would pause every stream, and the driver leaves no cycles
        try:
            driver.drive(count, self._requests.next, lambda exchange: self._record(tally, exchange), tick, warming_up)
        except Stop as stop:
            tally.stopped = str(stop)
        finally:
            if collecting:
                gc.enable()
        tally.cpu_s = time.process_time() - cpu
        tally.busy_share = tally.cpu_s / (time.monotonic() - began) / self._cores if count else 0.0
        tally.resent = driver.resent - resent
        return tally

    def _record(self, tally: Tally, exchange: Exchange) -> None:
        tally.add(exchange, self._job.target.quote(exchange.failure) if exchange.fault else "")
        self._unanswered = self._unanswered + 1 if exchange.fault in (Fault.STALL, Fault.UNREACHABLE) else 0
        if self._unanswered >= self._patience:
            if exchange.fault is Fault.STALL:
                raise Stop("the server stopped sending tokens during the load")
            raise Stop("the server stopped accepting connections during the load")
