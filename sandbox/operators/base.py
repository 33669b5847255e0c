"""What the stand-in operators share: finalizer, faults, children and status."""

import time
from abc import ABC, abstractmethod
from datetime import datetime
from typing import ClassVar

from ..api import Api, ApiError, Object
from ..layout import State
from ..standins.surroundings import read_faults
from .loop import Loop

MANAGED_BY = "app.kubernetes.io/managed-by"
# The real operators probe every 10 s or so. These allow as long, but look every second.
PROBE_PERIOD_S = 1


class ReconcileError(Exception):
    def __init__(self, message: str, reason: str = "Failed") -> None:
        super().__init__(message)
        self.reason = reason


class Operator(ABC):
    versions: ClassVar[tuple[str, ...]]
    plural: ClassVar[str]
    finalizer: ClassVar[str]
    manager: ClassVar[str]

    def __init__(self, api: Api, state: State) -> None:
        self.api = api
        self.state = state

    @abstractmethod
    def deploy(self, owner: Object) -> Object:
        """Make the children, and return the status."""

    @abstractmethod
    def failed(self, owner: Object, error: ReconcileError) -> Object:
        """The status after an error."""

    def watch(self, loop: Loop) -> None:
        def owner_name(child: Object) -> str:
            return str(child["metadata"].get("ownerReferences", [child["metadata"]])[0]["name"])

        loop.watch([f"/apis/{version}/{self.plural}" for version in self.versions], self.reconcile)
        children = f"{MANAGED_BY}={self.manager}"
        loop.watch(["/apis/apps/v1/deployments"], self.reconcile, owner_name, labelSelector=children)

    def reconcile(self, namespace: str, name: str) -> bool:
        for version in self.versions:
            path = f"/apis/{version}/namespaces/{namespace}/{self.plural}/{name}"
            if owner := self.api.find(path):
                return self._reconcile(path, owner)
        return False

    def _reconcile(self, path: str, owner: Object) -> bool:
        metadata = owner["metadata"]
        faults = read_faults(str(self.state.faults), metadata["namespace"])
        deleted = "deletionTimestamp" in metadata
        if faults.get("operator_off") or (deleted and faults.get("stuck_finalizer")):
            return True
        finalizers = [name for name in metadata.get("finalizers", []) if name != self.finalizer]
        finalizers += [] if deleted else [self.finalizer]
        if set(finalizers) != set(metadata.get("finalizers", [])):
            self.api.patch(
                path, {"metadata": {"finalizers": finalizers, "resourceVersion": metadata["resourceVersion"]}}
            )
        if deleted:
            return False
        age = time.time() - datetime.fromisoformat(metadata["creationTimestamp"]).timestamp()
        try:
            if age < faults.get("operator_failed_for", 0):
                raise ReconcileError("a dependency is not available yet")
            status, again = self.deploy(owner), False
        except ReconcileError as error:
            status, again = self.failed(owner, error), True
        if status != owner.get("status", {}):
            self.api.patch(f"{path}/status", {"status": status})
        return again

    def own(self, owner: Object, version: str, kind: str, name: str, spec: Object, labels: Object) -> Object:
        """Create or update a child, and return it."""
        metadata = owner["metadata"]
        identity = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": metadata["name"]}
        reference = {**identity, "uid": metadata["uid"], "controller": True, "blockOwnerDeletion": True}
        child = {
            "apiVersion": version,
            "kind": kind,
            "metadata": {"name": name, "labels": labels | {MANAGED_BY: self.manager}, "ownerReferences": [reference]},
            "spec": spec,
        }
        root = "/api" if version == "v1" else "/apis"
        try:
            return self.api.apply(f"{root}/{version}/namespaces/{metadata['namespace']}/{kind.lower()}s", child)
        except ApiError as error:
            if error.status == 0:
                raise
            raise ReconcileError(str(error), f"{kind}Failed") from error


def condition(owner: Object, kind: str, holds: bool, reason: str, message: str = "") -> Object:
    fresh = {"type": kind, "status": str(holds), "reason": reason, "message": message}
    for earlier in owner.get("status", {}).get("conditions", []):
        if (earlier["type"], earlier["status"]) == (kind, str(holds)):
            return {**fresh, "lastTransitionTime": earlier["lastTransitionTime"]}
    return {**fresh, "lastTransitionTime": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}


def merge_env(*lists: list[Object]) -> list[Object]:
    """By name; a later list wins."""
    return list({variable["name"]: variable for variables in lists for variable in variables}.values())


def plain_env(**values: object) -> list[Object]:
    return [{"name": name, "value": str(value)} for name, value in values.items()]


def http_probe(path: str, port: int) -> Object:
    return {"httpGet": {"path": path, "port": port}, "periodSeconds": PROBE_PERIOD_S, "timeoutSeconds": 10}


def shared_memory(size: str | None) -> tuple[Object, Object]:
    """The volume and its mount."""
    volume = {"name": "dshm", "emptyDir": {"medium": "Memory", **({"sizeLimit": size} if size else {})}}
    return volume, {"name": "dshm", "mountPath": "/dev/shm"}


def pick(source: Object, *names: str) -> Object:
    return {name: source[name] for name in names if name in source}


def rolled_out(deployment: Object) -> bool:
    status, wanted = deployment.get("status", {}), deployment["spec"]["replicas"]
    counts = [status.get(name, 0) for name in ("replicas", "updatedReplicas", "availableReplicas")]
    return bool(status.get("observedGeneration") == deployment["metadata"]["generation"] and counts == [wanted] * 3)
