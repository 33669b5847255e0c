"""Measures a Service that is already running, from a Job in the cluster. Nothing of the user's is changed."""

from __future__ import annotations

import re

from ..cluster import diagnosis, permissions
from ..cluster.choice import USUAL_TOLERATIONS
from ..cluster.credentials import Credentials
from ..cluster.kinds import PODS, SERVICES, Object, name_of, selector
from ..cluster.permissions import Permission
from ..cluster.trial import Trial
from ..errors import GateError
from ..measurement import Measurement
from . import load_job
from .benchmark import Benchmark
from .load import load_spec

SERVICE = re.compile(r"(?P<namespace>[a-z0-9-]+)/(?P<name>[a-z0-9-]+)(?::(?P<port>[a-z0-9-]+))?")
API_PORT_NAMES = ("http", "api", "https")


class RunningService(Benchmark):
    def permissions(self) -> list[Permission]:
        return list(permissions.LOAD)

    def prepare(self) -> None:
        params = self.request.params
        given = SERVICE.fullmatch(params["service"])
        if not given:
            raise GateError(f"gate_service must be namespace/name or namespace/name:port, not '{params['service']}'.")
        service = self.session.client.find(SERVICES.path(given["namespace"], given["name"]))
        if service is None:
            raise GateError(f"There is no Service {given['namespace']}/{given['name']} (gate_service).")
        self._service = service
        port = _choose_port(service, given["port"])
        scheme = "https" if "https" in (port.get("name"), port.get("appProtocol")) or port["port"] == 443 else "http"
        self._url = f"{scheme}://{given['name']}.{given['namespace']}.svc:{port['port']}"
        self._credentials = Credentials(
            self.session, [{"name": "PERFGATE_API_KEY", "value": params["endpoint_api_key"]}]
        )
        self.session.shared.append(load_job.source(self.session))
        self.gpus: int = params["gpus"] or self.session.variables.gpus
        self.servers = self._servers()

    def _servers(self) -> list[Object]:
        labels = self._service["spec"].get("selector")
        path = PODS.path(self._service["metadata"]["namespace"])
        return list(self.session.client.items(path, labelSelector=selector(labels))) if labels else []

    def manifests(self, trial: Trial) -> list[Object]:
        variables = self.session.variables
        placement = {
            "nodeSelector": variables.node_selector,
            "tolerations": [*USUAL_TOLERATIONS, *variables.tolerations],
        }
        return [load_job.manifest(trial, placement, self._credentials, self._credentials.env)]

    def measure(self, trial: Trial) -> Measurement:
        trial.create(self.manifests(trial))
        spec = load_spec(self.request, self._url, self.request.params["model"] or self.request.step.model, self.gpus)
        self.servers = list(filter(diagnosis.is_ready, self._servers()))
        measurement = load_job.run(trial, spec, lambda: None)
        if trouble := diagnosis.disturbance(self.servers, self._servers()):
            raise GateError(trouble.message)
        trial.images.update(entry["image"] for pod in self.servers for entry in pod["spec"]["containers"])
        return measurement


def _choose_port(service: Object, wanted: str | None) -> Object:
    ports: list[Object] = service["spec"].get("ports") or []
    if wanted:
        fitting = [port for port in ports if wanted in (port.get("name"), str(port["port"]))]
    else:
        fitting = ports if len(ports) == 1 else [port for port in ports if port.get("name") in API_PORT_NAMES]
    if len(fitting) != 1:
        choices = ", ".join(str(port["port"]) for port in ports) or "none"
        raise GateError(f"Name a port of Service {name_of(service)} as namespace/name:port. It has: {choices}.")
    return fitting[0]
