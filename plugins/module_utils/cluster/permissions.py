"""Asks the API server, before anything is deployed, whether we may do all that a check does."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ..errors import GateError
from .client import Client

REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


@dataclass(frozen=True)
class Permission:
    verbs: str
    resource: str
    group: str = ""
    cluster_wide: bool = False


OWN = "create get delete"
WATCHED = f"{OWN} list watch"
EVERY_CHECK = (
    Permission(f"{OWN} list patch", "jobs", "batch"),
    Permission("get list watch", "pods"),
    Permission("get", "pods/log"),
    Permission("list watch", "events"),
    Permission(OWN, "secrets"),
    Permission(OWN, "configmaps"),
    Permission("list", "pods", cluster_wide=True),
    Permission("list", "nodes", cluster_wide=True),
    Permission("list", "resourceslices", "resource.k8s.io", cluster_wide=True),
)
LOAD = (Permission("patch", "pods"),)
GPU_CLAIMS = (
    Permission("list", "resourceclaims", "resource.k8s.io", cluster_wide=True),
    Permission(OWN, "resourceclaimtemplates", "resource.k8s.io"),
)
CACHE = (
    Permission(f"{OWN} list patch", "persistentvolumeclaims"),
    Permission("list", "storageclasses", "storage.k8s.io", cluster_wide=True),
)
NCCL = (Permission(OWN, "services"), Permission(OWN, "networkpolicies", "networking.k8s.io"))


def require(client: Client, namespace: str, permissions: Iterable[Permission]) -> None:
    def is_denied(question: tuple[Permission, str]) -> bool:
        permission, verb = question
        resource, _, subresource = permission.resource.partition("/")
        attributes = {
            "verb": verb,
            "group": permission.group,
            "resource": resource,
            "subresource": subresource,
            "namespace": "" if permission.cluster_wide else namespace,
        }
        return not client.call("POST", REVIEWS, {"spec": {"resourceAttributes": attributes}})["status"]["allowed"]

    questions = [(permission, verb) for permission in permissions for verb in permission.verbs.split()]
    denied: dict[Permission, list[str]] = {}
    with ThreadPoolExecutor(4) as pool:
        for (permission, verb), refused in zip(questions, pool.map(is_denied, questions), strict=True):
            if refused:
                denied.setdefault(permission, []).append(verb)
    if denied:
        lines = [
            f"\n  {', '.join(verbs)} {'.'.join(filter(None, (permission.resource, permission.group)))} "
            + ("across the cluster" if permission.cluster_wide else f"in namespace {namespace}")
            for permission, verbs in denied.items()
        ]
        raise GateError(f"Missing permissions, which the collection's deploy/rbac.yaml grants:{''.join(lines)}")
