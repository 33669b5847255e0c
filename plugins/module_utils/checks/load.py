"""The one load that every inference runtime gets."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ..errors import GateError
from ..loadgen.spec import LoadSpec
from ..measurement import Measurement
from .request import Data, Request

CONCURRENCY_PER_GPU = 16
SETTINGS = {
    "requests": "inference-requests",
    "warmup": "inference-warmup-requests",
    "input_tokens": "inference-input-tokens",
    "output_tokens": "inference-output-tokens",
    "seed": "inference-seed",
}
TIME_OUTS = {
    "timed out waiting for a first completion": "Stage 'first reply' ran out of time; raise gate_timeout_first_reply.",
    "timed out during the load": "Stage 'load' ran out of time; raise gate_timeout_load.",
}


def load_spec(request: Request, url: str, model: str, gpus: int) -> LoadSpec:
    """The task's own options win over the recipe's settings."""
    params, settings = request.params, request.step.settings
    stated: dict[str, Any] = {option: settings[name] for option, name in SETTINGS.items() if name in settings}
    stated["concurrency"] = settings.get("inference-concurrency-per-gpu", CONCURRENCY_PER_GPU) * gpus
    stated["sweep"] = [each * gpus for each in settings.get("inference-sweep", [])]
    stated["objectives"] = {
        name: settings[f"inference-goodput-{name}"]
        for name in ("ttft", "itl", "latency")
        if f"inference-goodput-{name}" in settings
    }
    stated.update({option: params[option] for option in (*SETTINGS, *stated) if params[option] is not None})
    stated["objectives"] = {name: limit for name, limit in stated["objectives"].items() if limit is not None}
    try:
        ca_pem = Path(params["endpoint_ca_cert"]).read_text() if params["endpoint_ca_cert"] else ""
    except (OSError, ValueError) as error:
        raise GateError(f"Cannot read the CA certificate {params['endpoint_ca_cert']} as PEM text: {error}") from None
    return LoadSpec(
        url=url,
        model=model,
        gpus=gpus,
        repeats=request.step.repeats,
        ready_timeout=request.variables.timeout_first_reply,
        timeout=request.variables.timeout_load,
        ca_pem=ca_pem,
        verify_tls=params["endpoint_validate_certs"],
        **stated,
    )


def describe(spec: LoadSpec) -> str:
    model = spec.model or "the served model"
    return f"{spec.concurrency} streams of {spec.input_tokens} tokens in and {spec.output_tokens} out to {model}"


def measurement_of(result: Data, request: Request) -> Measurement:
    measurement = Measurement(**result)
    for start, advice in TIME_OUTS.items():
        measurement.errors = [f"{error} {advice}" if error.startswith(start) else error for error in measurement.errors]
    stated, measured = request.step.settings.get("inference-model"), measurement.details.get("load", {}).get("model")
    if stated and measured and stated != measured:
        measurement.notes.append(f"The recipe's limits are for {stated}, but this run was told to measure {measured}.")
    return measurement
