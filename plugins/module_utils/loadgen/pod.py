"""The load pod's entry point. The pod starts while the model loads, and waits to be told what to measure."""

from __future__ import annotations

import json
import os
import signal
import time
from pathlib import Path

from .run import run
from .spec import LoadSpec

RESULT_PREFIX = "PERFGATE_RESULT "
POLL_S = 0.02


def await_spec(path: Path) -> LoadSpec:
    while True:
        try:
            return LoadSpec(**json.loads(path.read_bytes()))
        except (FileNotFoundError, json.JSONDecodeError):  # absent, empty or half written
            time.sleep(POLL_S)


def main() -> None:
    # A container's PID 1 ignores a signal that has no handler.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(128 + signal.SIGTERM))
    spec = await_spec(Path(os.environ["PERFGATE_SPEC_FILE"]))
    print("starting", flush=True)  # tells the controller that the spec has arrived
    result = run(spec, os.environ.get("PERFGATE_API_KEY", ""), lambda line: print(line, flush=True))
    print(RESULT_PREFIX + json.dumps(result, separators=(",", ":")), flush=True)
