"""Inference on every node, each judged against the limits and against its like."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..checks.benchmark import Result
from ..cluster.nodes import GpuNode
from ..measurement import Measurement
from .blame import NodeVerdict, Status
from .peers import laggards
from .run import NOT_TESTED, Fleet


class InferenceFleet(Fleet):
    nodes_per_trial = 1
    metric = "inference-throughput-per-gpu"

    def describe_rounds(self, groups: Mapping[str, Sequence[GpuNode]]) -> str:
        count = sum(map(len, groups.values()))
        return f"\n  round 1: {count} deployments in {self.batches(count)} batch(es)"

    def test(self, groups: Mapping[str, Sequence[GpuNode]]) -> None:
        self.results = self.side_by_side("round 1", [[node] for members in groups.values() for node in members])
        self.rounds = 1
        by_node = {result.nodes[0].name: result for result in self.results}
        for group, members in groups.items():
            self._judge_group(group, {node.name: by_node[node.name] for node in members})

    def _judge_group(self, group: str, results: Mapping[str, Result]) -> None:
        values = {
            name: result.measurement.metrics[self.metric]
            for name, result in results.items()
            if not result.measurement.errors
        }
        # In a rerun, a node that lagged its peers must not pass for want of them.
        earlier = {
            name: row["value"] for name, row in self.passed_earlier.items() if row["group"] == group and row["value"]
        }
        peers = {**earlier, **values}
        lagging = laggards(peers, self.margin)
        for name, result in results.items():
            reason = self.faults(result.measurement, self.step.limits) or lagging.get(name, "")
            status: Status
            if name in values:
                status = "failed" if reason else "passed"
                self.node_metrics[name] = result.measurement.metrics
                if reason and self._generator_explains(name, result.measurement, peers):
                    status, reason = "inconclusive", f"its load generator ran late, which may explain this: {reason}"
            elif not result.stages:
                status = NOT_TESTED
            else:
                # An error is the node's only if the same workload ran on its like.
                status = "failed" if result.conclusive and (values or earlier) else "inconclusive"
            self.verdicts[name] = NodeVerdict(status, reason, values.get(name))

    def _generator_explains(self, name: str, measurement: Measurement, peers: Mapping[str, float]) -> bool:
        without_lag = measurement.details.get("without_lag")
        if not without_lag or self.faults(
            replace(measurement, metrics={**measurement.metrics, **without_lag}), self.step.limits
        ):
            return False
        return name not in laggards({**peers, name: without_lag[self.metric]}, self.margin)
