import random

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.fleet.peers import DEFAULT_MARGIN, laggards


def lagging(values, margin=DEFAULT_MARGIN):
    return sorted(int(node) for node in laggards({str(index): value for index, value in enumerate(values)}, margin))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([], []),
        ([100], []),
        ([100, 96], []),
        ([100, 75], [1]),
        ([100, 100, 100, 91], []),
        ([100, 100, 100, 89], [3]),
        ([100, 101, 130], []),
        ([100, 100, 70, 70], [2, 3]),
        ([100, 100, 70, 70, 70, 70], [2, 3, 4, 5]),
        ([100, 100, 0, float("nan"), float("inf")], [2, 3, 4]),
    ],
)
def test_laggards(values, expected):
    assert lagging(values) == expected


def test_the_margin_is_the_users_and_the_reason_gives_the_figures():
    assert lagging([100, 100, 80], margin=0.25) == []
    assert laggards({"a": 100, "b": 100, "c": 80}, 0.1) == {"c": "80.0 is 20% below its peers' median of 100.0"}


def test_a_noisy_fleet_widens_the_margin_but_cannot_hide_a_slow_node():
    rng = random.Random(1)
    noisy = [rng.gauss(100, 4) for _ in range(100)]
    assert lagging([88, *[100] * 100]) == [0]
    assert lagging([80, 89, *noisy]) == [0]
