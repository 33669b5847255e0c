"""Runs trials side by side within the caps, and accounts for every GPU node."""

from __future__ import annotations

import math
import time
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Final

from ..checks.benchmark import GpuBenchmark, Result
from ..checks.placing import Placer
from ..checks.request import Data, Outcome
from ..cluster.choice import NoNodes, group_of, listing, why_busy
from ..cluster.inventory import count_free
from ..cluster.nodes import GpuNode
from ..cluster.trial import PROGRESS_S
from ..errors import GateError
from ..measurement import Measurement
from ..verdict.judge import blocks, judge
from .blame import NodeVerdict
from .peers import DEFAULT_MARGIN

NOT_TESTED: Final = "not tested"


class Fleet(ABC):
    nodes_per_trial: int
    metric: str

    def __init__(self, benchmark: GpuBenchmark) -> None:
        self.benchmark = benchmark
        self.session = benchmark.session
        self.step = benchmark.request.step
        margin = self.session.variables.peer_margin
        self.margin = DEFAULT_MARGIN if margin is None else margin
        self.cap = self.session.variables.max_nodes
        if self.cap < self.nodes_per_trial:
            raise GateError(
                f"The check needs {self.nodes_per_trial} nodes at once, and gate_max_nodes allows {self.cap}."
            )
        self.passed_earlier = {row["name"]: row for row in self.step.earlier if row["status"] == "passed"}
        self.verdicts: dict[str, NodeVerdict] = {}
        self.node_metrics: dict[str, dict[str, float]] = {}
        self.group_rows: list[Data] = []
        self.rounds = 0
        # The trials that the recipe's limits apply to.
        self.results: list[Result] = []
        self._skipped: dict[str, str] = {}
        self._spared: dict[str, str] = {}
        self._images: set[str] = set()
        self._stages: list[Data] = []

    @abstractmethod
    def test(self, groups: Mapping[str, Sequence[GpuNode]]) -> None:
        """Fills in the verdicts."""

    @abstractmethod
    def describe_rounds(self, groups: Mapping[str, Sequence[GpuNode]]) -> str: ...

    def partners_needed(self, suspects: int) -> int:
        """How many nodes that passed earlier a rerun borrows."""
        return 0

    def groups(self, nodes: Iterable[GpuNode]) -> dict[str, list[GpuNode]]:
        groups = defaultdict(list)
        for node in nodes:
            groups[group_of(node, self.benchmark.needs)].append(node)
        return dict(groups)

    def choose(self, nodes: Iterable[GpuNode], passed_over: Mapping[str, str]) -> list[GpuNode]:
        counted = list(nodes)
        self._skipped = {**{node.name: why_busy(node) for node in counted if node.free < node.offered}, **passed_over}
        chosen = []
        for members in self.groups(node for node in counted if node.name not in self._skipped).values():
            due = [node for node in members if node.name not in self.passed_earlier]
            proven = [node for node in members if node.name in self.passed_earlier]
            chosen += due + proven[: self.partners_needed(len(due)) if due else 0]
        most = self.step.node_selection.get("maxNodes") or len(chosen)
        self._spared = dict.fromkeys(self.passed_earlier, "passed in the report that gate_rerun names")
        self._spared |= {node.name: "is beyond the recipe's maxNodes" for node in chosen[most:]}
        chosen = chosen[:most]
        if len(chosen) < self.nodes_per_trial:
            reasons = {**self._spared, **self._skipped}
            raise NoNodes(f"The check needs {self.nodes_per_trial} ready and idle GPU node(s):{listing(reasons)}")
        return chosen

    def plan(self, nodes: Sequence[GpuNode]) -> str:
        at_once = nodes[: self.cap - self.cap % self.nodes_per_trial]
        return (
            f"would test {len(nodes)} nodes with {sum(node.offered for node in nodes)} GPUs, at most {len(at_once)} "
            f"nodes and {sum(node.offered for node in at_once)} GPUs at once, "
            f"within {self.session.variables.timeout:g} s"
            f"{self.describe_rounds(self.groups(nodes))}"
            + (f"\nand would leave out:{listing(self._skipped)}" if self._skipped else "")
        )

    def batches(self, trials: int) -> int:
        return math.ceil(trials / (self.cap // self.nodes_per_trial))

    def side_by_side(self, stage: str, placements: Sequence[Sequence[GpuNode]]) -> list[Result]:
        start, say, results = time.monotonic(), self.session.request.say, []
        next_word = start + PROGRESS_S
        say(f"{stage}: {len(placements)} runs on {sum(map(len, placements))} nodes")
        with ThreadPoolExecutor(self.cap // max(map(len, placements))) as pool:
            futures = [pool.submit(self._run_one, nodes) for nodes in placements]
            for future in futures:
                while wait([future], timeout=max(next_word - time.monotonic(), 0)).not_done:
                    done = sum(each.done() for each in futures)
                    say(f"{stage}, {time.monotonic() - start:.0f} s: {done} of {len(futures)} runs done")
                    next_word += PROGRESS_S
                results.append(future.result())
        self._images.update(*(result.images for result in results))
        self._stages.append({"name": stage, "seconds": round(time.monotonic() - start, 2)})
        return results

    def _run_one(self, nodes: Sequence[GpuNode]) -> Result:
        try:
            self.session.check()
            for node in nodes:  # hours may have passed since the nodes were chosen
                if count_free(self.session.client, node).free < node.offered:
                    raise GateError(f"{node.name} {why_busy(node)}.")
        except GateError as error:
            return Result(nodes, Measurement(errors=[str(error)]), conclusive=False)
        return self.benchmark.run(self.benchmark.new_trial(nodes))

    def judged(self, measurement: Measurement, limits: Sequence[Data]) -> list[Data]:
        tolerance = self.session.variables.tolerance
        return judge(limits, measurement.metrics, self.step.specs, details=measurement.details, tolerance=tolerance)

    def faults(self, measurement: Measurement, limits: Sequence[Data]) -> str:
        """Why the trial did not pass; empty if it did."""
        broken = [verdict["reason"] for verdict in self.judged(measurement, limits) if blocks(verdict)]
        return "; ".join(measurement.errors or [*measurement.violations, *broken])

    def run(self, placer: Placer, outcome: Outcome) -> None:
        try:
            nodes = placer.claim()
            first = nodes[: self.nodes_per_trial]
            self.session.dry_run(self.benchmark.manifests(self.benchmark.new_trial(first)))
            self.session.share()
            outcome.setup = self.benchmark.setup(first)
            self.test(self.groups(nodes))
            self.session.check()
        finally:
            self._account(placer, outcome)

    def _account(self, placer: Placer, outcome: Outcome) -> None:
        survey = placer.survey
        unasked = {**self._spared, **survey.outside}
        untested = {**self._skipped, **survey.unavailable, **unasked}
        verdicts = {name: NodeVerdict(NOT_TESTED, reason, None) for name, reason in untested.items()}
        lacking = {**survey.short_of_gpus, **survey.short_of_nics}
        verdicts |= {name: NodeVerdict("failed", reason, None) for name, reason in lacking.items()} | self.verdicts
        rows = [
            {
                "name": node.name,
                **vars(verdicts.get(node.name) or NodeVerdict(NOT_TESTED, "the run ended first", None)),
                "group": group_of(node, self.benchmark.needs),
                "metrics": self.node_metrics.get(node.name, {}),
            }
            for node in placer.nodes
        ]
        unit = self.step.specs.get(self.metric, {}).get("unit", "")
        outcome.fleet = {
            "nodes": rows,
            "metric": self.metric,
            "unit": unit,
            "rounds": self.rounds,
            "groups": self.group_rows,
        }
        outcome.nodes = [row["name"] for row in rows if row["status"] != NOT_TESTED]
        outcome.images, outcome.stages = sorted(self._images), self._stages
        self._summarise(outcome)
        self._conclude(rows, unasked.keys() - self.verdicts.keys(), outcome)

    def _summarise(self, outcome: Outcome) -> None:
        """The check's own figures are the fleet's worst."""
        valid = [result.measurement for result in self.results if not result.measurement.errors]
        valid = [measurement for measurement in valid if self.metric in measurement.metrics]
        if not valid:
            return
        outcome.details = min(valid, key=lambda measurement: measurement.metrics[self.metric]).details
        for name in valid[0].metrics:
            worst = max if self.step.specs.get(name, {}).get("better") == "lower" else min
            outcome.metrics[name] = worst(each.metrics[name] for each in valid if name in each.metrics)
        outcome.verdicts = [
            min(
                verdicts,
                key=lambda verdict: (not blocks(verdict), verdict["status"] == "passed", verdict["margin"] or 0),
            )
            for verdicts in zip(*(self.judged(measurement, self.step.limits) for measurement in valid), strict=True)
        ]

    def _conclude(self, rows: Sequence[Data], unasked: set[str], outcome: Outcome) -> None:
        def reasons(entries: Iterable[Data], *statuses: str) -> dict[str, str]:
            return {
                entry["name"]: f"({entry['status']}): {entry['reason']}"
                for entry in entries
                if entry["status"] in statuses and entry["name"] not in unasked
            }

        count = Counter(row["status"] for row in rows)
        if failed := reasons(rows, "failed"):
            outcome.violations.append(f"{len(failed)} of {len(rows)} nodes failed:{listing(failed)}")
        if slow_groups := reasons(self.group_rows, "failed"):
            outcome.violations.append(f"The fabric as a whole failed:{listing(slow_groups)}")
        unknown = reasons(rows, "inconclusive", NOT_TESTED) | reasons(self.group_rows, "error")
        if unknown:
            # A node that is proven bad is the bigger news, and `failed` blocks as surely as `error`.
            (outcome.notes if outcome.violations else outcome.errors).append(
                f"The fleet was only partly tested; {count['passed']} of {len(rows)} nodes passed:{listing(unknown)}"
            )
        elif unasked:
            outcome.partial = f"Partial, as asked: {len(rows) - len(unasked)} of {len(rows)} GPU nodes were tested."
