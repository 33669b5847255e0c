"""From one metric's repeated measurements to a limit."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import GateError
from .baseline import DEFAULT_LATENCY_MARGIN, DEFAULT_MARGIN, expression, least_slack
from .text import Data, percent, quantity

FLOOR_DEVIATIONS = 3
# Latencies have a long tail, which a few runs understate.
CEILING_DEVIATIONS = 4
# A floor further below the mean than this could let a 15% slowdown through.
WIDEST_FLOOR_MARGIN = 0.10
# Past this share of the mean, a latency's standard deviation says that no level was found.
WIDEST_CEILING_SPREAD = 0.5


class Limit(NamedTuple):
    name: str
    operator: str
    bound: float
    origin: str

    @property
    def value(self) -> str:
        return expression(self.operator, self.bound, 4)


def limit_from(name: str, values: Sequence[float], spec: Data) -> Limit:
    mean, deviation, unit = statistics.fmean(values), statistics.stdev(values), spec.get("unit")
    seen = (
        f"mean {quantity(mean, unit)}, from {quantity(min(values))} to {quantity(max(values))}, "
        f"standard deviation {quantity(deviation)}"
    )
    if mean <= 0 and spec["better"] == "higher":
        raise GateError(f"{name} measured zero, so no floor follows from it.")
    # The worst run must clear its limit even after that is rounded.
    if spec["better"] == "higher":
        room = max(mean * DEFAULT_MARGIN, FLOOR_DEVIATIONS * deviation, mean - min(values) * 0.99)
        steady = room <= mean * WIDEST_FLOOR_MARGIN
        limit = Limit(name, ">=", mean - room, f"{seen}; {percent(room / mean)} below the mean")
    else:
        slack = least_slack(name, spec)
        room = max(mean * DEFAULT_LATENCY_MARGIN, slack, CEILING_DEVIATIONS * deviation, max(values) * 1.01 - mean)
        steady = deviation <= max(mean * WIDEST_CEILING_SPREAD, slack)
        limit = Limit(name, "<=", mean + room, f"{seen}; {quantity(room, unit)} above the mean")
    if not steady:
        raise GateError(
            f"The runs are too noisy to calibrate {name}: {seen}. A limit that they all clear would miss a real "
            "slowdown. Measure on idle nodes, or lengthen each run with the setting inference-requests."
        )
    return limit
