"""Chooses which nodes of one group run NCCL together in each round."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from .peers import find_norm

MAX_ROUNDS = 3
# A pair is fast only if both members are: with half of the nodes slow, about a quarter of the pairs are still fast.
_HEALTHY_SHARE_OF_PAIRS = 0.1


@dataclass(frozen=True)
class PairResult:
    nodes: tuple[str, str]
    # None if the pair died or hung.
    bandwidth: float | None
    # Valid, with no violation, and within the recipe's limits.
    ok: bool
    reason: str = ""
    # False if the result says nothing of its nodes, as when the pair never ran.
    conclusive: bool = True

    def partner_of(self, node: str) -> str:
        return self.nodes[1] if node == self.nodes[0] else self.nodes[0]


class Evidence:
    """What the rounds so far show about each node."""

    def __init__(self, nodes: Sequence[str], rounds: Sequence[Sequence[PairResult]], margin: float) -> None:
        self.results: dict[str, list[PairResult]] = {node: [] for node in nodes}
        for result in (result for results in rounds for result in results):
            for node in result.nodes:
                self.results.setdefault(node, []).append(result)
        # Each node counts once, with its best pair, so that retests of slow nodes do not drag the median down.
        best = (max((r.bandwidth or 0 for r in self.ran(node) if r.ok), default=0) for node in self.results)
        self.norm = find_norm(best, margin, _HEALTHY_SHARE_OF_PAIRS)
        self.cleared = {node for node in self.results if any(map(self.is_good, self.ran(node)))}
        self.known_good = {node for node in self.cleared if not self.unexplained(node)}

    def ran(self, node: str) -> list[PairResult]:
        return [result for result in self.results[node] if result.conclusive]

    def is_good(self, result: PairResult) -> bool:
        return result.ok and result.bandwidth is not None and result.bandwidth >= (self.norm.cutoff if self.norm else 0)

    def failures(self, node: str) -> list[PairResult]:
        return [result for result in self.ran(node) if not self.is_good(result)]

    def unexplained(self, node: str) -> list[PairResult]:
        """A cleared node's failures with partners that were cleared too: a bad link, or a fault that comes and goes.

        A pair that met the limits and lagged its peers just once, and kept up when it ran again, was only noise.
        """
        kept_up = {result.partner_of(node) for result in self.ran(node) if self.is_good(result)}
        return [
            result
            for result in self.failures(node)
            if result.partner_of(node) in self.cleared and not (result.ok and result.partner_of(node) in kept_up)
        ]

    def accusers(self, node: str) -> set[str]:
        """The known good nodes with which this one failed."""
        return {result.partner_of(node) for result in self.failures(node)} & self.known_good

    def meetings(self, node: str, other: str) -> int:
        return sum(other in result.nodes for result in self.ran(node))


def planned_pairs(node_count: int) -> int:
    """How many pair runs a healthy group takes, over all rounds."""
    if node_count < 2:
        return 0
    return 3 if node_count == 3 else (node_count + 1) // 2


def next_round(nodes: Sequence[str], rounds: Sequence[Sequence[PairResult]], margin: float) -> list[tuple[str, str]]:
    """Disjoint pairs to run next; none once nothing more can be learned or the rounds are spent."""
    if len(rounds) >= MAX_ROUNDS:
        return []
    evidence = Evidence(nodes, rounds, margin)
    if len(nodes) == 3:
        # Any two of the three pairs share a node. If that one is slow they agree, and only the third shows it.
        unmet = [pair for pair in combinations(nodes, 2) if not evidence.meetings(*pair)]
        return sorted(unmet, key=lambda pair: _attempts(evidence, *pair))[:1]

    # One failure with a good node could be that link's fault, so a second is sought, once all have had their first.
    suspects = [node for node in nodes if node not in evidence.cleared and len(evidence.accusers(node)) < 2]
    suspects.sort(key=lambda node: len(evidence.accusers(node)))
    helpers = [node for node in nodes if node in evidence.known_good]
    pairs, waiting = [], []
    for suspect in suspects:
        helper = _take_partner(evidence, suspect, helpers)
        if helper is not None:
            pairs.append((suspect, helper))
        elif not evidence.accusers(suspect):
            waiting.append(suspect)
    # With no good node to spare, as in the first round, new pairings among the rest may turn some up.
    while waiting:
        node = waiting.pop(0)
        partner = _take_partner(evidence, node, waiting)
        if partner is not None:
            pairs.append((node, partner))
    return pairs + _repeats(evidence, nodes)


def _take_partner(evidence: Evidence, node: str, pool: list[str]) -> str | None:
    """Removes from the pool a node that has not run with this one, if possible one not even tried with it."""
    for met in (evidence.results[node], evidence.ran(node)):
        avoid = {result.partner_of(node) for result in met}
        for index, candidate in enumerate(pool):
            if candidate not in avoid:
                return pool.pop(index)
    return None


def _attempts(evidence: Evidence, node: str, other: str) -> int:
    return sum(other in result.nodes for result in evidence.results[node])


def _repeats(evidence: Evidence, nodes: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs that failed although both members work with others. A second run tells a bad link from a passing fault."""
    pairs: list[tuple[str, str]] = []
    busy: set[str] = set()
    for node in nodes:
        for result in evidence.unexplained(node) if node in evidence.cleared else []:
            if busy.isdisjoint(result.nodes) and evidence.meetings(*result.nodes) == 1:
                pairs.append(result.nodes)
                busy.update(result.nodes)
    return pairs
