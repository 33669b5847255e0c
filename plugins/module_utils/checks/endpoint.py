"""Measures a running URL from this host."""

from __future__ import annotations

import time

from ..loadgen.run import run
from .load import describe, load_spec, measurement_of
from .request import Outcome, Request


def measure_endpoint(request: Request) -> Outcome:
    params, step = request.params, request.step
    gpus = params["gpus"] or request.variables.gpus
    spec = load_spec(request, params["endpoint"], params["model"] or step.model, gpus)
    outcome = Outcome(runtime="endpoint")
    outcome.setup["gpus"] = gpus
    if request.host.check_mode:
        request.say(f"would send {describe(spec)}")
        return outcome

    def must_stop() -> bool:
        return bool(request.interrupts.cause() or request.overdue())

    request.say(f"sending {describe(spec)}")
    start = time.monotonic()
    result = run(spec, params["endpoint_api_key"] or "", request.say, must_stop)
    if result["errors"] and request.overdue():
        result["errors"] = [request.overdue()]
    outcome.stages = [{"name": "load", "seconds": round(time.monotonic() - start, 2)}]
    return outcome.absorb(measurement_of(result, request))
