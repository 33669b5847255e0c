"""What the tasks of one run share. Each task is a process of its own, so this lives in the report folder."""

from __future__ import annotations

import json
import secrets
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..checks.request import Data
from ..errors import GateError


@dataclass
class Run:
    run_id: str
    started: float
    report_dir: str
    variables: Data = field(default_factory=dict)
    # False under calibrate, which wants the numbers whatever the limits say.
    enforce: bool = True
    mode: str = "cluster"
    recipe: Data = field(default_factory=dict)
    specs: Data = field(default_factory=dict)
    gates: list[Data] = field(default_factory=list)
    floor_applies: bool = False
    phases_not_run: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    readiness: list[Data] = field(default_factory=list)
    cluster: Data | None = None
    baseline: Data | None = None
    # By check. A check that has none was never finished.
    outcomes: dict[str, Data] = field(default_factory=dict)

    def save(self) -> None:
        path = _path(self.report_dir, self.run_id)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".part").write_text(json.dumps(asdict(self)), encoding="utf-8")
            path.with_suffix(".part").replace(path)
        except OSError as error:
            raise GateError(
                f"Cannot write to the folder {self.report_dir} (gate_report_dir): {error.strerror}."
            ) from None

    @classmethod
    def load(cls, report_dir: str, run_id: str) -> Run:
        try:
            return cls(**json.loads(_path(report_dir, run_id).read_bytes()))
        except OSError as error:
            raise GateError(f"The run's state in {report_dir} cannot be read: {error.strerror}.") from None

    def discard(self) -> None:
        _path(self.report_dir, self.run_id).unlink()


def new_run(report_dir: str) -> Run:
    run_id, started = secrets.token_hex(4), time.time()
    default = f"reports/{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(started))}-{run_id}"
    return Run(run_id, started, str(Path(report_dir or default).expanduser().absolute()))


def _path(report_dir: str, run_id: str) -> Path:
    return Path(report_dir, f".run-{run_id}.json")
