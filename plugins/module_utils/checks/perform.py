"""The work of the perf_check module: one check on one target."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from ..errors import GateError
from ..host import Host
from ..interrupts import Interrupts
from ..redaction import Redactor
from ..results.saved import read_saved
from ..variables import Variables
from .request import INFERENCE, Data, Outcome, Request, Step

TARGETS = ("results", "endpoint", "service", "workload")


def perform(params: Data, host: Host) -> Data:
    step, variables = Step(**params["gate"]["step"]), Variables(**params["gate"]["variables"])
    redactor = Redactor()
    for secret in (params["api_key"], params["endpoint_api_key"]):
        redactor.add(secret)
    with Interrupts() as interrupts:
        request = Request(params, step, variables, host, redactor, interrupts)
        try:
            outcome = _measure(request)
        except GateError as error:
            outcome = Outcome(errors=[str(error)])
        if interrupts.cause():
            outcome.errors = [interrupts.cause()]
    if not (outcome.metrics or outcome.errors or outcome.violations or outcome.skip_reason or host.check_mode):
        outcome.errors.append("Nothing was measured.")
    result: Data = redactor.data(asdict(outcome))
    result["changed"] = bool(outcome.evidence or outcome.manifests)
    # Under a plan, a violation is for the verdict to report; alone, the task is all that can fail.
    if reasons := result["errors"] or ([] if step.planned else result["violations"]):
        result.update(failed=True, msg="\n".join(reasons))
    if outcome.errors:
        result["metrics"] = {}
    return {**result, "skipped": True, "msg": outcome.skip_reason} if outcome.skip_reason else result


def _measure(request: Request) -> Outcome:
    params = request.params
    if sum(bool(params[target]) for target in TARGETS) != 1:
        raise GateError(f"Give exactly one of: {', '.join(TARGETS)}.")
    if params["results"]:
        gpus = params["gpus"] or request.variables.gpus
        return Outcome().absorb(read_saved(Path(params["results"]), params["check"], gpus))
    if params["check"] != INFERENCE and not params["workload"]:
        raise GateError(f"An endpoint or a Service can be measured by {INFERENCE} alone, not by {params['check']}.")
    # Imported late: a bastion needs no Kubernetes client, and saved results should not wait for one to load.
    if params["endpoint"]:
        from .endpoint import measure_endpoint

        return measure_endpoint(request)
    try:
        from .in_cluster import measure_in_cluster
    except ImportError as error:
        raise GateError(
            f"The Python package {error.name} is missing. Install the collection's requirements.txt."
        ) from None
    return measure_in_cluster(request)
