"""The NIM operator: a NIMService becomes a Deployment and a Service."""

import http.client
import json
from contextlib import closing

from ..api import ApiError, Object
from .base import (
    PROBE_PERIOD_S,
    Operator,
    ReconcileError,
    condition,
    http_probe,
    merge_env,
    pick,
    plain_env,
    rolled_out,
    shared_memory,
)

MODEL_STORE = "/model-store"


class NimOperator(Operator):
    versions = ("apps.nvidia.com/v1alpha1",)
    plural = "nimservices"
    finalizer = "finalizer.nimservice.apps.nvidia.com"
    manager = "k8s-nim-operator"

    def deploy(self, owner: Object) -> Object:
        name, spec = owner["metadata"]["name"], owner["spec"]
        port = spec.get("expose", {}).get("service", {}).get("port", 8000)
        labels = spec.get("labels", {}) | {
            "app": name,
            "app.kubernetes.io/name": name,
            "app.kubernetes.io/instance": name,
            "app.kubernetes.io/part-of": "nim-service",
            "app.kubernetes.io/managed-by": self.manager,
        }
        metadata = {"labels": labels, "annotations": spec.get("annotations", {})}
        workload = {
            "replicas": spec.get("replicas", 1),
            "selector": {"matchLabels": {"app": name}},
            "strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "25%"}},
            "template": {"metadata": metadata, "spec": pod_spec(name, spec, port, self._model_store(owner, labels))},
        }
        ports = [{"name": "api", "port": port, "protocol": "TCP"}]
        service = self.own(owner, "v1", "Service", name, {"selector": {"app": name}, "ports": ports}, labels)
        deployment = self.own(owner, "apps/v1", "Deployment", name, workload, labels)
        if not (workload["replicas"] and rolled_out(deployment)):
            return _status(owner, "NotReady", f"Waiting for deployment {name!r} rollout to finish")
        endpoint = f"{service['spec']['clusterIP']}:{port}"
        model = {"name": self._model_name(endpoint), "clusterEndpoint": endpoint, "externalEndpoint": ""}
        return _status(owner, "Ready", f"deployment {name!r} successfully rolled out") | {"model": model}

    def failed(self, owner: Object, error: ReconcileError) -> Object:
        conditions = [
            condition(owner, "Ready", False, "Failed"),
            condition(owner, "Failed", True, error.reason, str(error)),
        ]
        return {"state": "Failed", "conditions": conditions}

    def _model_store(self, owner: Object, labels: Object) -> Object:
        storage = owner["spec"].get("storage", {})
        claim = storage.get("pvc", {})
        if cache := storage.get("nimCache", {}).get("name"):
            raise ReconcileError(f"NIMCache {cache} not found", "NIMCacheNotFound")
        if claim.get("create") or claim.get("name"):
            name = claim.get("name") or f"{owner['metadata']['name']}-pvc"
            if claim.get("create"):
                spec = {
                    "accessModes": [claim.get("volumeAccessMode", "")],
                    "resources": {"requests": {"storage": claim.get("size", "")}},
                    **({"storageClassName": claim["storageClass"]} if claim.get("storageClass") else {}),
                }
                self.own(owner, "v1", "PersistentVolumeClaim", name, spec, labels)
            return {"persistentVolumeClaim": {"claimName": name, **pick(storage, "readOnly")}}
        if "emptyDir" in storage:
            return pick(storage, "emptyDir")
        if "hostPath" in storage:
            return {"hostPath": {"path": storage["hostPath"], "type": "DirectoryOrCreate"}}
        raise ReconcileError("neither external PVC name or NIMCache volume is provided")

    def _model_name(self, endpoint: str) -> str:
        if self.state.settings().control_plane_only:
            return ""
        try:
            with closing(http.client.HTTPConnection(endpoint, timeout=1)) as connection:
                connection.request("GET", "/v1/models")
                return str(json.load(connection.getresponse())["data"][0]["id"])
        except (OSError, http.client.HTTPException) as error:
            raise ApiError(0, f"{endpoint} does not answer yet: {error}") from error


def _status(owner: Object, state: str, message: str) -> Object:
    conditions = [condition(owner, "Ready", state == "Ready", state, message), condition(owner, "Failed", False, state)]
    return {"state": state, "conditions": conditions}


def pod_spec(name: str, spec: Object, port: int, model_store: Object) -> Object:
    storage = spec.get("storage", {})
    memory, memory_mount = shared_memory(storage.get("sharedMemorySizeLimit"))
    claims = [
        {"name": f"claim-{index}", **pick(resource, "resourceClaimName", "resourceClaimTemplateName")}
        for index, resource in enumerate(spec.get("draResources", []))
    ]
    standard = plain_env(NIM_CACHE_PATH=MODEL_STORE, NIM_SERVER_PORT=port, NIM_HTTP_API_PORT=port)
    container = {
        "name": f"{name}-ctr",
        "image": f"{spec['image']['repository']}:{spec['image']['tag']}",
        "imagePullPolicy": spec["image"].get("pullPolicy", "IfNotPresent"),
        "env": merge_env(standard, _credentials(spec), spec.get("env", [])),
        "ports": [{"name": "api", "containerPort": port, "protocol": "TCP"}],
        "resources": spec.get("resources", {}) | {"claims": [pick(claim, "name") for claim in claims]},
        "volumeMounts": [
            memory_mount,
            {"name": "model-store", "mountPath": MODEL_STORE, **pick(storage.get("pvc", {}), "subPath")},
        ],
        "readinessProbe": http_probe("/v1/health/ready", port),
        **_own_probes(spec),
        **pick(spec, "command", "args"),
    }
    group = spec.get("groupID", 2000)
    return {
        "containers": [container],
        "volumes": [memory, {"name": "model-store", **model_store}],
        "resourceClaims": claims,
        "imagePullSecrets": [{"name": secret} for secret in spec["image"].get("pullSecrets", [])],
        "securityContext": {"runAsUser": spec.get("userID", 1000), "runAsGroup": group, "fsGroup": group},
        **pick(spec, "nodeSelector", "tolerations", "affinity", "schedulerName", "runtimeClassName"),
    }


def _credentials(spec: Object) -> list[Object]:
    def key(name: str, optional: bool) -> Object:
        reference = {"name": spec["authSecret"], "key": name, "optional": optional}
        return {"name": name, "valueFrom": {"secretKeyRef": reference}}

    if not spec.get("authSecret"):
        return []
    from_hub = any(
        v["name"] == "NIM_MODEL_NAME" and v.get("value", "").startswith("hf://") for v in spec.get("env", [])
    )
    return [key("NGC_API_KEY", from_hub), *([key("HF_TOKEN", False)] if from_hub else [])]


def _own_probes(spec: Object) -> Object:
    """The user's probes, looking more often but allowing as long."""
    probes = {}
    for kind, wrapper in pick(spec, "startupProbe", "readinessProbe", "livenessProbe").items():
        if wrapper.get("enabled", True) and (probe := wrapper.get("probe")):
            allowance = probe.get("periodSeconds", 10) * probe.get("failureThreshold", 3)
            allowance += probe.get("initialDelaySeconds", 0)
            timing = {"initialDelaySeconds": 0, "periodSeconds": PROBE_PERIOD_S}
            probes[kind] = probe | timing | {"failureThreshold": allowance // PROBE_PERIOD_S}
    return probes
