"""All-reduce in rounds of pairs to find the bad nodes, then across each group's good ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..checks.benchmark import GpuBenchmark, Result
from ..checks.request import Data
from ..cluster.nodes import GpuNode
from ..measurement import Measurement
from ..verdict.judge import judge
from .blame import blame
from .pairing import MAX_ROUNDS, PairResult, next_round, planned_pairs
from .run import Fleet

# Bandwidth falls with scale. Provisional, like the pair floors themselves.
GROUP_SHARE_OF_PAIR_FLOOR = 0.5


class NcclFleet(Fleet):
    nodes_per_trial = 2

    def __init__(self, benchmark: GpuBenchmark) -> None:
        super().__init__(benchmark)
        self.metric = self.step.check

    def partners_needed(self, suspects: int) -> int:
        return suspects + 1

    def describe_rounds(self, groups: Mapping[str, Sequence[GpuNode]]) -> str:
        first = sum(len(members) // 2 for members in groups.values())
        later = sum(planned_pairs(len(members)) for members in groups.values()) - first
        lines = [
            f"round 1: {first} pairs in {self.batches(first)} batch(es)",
            f"rounds 2 to {MAX_ROUNDS}: {later} pairs for odd nodes, and one for each suspect",
            *(f"last: {min(len(members), self.cap)} nodes of {group} together" for group, members in groups.items()),
        ]
        return "".join(f"\n  {line}" for line in lines)

    def test(self, groups: Mapping[str, Sequence[GpuNode]]) -> None:
        nodes = {node.name: node for members in groups.values() for node in members}
        names = {group: [node.name for node in members] for group, members in groups.items()}
        history: dict[str, list[list[PairResult]]] = {group: [] for group in groups}
        while pairs := [
            (group, pair) for group in groups for pair in next_round(names[group], history[group], self.margin)
        ]:
            self.rounds += 1
            results = self.side_by_side(f"round {self.rounds}", [[nodes[a], nodes[b]] for _, (a, b) in pairs])
            self.results += results
            for rounds in history.values():
                rounds.append([])
            for (group, pair), result in zip(pairs, results, strict=True):
                history[group][-1].append(self._pair_result(pair, result))
        for group in groups:
            self.verdicts |= blame(names[group], history[group], self.margin)
        self.node_metrics = {name: {self.metric: each.value} for name, each in self.verdicts.items() if each.value}
        good = {
            group: [node for node in members if self.verdicts[node.name].status == "passed"][: self.cap]
            for group, members in groups.items()
        }
        self._test_groups({group: members for group, members in good.items() if len(members) >= 2})

    def _pair_result(self, pair: tuple[str, str], result: Result) -> PairResult:
        faults = self.faults(result.measurement, self.step.limits)
        bandwidth = None if result.measurement.errors else result.measurement.metrics.get(self.metric)
        return PairResult(pair, bandwidth, not faults, faults, result.conclusive)

    def _group_limits(self) -> list[Data]:
        floors = [
            verdict
            for verdict in judge([limit for limit in self.step.limits if not limit.get("query")], {}, self.step.specs)
            if verdict["name"] == self.metric and verdict["operator"] in (">=", ">")
        ]
        return self.step.group_limits or [
            {
                "name": f"{self.metric}-group",
                "value": f">= {floor['limit'] * GROUP_SHARE_OF_PAIR_FLOOR:g}",
                "source": f"half of the floor in {floor['source']}",
                "severity": floor["severity"],
                "provisional": True,
            }
            for floor in floors
        ]

    def _test_groups(self, groups: Mapping[str, Sequence[GpuNode]]) -> None:
        if not groups:
            return
        limits = self._group_limits()
        for group, result in zip(groups, self.side_by_side("whole groups", list(groups.values())), strict=True):
            found = result.measurement
            value = None if found.errors else found.metrics.get(self.metric)
            metrics = {} if value is None else {f"{self.metric}-group": value}
            renamed = Measurement(metrics, found.details, found.errors, found.violations)
            reason = self.faults(renamed, limits)
            if not (limits or reason):
                renamed.errors.append(reason := f"The recipe has no floor to halve; give {self.metric}-group a limit.")
            self.group_rows.append(
                {
                    "name": group,
                    "nodes": [node.name for node in result.nodes],
                    "status": "error" if renamed.errors else "failed" if reason else "passed",
                    "reason": reason,
                    "value": value,
                    "constraints": self.judged(renamed, limits),
                }
            )
