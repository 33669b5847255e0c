"""What load to offer, and to which server."""

from __future__ import annotations

from dataclasses import dataclass, field

OBJECTIVES = ("ttft", "itl", "latency")
# Inclusive bounds. The upper ones stop a typing mistake from exhausting the machine.
RANGES = {
    "concurrency": (1, 65_536),
    "requests": (1, 10_000_000),
    "warmup": (0, 10_000_000),
    "input_tokens": (1, 2_000_000),
    "output_tokens": (1, 1_000_000),
    "gpus": (1, 1_000_000),
    "repeats": (1, 100),
    "processes": (1, 256),
}
MAX_SWEEP_STEPS = 32


class LoadError(Exception):
    """Why the load cannot start or go on, written for the user."""


@dataclass
class LoadSpec:
    url: str
    model: str = ""  # empty: the one that the server lists
    concurrency: int = 16
    requests: int | None = None
    warmup: int | None = None
    input_tokens: int = 128
    output_tokens: int = 128
    seed: int = 100
    gpus: int = 1
    objectives: dict[str, float] = field(default_factory=dict)  # ms
    sweep: list[int] = field(default_factory=list)  # total concurrencies
    repeats: int = 1
    ready_timeout: float = 300.0
    timeout: float = 3600.0
    stall_timeout: float = 120.0
    ca_pem: str = ""
    verify_tls: bool = True
    processes: int | None = None

    def check(self) -> None:
        values = [(name, getattr(self, name), bounds) for name, bounds in RANGES.items()]
        values += [("each sweep step", step, RANGES["concurrency"]) for step in self.sweep]
        for name, value, (low, high) in values:
            if value is not None and not low <= value <= high:
                raise LoadError(f"{name} must be from {low} to {high:,}, not {value}")
        if len(self.sweep) > MAX_SWEEP_STEPS:
            raise LoadError(f"a sweep has at most {MAX_SWEEP_STEPS} steps, not {len(self.sweep)}")
        for name in self.objectives:
            if name not in OBJECTIVES:
                raise LoadError(f"'{name}' is not a latency objective; choose from {', '.join(OBJECTIVES)}")
        timeouts = {name: getattr(self, name) for name in ("ready_timeout", "timeout", "stall_timeout")}
        for name, duration in {**timeouts, **self.objectives}.items():
            if not duration > 0:
                raise LoadError(f"{name} must be above 0, not {duration}")

    @property
    def measured_requests(self) -> int:
        """By default enough for a p99. Never fewer than it takes to reach the concurrency."""
        if self.requests is None:
            return max(1000, 8 * self.concurrency)
        return max(self.requests, self.concurrency)

    @property
    def warmup_requests(self) -> int:
        return self.concurrency if self.warmup is None else self.warmup
