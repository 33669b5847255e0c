"""Picks the reader for a saved result by the check that it is meant for."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import GateError, did_you_mean
from ..measurement import Measurement
from . import exports, nccl_measurement
from .nccl import read_log

_INFERENCE = "inference-perf"
_NCCL = "nccl-all-reduce-bw"


def read_saved(path: Path, check: str, gpus: int = 1) -> Measurement:
    """Raises GateError, naming the file, if it is missing, unreadable, or not what the check's tools write."""
    if check != _INFERENCE and not check.startswith(_NCCL):
        raise GateError(
            f"No saved result can be read for the check '{check}'.{did_you_mean(check, (_INFERENCE, _NCCL))}"
        )
    if gpus < 1:
        raise GateError(f"The number of GPUs must be at least 1, not {gpus}.")
    try:
        # Reading a pipe or a device might never end.
        if path.exists() and not path.is_file():
            raise GateError(f"{path}: it is not a file. Name the result file itself.")
        return exports.read_export(path, gpus) if check == _INFERENCE else _read_nccl(path, check)
    except OSError as error:
        raise GateError(f"{path}: cannot read the result for {check}: {error.strerror}.") from error


def misfits(check: str, details: Mapping[str, Any], stated: Mapping[str, Any]) -> list[str]:
    """Why a saved result does not fit the gate, given the settings that the recipe states."""
    return exports.misfits(details, stated) if check == _INFERENCE else nccl_measurement.misfits(details, stated)


def _read_nccl(path: Path, check: str) -> Measurement:
    try:
        with path.open("rb") as file:
            log = read_log(file)
    except GateError as error:
        raise GateError(f"{path}: {error}.") from error
    if not log.runs and not log.failures:
        raise GateError(
            f"{path}: it has no all-reduce table, nor any other output of nccl-tests. "
            f"{check} needs what all_reduce_perf printed, as uncompressed UTF-8 text."
        )
    return nccl_measurement.measure(log, check)
