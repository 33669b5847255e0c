"""The Dynamo operator: each component of a DynamoGraphDeployment becomes a Deployment and a Service."""

from ..api import Object
from ..standins.dynamo import FRONTEND_PORT, SYSTEM_PORT
from .base import (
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

QUEUES = "/apis/scheduling.run.ai/v2/queues"


class DynamoOperator(Operator):
    versions = ("nvidia.com/v1beta1", "nvidia.com/v1alpha1")
    plural = "dynamographdeployments"
    finalizer = "nvidia.com/finalizer"
    manager = "dynamo-operator"

    def deploy(self, owner: Object) -> Object:
        spec, queue = owner["spec"], self._queue_label(owner)
        alpha = "services" in spec
        components = [from_alpha(*service) for service in spec["services"].items()] if alpha else spec.get("components")
        if not components:
            raise ReconcileError("the graph has no components")
        deployments = {component["name"]: self._deploy_component(owner, component, queue) for component in components}
        waiting = [name for name, deployment in deployments.items() if not rolled_out(deployment)]
        if waiting:
            ready = condition(owner, "Ready", False, "some_resources_are_not_ready", f"Not ready: {', '.join(waiting)}")
        else:
            ready = condition(owner, "Ready", True, "all_resources_are_ready", "All resources are ready")
        return {
            "state": "pending" if waiting else "successful",
            "observedGeneration": owner["metadata"]["generation"],
            "conditions": [ready],
            "services" if alpha else "components": {name: _replicas(d, alpha) for name, d in deployments.items()},
        }

    def failed(self, owner: Object, error: ReconcileError) -> Object:
        ready = condition(owner, "Ready", False, "failed_to_reconcile_the_resources", str(error))
        return {"state": "failed", "conditions": [ready]}

    def _queue_label(self, owner: Object) -> Object:
        annotations = owner["metadata"].get("annotations", {})
        queues = self.api.find(QUEUES)
        if not queues or annotations.get("nvidia.com/enable-grove") == "false":
            return {}
        name = annotations.get("nvidia.com/kai-scheduler-queue", "dynamo")
        if name not in [queue["metadata"]["name"] for queue in queues["items"]]:
            raise ReconcileError(f"failed to determine kai-scheduler queue: queue {name!r} not found in cluster")
        return {"kai.scheduler/queue": name}

    def _deploy_component(self, owner: Object, component: Object, queue: Object) -> Object:
        graph, spec = owner["metadata"]["name"], owner["spec"]
        name = f"{graph}-{component['name']}".lower().replace(".", "-")
        scope = f"{owner['metadata']['namespace']}-{graph}"
        selector = {"nvidia.com/dynamo-graph-deployment-name": graph, "nvidia.com/dynamo-component": component["name"]}
        own = component.get("podTemplate", {}).get("metadata", {})
        kind = {"nvidia.com/dynamo-component-type": component.get("type", ""), "nvidia.com/dynamo-namespace": scope}
        labels = spec.get("labels", {}) | own.get("labels", {}) | selector | kind | queue
        env = plain_env(DYN_NAMESPACE=scope) + spec.get("env", spec.get("envs", []))
        workload = {
            "replicas": component.get("replicas", 1),
            "selector": {"matchLabels": selector},
            "template": {"metadata": own | {"labels": labels}, "spec": pod_spec(component, env)},
        }
        port_name, port = _port(component)
        ports = [{"name": port_name, "port": port, "protocol": "TCP"}]
        self.own(owner, "v1", "Service", name, {"selector": selector, "ports": ports}, labels)
        return self.own(owner, "apps/v1", "Deployment", name, workload, labels)


def from_alpha(name: str, service: Object) -> Object:
    """A v1alpha1 service as a v1beta1 component."""
    pod = dict(service.get("extraPodSpec", {}))
    main = pod.pop("mainContainer", {})
    resources = pick(service.get("resources", {}), "claims")
    for bound, amounts in pick(service.get("resources", {}), "limits", "requests").items():
        gpus = {amounts.get("gpuType", "nvidia.com/gpu"): amounts["gpu"]} if "gpu" in amounts else {}
        resources[bound] = pick(amounts, "cpu", "memory") | gpus | amounts.get("custom", {})
    claims = service.get("volumeMounts", [])
    secret = [{"secretRef": {"name": service["envFromSecret"]}}] if "envFromSecret" in service else []
    container = main | {
        "name": "main",
        "env": merge_env(service.get("envs", []), main.get("env", [])),
        "envFrom": secret + main.get("envFrom", []),
        "resources": main.get("resources", {}) | resources,
        "volumeMounts": main.get("volumeMounts", [])
        + [{"name": c["name"], "mountPath": c["mountPoint"]} for c in claims],
    }
    volumes = [{"name": claim["name"], "persistentVolumeClaim": {"claimName": claim["name"]}} for claim in claims]
    pod |= {"containers": [container, *pod.get("containers", [])], "volumes": pod.get("volumes", []) + volumes}
    metadata = {
        part: service.get(part, {}) | service.get("extraPodMetadata", {}).get(part, {})
        for part in ("labels", "annotations")
    }
    return {
        "name": name,
        "type": service.get("componentType", ""),
        "sharedMemorySize": service.get("sharedMemory", {}).get("size"),
        "podTemplate": {"metadata": metadata, "spec": pod},
        **pick(service, "replicas"),
    }


def pod_spec(component: Object, graph_env: list[Object]) -> Object:
    pod = component.get("podTemplate", {}).get("spec", {})
    main = next((container for container in pod.get("containers", []) if container["name"] == "main"), None)
    if main is None:
        raise ReconcileError(f"component {component['name']} has no container named main")
    port_name, port = _port(component)
    frontend = component.get("type") == "frontend"
    memory, memory_mount = shared_memory(component.get("sharedMemorySize") or "8Gi")
    container = {
        **({"command": ["python3"], "args": ["-m", "dynamo.frontend"]} if frontend else {"command": ["/bin/sh", "-c"]}),
        "ports": [{"name": port_name, "containerPort": port, "protocol": "TCP"}],
        "readinessProbe": http_probe("/health", port),
        **main,
        "env": merge_env(graph_env, main.get("env", [])),
        "volumeMounts": [*main.get("volumeMounts", []), memory_mount],
    }
    return {
        "terminationGracePeriodSeconds": 60,
        "securityContext": {"fsGroup": 1000},
        **pod,
        "containers": [container, *(other for other in pod["containers"] if other is not main)],
        "volumes": [*pod.get("volumes", []), memory],
    }


def _port(component: Object) -> tuple[str, int]:
    return ("http", FRONTEND_PORT) if component.get("type") == "frontend" else ("system", SYSTEM_PORT)


def _replicas(deployment: Object, alpha: bool) -> Object:
    name, status = deployment["metadata"]["name"], deployment.get("status", {})
    counts = {key: status.get(key, 0) for key in ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")}
    return {
        "componentKind": "Deployment",
        **({"componentName": name} if alpha else {"componentNames": [name]}),
        **counts,
    }
