"""What the kinds of in-cluster check have in common."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..cluster.choice import Needs
from ..cluster.kinds import Object
from ..cluster.nodes import GpuNode
from ..cluster.permissions import Permission
from ..cluster.session import Session
from ..cluster.trial import NodeSuspect, Trial
from ..errors import GateError
from ..measurement import Measurement


@dataclass
class Result:
    nodes: Sequence[GpuNode]
    measurement: Measurement
    # False when an error says nothing about the nodes, such as a quota or a signal.
    conclusive: bool = True
    stages: dict[str, float] = field(default_factory=dict)
    images: set[str] = field(default_factory=set)


class Benchmark(ABC):
    def __init__(self, session: Session) -> None:
        self.session = session
        self.request = session.request
        self.workload: Object = self.request.params["workload"] or {}
        self.role: str = self.workload.get("role") or "endpoint_perf"
        self.needs = Needs()
        self._numbers = itertools.count(1)

    @abstractmethod
    def permissions(self) -> list[Permission]: ...

    @abstractmethod
    def prepare(self) -> None:
        """Checks what the cluster must already have, and adds the objects that trials share. Creates nothing."""

    @abstractmethod
    def manifests(self, trial: Trial) -> list[Object]:
        """All that the trial would create, for a dry run."""

    @abstractmethod
    def measure(self, trial: Trial) -> Measurement: ...

    def new_trial(self, nodes: Sequence[GpuNode]) -> Trial:
        return Trial(self.session, next(self._numbers), nodes, self.role)

    def run(self, trial: Trial) -> Result:
        result = Result(trial.nodes, Measurement(), stages=trial.stages, images=trial.images)
        try:
            result.measurement = self.measure(trial)
            result.conclusive = not result.measurement.details.get("generator", {}).get("bottleneck")
        except GateError as error:
            result.measurement.errors.append(str(error))
            result.conclusive = isinstance(error, NodeSuspect)
        finally:
            trial.close()
        return result


class GpuBenchmark(Benchmark):
    """A benchmark that takes GPUs, and so chooses nodes."""

    @abstractmethod
    def choose(self, nodes: Iterable[GpuNode], passed_over: Mapping[str, str]) -> list[GpuNode]:
        """The sample, from usable nodes whose free GPUs are counted, largest first."""

    def setup(self, nodes: Sequence[GpuNode]) -> Object:
        free = sum(node.free for node in nodes)
        return {
            "gpu_type": nodes[0].product or None,
            "gpus": free,
            "node_count": len(nodes),
            "scale": free / sum(node.offered for node in nodes),
            "allocation": "dra" if nodes[0].dra else "device-plugin",
        }

    def finish(self) -> None:
        """Runs after the lease has ended."""
