"""Reads the summary that AIPerf, GenAI-Perf or `vllm bench serve` wrote, as a measurement of inference-perf."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..errors import GateError
from ..measurement import Measurement
from .export_layouts import Export, parse_export

MAX_BYTES = 64 << 20
# How far a mean length may lie from the recipe's. Tokenizers and chat templates differ, but not by more than this.
_LENGTH_SLACK = 0.2
_NEXT_DOCUMENT = re.compile(r"\S")
_EXPECTED = (
    "Give profile_export_aiperf.json, profile_export_genai_perf.json, or the file from vllm bench serve --save-result"
)


def read_export(path: Path, gpus: int = 1) -> Measurement:
    """The first run in the file. Raises GateError if the file is not an export, and OSError if it cannot be read."""
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise GateError(f"it is larger than {MAX_BYTES >> 20} MiB, the limit for an export")
        documents = _documents(data.decode(json.detect_encoding(data), errors="replace"))
        export = parse_export(next(documents, None))
        if export is None:
            raise GateError(f"it is not a benchmark's summary. {_EXPECTED}")
        return _measurement(export, gpus, runs=1 + sum(1 for _ in documents))
    except GateError as error:
        raise GateError(f"{path}: {error}.") from error


def misfits(details: Mapping[str, Any], stated: Mapping[str, Any]) -> list[str]:
    """Why an export cannot stand for the gate. `stated` may hold model, concurrency, input_tokens and output_tokens."""
    load, found = details["load"], []
    if details.get("runs", 1) > 1:
        found.append(
            f"The file holds {details['runs']} runs, and the first may be stale. Save the one to judge in its own file."
        )
    if details["requests"].get("unaccounted"):
        found.append(
            f"{details['requests']['unaccounted']} of the {load['requests']} requests that were configured "
            "are counted neither as successes nor as failures."
        )
    for name in ("model", "concurrency", "input_tokens", "output_tokens"):
        if stated.get(name) is not None and (actual := _difference(name, stated[name], details)):
            found.append(f"The recipe states {name.replace('_', ' ')} {stated[name]}, but the export {actual}.")
    return found


def _difference(name: str, wanted: Any, details: Mapping[str, Any]) -> str:
    """How the export departs from one stated setting; empty if it agrees."""
    load = details["load"]
    configured = load.get(name)
    mean = details["tokens"].get(name.replace("_tokens", "_mean"))
    if configured is not None and configured != wanted:
        return f"has {configured}"
    if name == "concurrency" and "request_rate" in load:
        return f"was paced at {load['request_rate']:g} requests/s"
    if configured is None and mean is None:
        return "does not record it"
    # A server may stop early whatever was asked, whereas a configured prompt only gains its chat template.
    if mean is not None and (configured is None or name == "output_tokens"):
        return f"has a mean of {mean:.0f}" if abs(mean - wanted) > _LENGTH_SLACK * wanted else ""
    return ""


def _documents(text: str) -> Iterator[Any]:
    """Each run: a file may hold one, a list of them, or several one after another."""
    decoder, position = json.JSONDecoder(), 0
    while start := _NEXT_DOCUMENT.search(text, position):
        try:
            document, position = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise GateError(
                f"line {error.lineno}, column {error.colno} is not JSON ({error.msg}). {_EXPECTED}"
            ) from None
        except (RecursionError, ValueError):
            raise GateError(f"it is nested too deeply or holds an endless number. {_EXPECTED}") from None
        yield from document if isinstance(document, list) else [document]


def _measurement(export: Export, gpus: int, runs: int) -> Measurement:
    # No real run takes no time or yields no tokens: the tools write 0 for what they could not measure.
    result = Measurement(metrics={name: value for name, value in export.metrics.items() if value})
    if export.succeeded == 0:
        result.errors.append("No request in the export succeeded.")
    elif not result.metrics:
        result.errors.append("The export holds neither a throughput nor a latency.")
    if export.cancelled:
        result.errors.append("The benchmark was cancelled before it finished.")
    if "inference-throughput" in result.metrics:
        result.metrics["inference-throughput-per-gpu"] = result.metrics["inference-throughput"] / gpus
    if runs > 1:
        result.notes.append(f"The file holds {runs} runs; these figures are from the first.")
    result.details = _known(
        tool=export.tool,
        runs=runs,
        load=_known(**export.load, gpus=gpus),
        requests=_account_for_requests(export, result),
        tokens=_known(counted_by=export.tool, input_mean=export.input_mean, output_mean=export.output_mean),
        samples=export.succeeded,
        duration_s=export.duration_s,
    )
    return result


def _account_for_requests(export: Export, result: Measurement) -> dict[str, Any]:
    """Sets the error rate, from an error count or else from successes against requests sent."""
    succeeded, failed = export.succeeded, export.failed
    planned = None if export.timed else export.load.get("requests")
    if failed is None and succeeded is not None and planned and succeeded <= planned:
        failed = planned - succeeded
        result.notes.append(
            f"The export has no error count, so its {succeeded} successes are held against the {planned} requests sent."
        )
    if succeeded is None or failed is None:
        result.errors.append(
            "The export cannot show that no request failed: it needs a count of successes, and either an error count "
            "or the number of requests sent. Run the benchmark with a fixed request count."
        )
        return _known(succeeded=succeeded, failed=failed, errors=export.error_kinds)
    sent = succeeded + failed
    if sent:
        result.metrics["inference-error-rate"] = failed / sent
    unaccounted = planned - sent if planned and planned > sent else None
    return _known(sent=sent, succeeded=succeeded, failed=failed, unaccounted=unaccounted, errors=export.error_kinds)


def _known(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
