"""Deploys a role's inference server with one worker on each free GPU of a node, and measures it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence

import jmespath

from ..cluster import diagnosis, permissions
from ..cluster.cache import Cache
from ..cluster.choice import freest_node
from ..cluster.credentials import Credentials
from ..cluster.kinds import Object, name_of
from ..cluster.manifests import env_list, render
from ..cluster.nodes import GpuNode
from ..cluster.permissions import Permission
from ..cluster.pods import Gpus, gpus_on, placement
from ..cluster.trial import SERVER, Trial
from ..errors import GateError
from ..measurement import Measurement
from . import download_job, load_job
from .benchmark import GpuBenchmark
from .load import load_spec

# Our own time-out, which names its variable, should come before a probe's restart.
PROBE_SLACK_S = 60


class Inference(GpuBenchmark):
    _cache: Cache | None = None

    def permissions(self) -> list[Permission]:
        operator = self.workload["operator"]
        return [
            *permissions.LOAD,
            *permissions.GPU_CLAIMS,
            *(permissions.CACHE if self._caches else ()),
            *([Permission(permissions.WATCHED, operator["plural"], operator["group"])] if operator else ()),
        ]

    @property
    def _caches(self) -> bool:
        return bool(self.session.variables.cache and self.workload["download"])

    def prepare(self) -> None:
        self._operator: Object = self.workload["operator"] or {}
        self._version = self._served_version() if self._operator else {}
        self._model: str = self.request.params["model"] or self.request.step.model
        self._image = self._tagged_image()
        self._routing_mode = self._routing()
        self._credentials = Credentials(self.session, self.workload["credentials"], self._image)
        self.session.shared.append(load_job.source(self.session))
        if self._caches:
            self._cache = Cache(self.session, f"{self.workload['runtime']} {self.workload['download']['key']}")

    def _served_version(self) -> Object:
        group, plural = self._operator["group"], self._operator["plural"]
        versions = {version["name"]: version for version in self._operator["versions"]}
        kind = self.session.client.served(group, list(versions), plural)
        if kind is None:
            raise GateError(
                f"The CRD {plural}.{group} ({' or '.join(versions)}) is not installed, "
                f"so the cluster lacks the {self._operator['name']} that the recipe promises."
            )
        self.session.custom_kinds.append(kind)
        return dict(versions[kind.api_version.rpartition("/")[2]])

    def _tagged_image(self) -> str:
        image: str = self.workload["image"]
        if ":" in image.rpartition("/")[2]:
            return image
        # An operator wants images of its own release: the recipe's, if that fits the API which the cluster serves.
        release = self.request.step.component_version.removeprefix("v")
        if self._version.get("releases") and re.fullmatch(self._version["releases"], release):
            return f"{image}:{release}"
        if not self._version.get("tag"):
            raise GateError(f"The image {image} needs a tag ({self.role}_image).")
        return f"{image}:{self._version['tag']}"

    def _routing(self) -> str | None:
        modes = self._version.get("routing_modes") or {}
        wanted = self.workload["routing_mode"] or self.request.step.settings.get("inference-routing-mode")
        if wanted and modes and wanted not in modes:
            raise GateError(
                f"The routing mode '{wanted}' is not implemented for this cluster's {self._operator['name']} "
                f"({self._version['name']}), which has: {', '.join(modes)}."
            )
        return modes.get(wanted or next(iter(modes))) if modes else wanted

    def choose(self, nodes: Iterable[GpuNode], passed_over: Mapping[str, str]) -> list[GpuNode]:
        return [freest_node(nodes, passed_over)]

    def setup(self, nodes: Sequence[GpuNode]) -> Object:
        return {**super().setup(nodes), **({"routing_mode": self._routing_mode} if self._routing_mode else {})}

    def _gpus(self, trial: Trial) -> Gpus:
        return gpus_on(self.session.client, trial.nodes[0], 1, trial.name)

    def _load_job(self, trial: Trial) -> Object:
        # On the workers' node, so that no other node's fault or distance is charged to this one.
        return load_job.manifest(trial, placement(trial.nodes[0]), self._credentials, env=[])

    def _download_job(self, trial: Trial, cache: Cache, claim: str) -> Object:
        container = {
            "image": self._image,
            "env": [*env_list(self.workload["env"]), *self._credentials.env],
            "resources": self.workload["resources"],
            "pull_secrets": self._credentials.pull_references,
        }
        return download_job.manifest(
            trial, self.workload["download"], container, claim, cache.is_shared, self._gpus(trial)
        )

    def _server(self, trial: Trial, claim: str | None) -> list[Object]:
        node, gpus = trial.nodes[0], self._gpus(trial)
        context = {
            **self.workload["values"],
            "name": trial.name,
            "labels": trial.labels_for(SERVER),
            "image": self._image,
            "model": self._model,
            "port": self.workload["port"],
            "workers": node.free,
            "node_selector": placement(node)["nodeSelector"],
            "tolerations": node.tolerations,
            "resources": self.workload["resources"],
            "gpus": gpus,
            "env": env_list(self.workload["env"]),
            "credentials": self._credentials,
            "routing_mode": self._routing_mode,
            "startup_seconds": math.ceil(self.session.variables.timeout_startup) + PROBE_SLACK_S,
            "cache": claim and {"claim": claim, "folder": download_job.READY},
        }
        return render(self._version.get("template") or self.workload["template"] or "", context)

    def manifests(self, trial: Trial) -> list[Object]:
        objects, claim = [self._load_job(trial), *self._gpus(trial).objects], None
        if self._cache:
            claim = name_of(volume := self._cache.manifest(trial.nodes[0]))
            if not self.session.client.find(self.session.client.kind_of(volume).path(self.session.namespace, claim)):
                objects.append(volume)
            objects.append(self._download_job(trial, self._cache, claim))
        return [*objects, *self._server(trial, claim)]

    def measure(self, trial: Trial) -> Measurement:
        node, claim = trial.nodes[0], None
        trial.create([self._load_job(trial), *self._gpus(trial).objects])
        if self._cache:
            trial.say("filling the model cache, unless an earlier run has")
            claim = self._cache.attach(trial)
            download_job.run(trial, self._download_job(trial, self._cache, claim))
            self._cache.mark_filled(claim)
            trial.volume = ""  # it is bound, whatever its old events say
        trial.wait("schedule", lambda: trial.pods(load_job.PART))
        trial.say(f"starting {node.free} workers of {self._image}")
        trial.create(self._server(trial, claim))
        workers = self._await_workers(trial, node.free + self.workload["other_pods"])

        url = (
            f"http://{trial.name}{self.workload['service_suffix']}.{self.session.namespace}.svc:{self.workload['port']}"
        )
        spec = load_spec(self.request, url, self._model, node.free)
        measurement = load_job.run(trial, spec, lambda: trial.require_undisturbed(workers))
        trial.confirm_undisturbed(workers)
        return measurement

    def _await_workers(self, trial: Trial, count: int) -> list[Object]:
        if self._operator:
            self._await_operator(trial)
        trial.wait_until_started(SERVER, count)

        def ready() -> list[Object]:
            return list(filter(diagnosis.is_ready, trial.pods(SERVER)))

        def operator_agrees() -> bool:
            return not self._operator or any(
                jmespath.search(self._operator["ready"], item) for item in trial.resources()
            )

        trial.wait("startup", lambda: len(ready()) == count and operator_agrees())
        return ready()

    def _await_operator(self, trial: Trial) -> None:
        def has_reacted() -> bool:
            states = (item.get("status", {}).get("state") for item in trial.resources())
            return bool(trial.pods(SERVER)) or any(state not in (None, "initializing") for state in states)

        silent = f"The CRD is installed, but no {self._operator['name']} has acted on the workload. Is it running?"
        trial.wait("operator", has_reacted, progress=lambda: silent)

    def finish(self) -> None:
        if self._cache:
            self._cache.prune()
