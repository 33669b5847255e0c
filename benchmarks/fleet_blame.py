"""Simulates fleets with known bad nodes, and counts how often pairing and blame get a node wrong."""

from __future__ import annotations

import argparse
import math
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence

from ansible_collections.perfgate.gpu.plugins.module_utils.fleet.blame import NodeVerdict, blame
from ansible_collections.perfgate.gpu.plugins.module_utils.fleet.pairing import PairResult, next_round
from ansible_collections.perfgate.gpu.plugins.module_utils.fleet.peers import DEFAULT_MARGIN

HEALTHY = 400.0
# Low enough that a node 20% slow clears it, so that only its peers can expose it.
FLOOR = 300.0
NOISE = 0.02
MISTAKES = ("bad passed", "good blamed", "over three rounds")
COLUMNS = ("fleets", "nodes", "bad", "bad named", "bad undecided", "good undecided", *MISTAKES)


def play(
    nodes: Sequence[str], run_pair: Callable[[tuple[str, str]], PairResult]
) -> tuple[dict[str, NodeVerdict], list[list[PairResult]]]:
    """Runs rounds until pairing asks for no more."""
    rounds: list[list[PairResult]] = []
    while pairs := next_round(nodes, rounds, DEFAULT_MARGIN):
        members = [node for pair in pairs for node in pair]
        if len(members) != len(set(members)):
            raise AssertionError(f"a node is in two pairs of round {len(rounds) + 1}")
        rounds.append([run_pair(pair) for pair in pairs])
    return blame(nodes, rounds, DEFAULT_MARGIN), rounds


def simulate(rng: random.Random) -> Counter[str]:
    """One fleet. Sizes are log-uniform, since small fleets are the hard ones, and any may hold a bad node."""
    count = round(math.exp(rng.uniform(math.log(3), math.log(1024))))
    speeds = {f"node-{index}": HEALTHY for index in range(count)}
    bad = set(rng.sample(list(speeds), rng.randint(0, max(1, count // 10))))
    for node in sorted(bad):
        # Exactly 20% slow, slower, or dead. A hung pair reports what a dead one does.
        speeds[node] *= rng.choice((0.8, rng.uniform(0.05, 0.8), 0.0))

    def run_pair(pair: tuple[str, str]) -> PairResult:
        bandwidth = min(speeds[node] for node in pair) * rng.gauss(1, NOISE)
        return PairResult(pair, bandwidth or None, ok=bandwidth >= FLOOR)

    verdicts, rounds = play(list(speeds), run_pair)
    tally = Counter({"fleets": 1, "nodes": count, "bad": len(bad), "over three rounds": int(len(rounds) > 3)})
    for node, verdict in verdicts.items():
        if node in bad:
            tally[{"failed": "bad named", "passed": "bad passed"}.get(verdict.status, "bad undecided")] += 1
        elif verdict.status != "passed":
            tally["good blamed" if verdict.status == "failed" else "good undecided"] += 1
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="*", type=int, default=[1])
    parser.add_argument("--fleets", type=int, default=1000)
    options = parser.parse_args()
    print("| seed | " + " | ".join(COLUMNS) + " | CPU s |")
    print("|---" * (len(COLUMNS) + 2) + "|")
    mistakes = 0
    for seed in options.seeds:
        rng, started = random.Random(seed), time.process_time()
        total = sum((simulate(rng) for _ in range(options.fleets)), Counter[str]())
        cells = " | ".join(f"{total[column]:,}" for column in COLUMNS)
        print(f"| {seed} | {cells} | {time.process_time() - started:.1f} |", flush=True)
        mistakes += sum(total[column] for column in MISTAKES)
    return int(mistakes > 0)


if __name__ == "__main__":
    sys.exit(main())
