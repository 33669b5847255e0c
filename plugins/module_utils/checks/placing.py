"""Takes nodes for a check, in turn with other runs in the namespace."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterable, Mapping

from ..cluster.choice import NoNodes, Scope, Survey, listing, survey
from ..cluster.inventory import read_gpu_nodes, with_free_counts
from ..cluster.nodes import GpuNode
from ..cluster.trial import PROGRESS_S
from ..errors import GateError
from ..variables import Variables
from .benchmark import GpuBenchmark
from .request import Step

Chooser = Callable[[Iterable[GpuNode], Mapping[str, str]], list[GpuNode]]


def scope_of(variables: Variables, step: Step) -> Scope:
    recipes = step.node_selection.get("selector") or {}
    for key in recipes.keys() & variables.node_selector.keys():
        if recipes[key] != variables.node_selector[key]:
            raise GateError(f"gate_node_selector and the recipe's nodeSelection disagree on the label {key}.")
    return Scope(
        names=variables.nodes,
        excluded={
            **step.other_gpus,
            **dict.fromkeys(step.node_selection.get("excludeNodes") or [], "is in the recipe's excludeNodes"),
            **dict.fromkeys(variables.exclude_nodes, "is in gate_exclude_nodes"),
        },
        selector={**recipes, **variables.node_selector},
        tolerations=variables.tolerations,
        repaired=[row["name"] for row in step.earlier if row["status"] == "failed"],
    )


class Placer:
    def __init__(self, benchmark: GpuBenchmark, nodes: list[GpuNode], choose: Chooser) -> None:
        self._benchmark = benchmark
        self._session = benchmark.session
        self._choose = choose
        self.survey = self._survey(nodes)

    def _survey(self, nodes: list[GpuNode]) -> Survey:
        session, self.nodes = self._session, nodes
        found = survey(nodes, scope_of(session.variables, session.request.step), self._benchmark.needs)
        # A fleet run fails these nodes one by one instead.
        if found.short_of_gpus and not session.is_fleet:
            raise GateError(
                f"GPUs are missing:{listing(found.short_of_gpus)}\n"
                "Repair the node, or leave it out by cordoning it or with gate_exclude_nodes."
            )
        return found

    def pick(self, taken: Mapping[str, str]) -> list[GpuNode]:
        theirs = {node.name: f"is in use by {taken[node.name]}" for node in self.survey.usable if node.name in taken}
        largest_first = sorted(self.survey.usable, key=lambda node: -node.offered)
        counted = with_free_counts(self._session.client, [node for node in largest_first if node.name not in theirs])
        return self._choose(counted, {**theirs, **self.survey.unusable, **self.survey.outside})

    def claim(self) -> list[GpuNode]:
        """Two runs that each got half a node's GPUs would wait for each other, so a node has one run at a time."""
        session, start = self._session, time.monotonic()
        next_word = start
        while True:
            taken = session.lease.nodes_of_others()
            try:
                nodes = self.pick(taken)
                if session.lease.claim_nodes(node.name for node in nodes):
                    return nodes
            except NoNodes as error:
                rivals = {**taken, **session.lease.nodes_of_others()}
                if not any(node.name in rivals for node in self.survey.usable):
                    raise
                if time.monotonic() - start > session.variables.timeout_queue:
                    raise GateError(f"Stage 'queue' ran out of time; raise gate_timeout_queue. {error}") from None
                if time.monotonic() >= next_word:
                    session.request.say(f"waiting for {', '.join(sorted(set(rivals.values())))} to free its nodes")
                    next_word += PROGRESS_S
            session.check()
            session.request.interrupts.sleep(random.uniform(0.3, 1.5))
            self.survey = self._survey(read_gpu_nodes(session.client))
