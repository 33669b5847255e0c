"""Measures a server: wait until it generates, warm it up, offer the load, then any sweep."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from .findings import Findings
from .machine import allow_connections, process_count
from .probe import Probe
from .spec import LoadError, LoadSpec
from .tally import Tally
from .target import Target
from .team import Team
from .watch import Cancelled, Watch
from .worker import Job, Worker

TOOL = "perfgate"
MIN_SWEEP_REQUESTS = 32


def run(
    spec: LoadSpec,
    api_key: str = "",
    say: Callable[[str], None] = lambda line: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> dict[str, Any]:
    """Returns the fields of a Measurement. Whatever went wrong is in its `errors`."""
    result: dict[str, Any] = {"metrics": {}, "details": {"tool": TOOL}, "errors": [], "violations": [], "notes": []}
    try:
        _fill_in(result, spec, api_key, Watch(say, cancelled))
    except LoadError as error:
        result["errors"].append(str(error))
    return result


def _fill_in(result: dict[str, Any], spec: LoadSpec, api_key: str, watch: Watch) -> None:
    spec.check()
    target = Target(spec, api_key)
    probe = Probe(spec, target, watch)
    template = probe.prepare()
    result["details"]["load"] = {
        "model": spec.model or target.quote(template.fields["model"]),
        "concurrency": spec.concurrency,
        "requests": spec.measured_requests,
        "warmup": spec.warmup_requests,
        "input_tokens": spec.input_tokens,
        "output_tokens": spec.output_tokens,
        "seed": spec.seed,
        "gpus": spec.gpus,
    }
    if "ignore_eos" not in template.fields:
        result["notes"].append("the server refuses ignore_eos, so the model was free to stop early")
    job = Job(spec, target, probe.address, template, time.monotonic() + spec.timeout)
    findings = _measure(job, watch)
    result["metrics"] = findings.metrics
    result["details"].update(findings.details())
    result["errors"] += findings.errors()
    result["notes"] += findings.notes()
    if spec.sweep and not result["errors"]:
        points = result["details"]["sweep"] = [_sweep_point(job, step, watch) for step in sorted(set(spec.sweep))]
        result["notes"] += [
            f"the sweep has no valid result at {point['concurrency']} streams: {point['errors'][0]}"
            for point in points
            if point["errors"]
        ]


def _measure(job: Job, watch: Watch) -> Findings:
    spec = job.spec
    processes = process_count(spec.concurrency, spec.processes)
    allow_connections(math.ceil(spec.concurrency / processes))
    crew = Worker(job, spec.concurrency, 0) if processes == 1 else Team(job, spec.concurrency, processes)

    def batch(count: int, warming_up: bool) -> Tally:
        stage = f"{'warming up' if warming_up else 'measuring'} with {spec.concurrency} streams"
        if count:
            watch.say(f"{stage}: {count} requests")
        return crew.run(count, warming_up, lambda ended: watch.tick(f"{stage}: {ended} of {count} requests"))

    with contextlib.closing(crew):
        # As in AIPerf the warm-up drains first, so that throughput counts every token made in its window.
        batches = [batch(spec.warmup_requests, warming_up=True)]
        while len(batches) <= spec.repeats and not batches[-1].stopped:
            batches.append(batch(spec.measured_requests, warming_up=False))
    return Findings(spec, batches[0], batches[1:], processes)


def _sweep_point(job: Job, concurrency: int, watch: Watch) -> dict[str, Any]:
    """Each stream sends as many requests as in the main load, so that the points can be compared with it."""
    spec = job.spec
    scaled = math.ceil(spec.measured_requests * concurrency / spec.concurrency)
    requests = max(scaled, min(spec.measured_requests, MIN_SWEEP_REQUESTS))
    step = replace(spec, concurrency=concurrency, requests=requests, warmup=None, repeats=1)
    try:
        findings = _measure(replace(job, spec=step), watch)
    except Cancelled:
        raise
    except LoadError as error:
        return {"concurrency": concurrency, "metrics": {}, "errors": [str(error)]}
    return {"concurrency": concurrency, "metrics": findings.metrics, "errors": findings.errors()}
