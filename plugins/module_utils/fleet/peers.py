"""Compares like nodes with one another. Higher values are better."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median

# Halfway between ordinary noise of about 2% and a node that is a fifth slower.
DEFAULT_MARGIN = 0.1

_SIGMA_PER_MEDIAN_DEVIATION = 1.4826
_SIGMAS = 3.5
_FEWEST_FOR_A_SPREAD = 16
# However noisy a fleet is, the margin grows by no more than this, so that noise cannot hide a slow node.
_MOST_WIDENING = 1.5


@dataclass(frozen=True)
class Norm:
    """The median of the healthy peers, and the lowest value that still counts as like them."""

    median: float
    cutoff: float

    def shortfall(self, value: float) -> str:
        return f"{value:.1f} is {1 - value / self.median:.0%} below its peers' median of {self.median:.1f}"


def find_norm(values: Iterable[float], margin: float, healthy_share: float = 0.25) -> Norm | None:
    """None if there are fewer than two usable values.

    A plain median sinks once half of the fleet is slow. So the median is taken only over values near a level that
    `healthy_share` of them reach, and two at least, since one fast node is no standard for the rest.
    """
    ranked = sorted((value for value in values if 0 < value < math.inf), reverse=True)
    if len(ranked) < 2:
        return None
    witnesses = max(math.ceil(len(ranked) * healthy_share), 2) if len(ranked) > 2 else 1
    healthy = [value for value in ranked if value >= ranked[witnesses - 1] * (1 - margin)]
    middle = median(healthy)
    if len(healthy) >= _FEWEST_FOR_A_SPREAD:
        spread = _SIGMA_PER_MEDIAN_DEVIATION * median(abs(value - middle) for value in healthy) / middle
        margin = min(max(margin, _SIGMAS * spread), _MOST_WIDENING * margin)
    return Norm(middle, middle * (1 - margin))


def laggards(values: Mapping[str, float], margin: float) -> dict[str, str]:
    """The nodes well below their peers, each with the reason."""
    norm = find_norm(values.values(), margin)
    found = {node: f"{value} is not a usable measurement" for node, value in values.items() if not 0 < value < math.inf}
    if norm:
        found.update({node: norm.shortfall(value) for node, value in values.items() if 0 < value < norm.cutoff})
    return found
