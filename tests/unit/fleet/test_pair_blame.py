import random
from collections import Counter

import pytest
from ansible_collections.perfgate.gpu.plugins.module_utils.fleet.blame import blame
from ansible_collections.perfgate.gpu.plugins.module_utils.fleet.pairing import PairResult, planned_pairs

from benchmarks.fleet_blame import FLOOR, HEALTHY, play, simulate

SLOW_ABOVE_THE_FLOOR, BELOW_THE_FLOOR, DEAD = 310.0, 100.0, 0.0


def run(nodes, speeds=None, override=lambda pair, attempt: None):
    """Nodes are letters. `override` may give the speed of a pair on its nth run."""
    attempts = Counter()

    def run_pair(pair):
        name = "".join(sorted(pair))
        attempts[name] += 1
        speed = override(name, attempts[name])
        if speed == "unscheduled":
            return PairResult(pair, None, ok=False, reason="no room", conclusive=False)
        if speed is None:
            speed = min((speeds or {}).get(node, HEALTHY) for node in pair)
        return PairResult(pair, speed or None, ok=speed >= FLOOR)

    return play(list(nodes), run_pair)


def unpassed(verdicts):
    return {node: verdict.status for node, verdict in verdicts.items() if verdict.status != "passed"}


@pytest.mark.parametrize("count", range(2, 10))
def test_a_healthy_group_passes_in_the_planned_pairs(count):
    verdicts, rounds = run("abcdefghi"[:count])
    assert unpassed(verdicts) == {}
    assert sum(map(len, rounds)) == planned_pairs(count)


def test_a_lone_node_is_not_tested():
    verdicts, rounds = run("a")
    assert (unpassed(verdicts), rounds, planned_pairs(1)) == ({"a": "not tested"}, [], 0)


@pytest.mark.parametrize("speed", [SLOW_ABOVE_THE_FLOOR, BELOW_THE_FLOOR, DEAD])
@pytest.mark.parametrize("nodes", ["abc", "abcd", "abcde", "abcdefg"])
def test_one_bad_node_is_named_wherever_it_stands(nodes, speed):
    for bad in nodes:
        verdicts, rounds = run(nodes, {bad: speed})
        assert unpassed(verdicts) == {bad: "failed"}
        assert [verdicts[node].value for node in nodes] == [(speed or None) if n == bad else HEALTHY for n in nodes]
        assert len(rounds) <= 3


def test_the_reason_names_the_witnesses_and_the_shortfall():
    verdicts, _ = run("abcd", {"a": 300.0})
    assert verdicts["a"].reason == (
        "failed with known good b and c: bandwidth 300.0 is 25% below its peers' median of 400.0 GB/s"
    )


@pytest.mark.parametrize("bad", ["ab", "ac", "abcd", "aceg"])
def test_several_bad_nodes_are_named_even_when_no_first_pair_works(bad):
    verdicts, _ = run("abcdefgh", dict.fromkeys(bad, DEAD))
    assert {node for node, verdict in verdicts.items() if verdict.status == "failed"} <= set(bad)
    assert set(bad) <= set(unpassed(verdicts))
    if bad != "aceg":
        assert unpassed(verdicts) == dict.fromkeys(bad, "failed")


@pytest.mark.parametrize(("nodes", "bad"), [("ab", "a"), ("abc", "ab"), ("abcdef", "abcdef")])
def test_with_too_few_good_nodes_nobody_is_blamed(nodes, bad):
    verdicts, _ = run(nodes, dict.fromkeys(bad, BELOW_THE_FLOOR))
    assert unpassed(verdicts) == dict.fromkeys(nodes, "inconclusive")
    assert "too few nodes are good" in verdicts["a"].reason


@pytest.mark.parametrize("seed", range(5))
def test_a_slow_half_does_not_become_the_norm(seed):
    nodes = [f"n{index}" for index in range(64)]
    slow = random.Random(seed).sample(nodes, 32)
    verdicts, _ = run(nodes, dict.fromkeys(slow, SLOW_ABOVE_THE_FLOOR))
    assert set(slow) <= set(unpassed(verdicts))
    assert {node for node, verdict in verdicts.items() if verdict.status == "failed"} <= set(slow)


@pytest.mark.parametrize("nodes", ["abc", "abcdef"])
def test_a_bad_link_leaves_its_ends_inconclusive(nodes):
    verdicts, _ = run(nodes, override=lambda pair, attempt: SLOW_ABOVE_THE_FLOOR if pair == "ab" else None)
    assert unpassed(verdicts) == {"a": "inconclusive", "b": "inconclusive"}
    assert "link" in verdicts["a"].reason


def test_a_crash_that_does_not_come_back_is_still_no_pass():
    verdicts, _ = run("abcdef", override=lambda pair, attempt: DEAD if (pair, attempt) == ("ab", 1) else None)
    assert unpassed(verdicts) == {"a": "inconclusive", "b": "inconclusive"}


def test_one_dip_above_the_floor_that_the_same_pair_does_not_repeat_is_noise():
    verdicts, _ = run("abcdef", override=lambda pair, attempt: 350.0 if (pair, attempt) == ("ab", 1) else None)
    assert unpassed(verdicts) == {}


def test_a_node_that_fails_with_two_partners_is_flaky_although_it_once_worked():
    speeds = [{"ab": None, "cd": HEALTHY}, {"ac": HEALTHY, "bd": HEALTHY}, {"ad": None}]
    rounds = [[PairResult(tuple(pair), speed, ok=bool(speed)) for pair, speed in each.items()] for each in speeds]
    verdicts = blame(list("abcd"), rounds, 0.1)
    assert unpassed(verdicts) == {"a": "failed"}
    assert "only at times" in verdicts["a"].reason


def test_wrong_values_at_full_speed_are_blamed():
    verdicts, _ = play(list("abcd"), lambda pair: PairResult(pair, HEALTHY, "d" not in pair, "wrong values"))
    assert unpassed(verdicts) == {"d": "failed"}
    assert "wrong values" in verdicts["d"].reason


@pytest.mark.parametrize("nodes", ["abc", "abcd", "abcde"])
def test_a_node_whose_pairs_never_run_is_not_tested_and_its_partner_is(nodes):
    verdicts, _ = run(nodes, override=lambda pair, attempt: "unscheduled" if "a" in pair else None)
    assert unpassed(verdicts) == {"a": "not tested"}
    assert verdicts["a"].reason == "no room"


def test_a_pair_that_never_ran_is_tried_again():
    verdicts, _ = run("ab", override=lambda pair, attempt: "unscheduled" if attempt == 1 else None)
    assert unpassed(verdicts) == {}


def test_simulated_fleets_have_exactly_their_bad_nodes_named():
    rng = random.Random(0)
    total = sum((simulate(rng) for _ in range(60)), Counter())
    assert total["bad named"] == total["bad"] > 100
    assert total["good blamed"] == total["good undecided"] == total["over three rounds"] == 0
