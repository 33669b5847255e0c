"""Names the guilty nodes from the results of their pairs, and only where the results leave no doubt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .pairing import Evidence, PairResult

Status = Literal["passed", "failed", "inconclusive", "not tested"]


@dataclass(frozen=True)
class NodeVerdict:
    status: Status
    reason: str
    # The node's best pair, since a pair is only as fast as its slower member.
    value: float | None


def blame(nodes: Sequence[str], rounds: Sequence[Sequence[PairResult]], margin: float) -> dict[str, NodeVerdict]:
    evidence = Evidence(nodes, rounds, margin)
    verdicts = {}
    for node in nodes:
        bandwidths = [result.bandwidth for result in evidence.ran(node) if result.bandwidth is not None]
        verdicts[node] = NodeVerdict(*_judge(evidence, node), value=max(bandwidths, default=None))
    return verdicts


def _judge(evidence: Evidence, node: str) -> tuple[Status, str]:
    if not evidence.ran(node):
        reasons = [result.reason for result in evidence.results[node] if result.reason]
        return "not tested", reasons[-1] if reasons else "it ran with no other node of its kind"
    if node in evidence.cleared:
        return _judge_cleared(evidence, node)
    failures = evidence.failures(node)
    accusers = evidence.accusers(node)
    if accusers:
        proof = [result for result in failures if result.partner_of(node) in accusers]
        return "failed", f"failed with known good {_partners(node, proof)}: {_cause(evidence, proof[-1])}"
    return "inconclusive", (
        f"too few nodes are good to tell which is at fault; failed with {_partners(node, failures)}: "
        f"{_cause(evidence, failures[-1])}"
    )


def _judge_cleared(evidence: Evidence, node: str) -> tuple[Status, str]:
    doubts = evidence.unexplained(node)
    if _is_flaky(evidence, node):
        return "failed", f"works only at times; failed with {_partners(node, doubts)}: {_cause(evidence, doubts[-1])}"
    doubts = [result for result in doubts if not _is_flaky(evidence, result.partner_of(node))]
    if not doubts:
        return "passed", ""
    last = doubts[-1]
    repeated = sum(result.partner_of(node) == last.partner_of(node) for result in doubts) > 1
    suspicion = "the link between them is suspect" if repeated else "one of them, or their link, is unreliable"
    return "inconclusive", (
        f"failed with {_partners(node, doubts)} although each works with other nodes, so {suspicion}: "
        f"{_cause(evidence, last)}"
    )


def _is_flaky(evidence: Evidence, node: str) -> bool:
    """Whether it failed with two partners that have no other unexplained failure."""
    partners = {result.partner_of(node) for result in evidence.unexplained(node)}
    return sum(all(node in result.nodes for result in evidence.unexplained(other)) for other in partners) > 1


def _partners(node: str, results: Sequence[PairResult]) -> str:
    return " and ".join(dict.fromkeys(result.partner_of(node) for result in results))


def _cause(evidence: Evidence, result: PairResult) -> str:
    if result.bandwidth is None:
        return result.reason or "the test died or hung"
    if result.ok and evidence.norm:
        return f"bandwidth {evidence.norm.shortfall(result.bandwidth)} GB/s"
    return result.reason or f"it was rejected at {result.bandwidth:.1f} GB/s"
