"""What goes into one check, and what comes out."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any

from ..host import Host
from ..interrupts import Interrupts
from ..measurement import Measurement
from ..redaction import Redactor
from ..variables import Variables

Data = dict[str, Any]
INFERENCE = "inference-perf"


@dataclass
class Step:
    """What the plan tells one check. Roles see it as `gate_step`; a role that runs alone gets the defaults."""

    check: str
    run_id: str
    started: float
    report_dir: str
    # False when no plan waits for the outcome.
    planned: bool = False
    role: str = ""
    model: str = ""
    fabric: str = ""
    component_version: str = ""
    settings: Data = field(default_factory=dict)
    # A fleet run has to judge as it goes.
    limits: list[Data] = field(default_factory=list)
    group_limits: list[Data] = field(default_factory=list)
    specs: Data = field(default_factory=dict)
    timeout_s: float | None = None
    node_selection: Data = field(default_factory=dict)
    other_gpus: dict[str, str] = field(default_factory=dict)
    # The fleet table of the report that gate_rerun names.
    earlier: list[Data] = field(default_factory=list)
    repeats: int = 1
    # A kept workload would starve the checks after it.
    last: bool = True

    @property
    def evidence(self) -> str:
        return f"evidence/{self.run_id}/{self.check}"


@dataclass
class Request:
    params: Data
    step: Step
    variables: Variables
    host: Host
    redactor: Redactor
    interrupts: Interrupts

    def say(self, text: str) -> None:
        self.host.say(self.redactor.text(f"{self.step.check}: {text}"))

    def overdue(self, trial_start: float | None = None) -> str:
        """Which deadline has passed, if any. In a fleet the recipe's bounds each trial, and otherwise the run."""
        step, now = self.step, time.time()
        if now > step.started + self.variables.timeout:
            return f"The run's {self.variables.timeout:g} s ran out (gate_timeout)."
        start = trial_start if self.variables.scope == "fleet" else step.started
        if step.timeout_s and start and now > start + step.timeout_s:
            return f"The recipe's {step.timeout_s:g} s ran out (validation.performance.timeout)."
        return ""


@dataclass
class Outcome(Measurement):
    skip_reason: str = ""
    runtime: str | None = None
    setup: Data = field(default_factory=lambda: {"gpu_type": None, "gpus": None, "node_count": None, "scale": 1.0})
    nodes: list[str] = field(default_factory=list)
    left_out: list[Data] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    stages: list[Data] = field(default_factory=list)
    leftovers: list[str] = field(default_factory=list)
    evidence: str | None = None
    fleet: Data | None = None
    # Says how much of a fleet the user left out of scope.
    partial: str = ""
    # Set by a fleet run, which judges every node: each limit's worst verdict.
    verdicts: list[Data] | None = None
    # In check mode, what a real run would create.
    manifests: list[Data] = field(default_factory=list)

    def absorb(self, measurement: Measurement) -> Outcome:
        self.metrics, self.details = measurement.metrics, measurement.details
        self.errors += measurement.errors
        self.violations += measurement.violations
        self.notes += measurement.notes
        return self
