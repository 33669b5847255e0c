"""The kinds of object that a run touches, and the labels that mark them as ours."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

Object = dict[str, Any]

MANAGED = {"app.kubernetes.io/managed-by": "perfgate"}
RUN_LABEL = "perfgate.gpu/run"
LEASE_LABEL = "perfgate.gpu/lease"
TRIAL_LABEL = "perfgate.gpu/trial"
PART_LABEL = "perfgate.gpu/part"
HOSTNAME_LABEL = "kubernetes.io/hostname"


@dataclass(frozen=True)
class Kind:
    api_version: str
    plural: str
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def path(self, namespace: str = "", name: str = "") -> str:
        inside = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        return f"{api_root(self.api_version)}{inside}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


def api_root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def selector(labels: dict[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in labels.items())


def name_of(item: Object) -> str:
    return str(item["metadata"]["name"])


def title(item: Object) -> str:
    return f"{item['kind']}/{name_of(item)}"


NODES = Kind("v1", "nodes", namespaced=False)
NAMESPACES = Kind("v1", "namespaces", namespaced=False)
PODS = Kind("v1", "pods")
EVENTS = Kind("v1", "events")
SECRETS = Kind("v1", "secrets")
SERVICES = Kind("v1", "services")
VOLUME_CLAIMS = Kind("v1", "persistentvolumeclaims")
JOBS = Kind("batch/v1", "jobs")
STORAGE_CLASSES = Kind("storage.k8s.io/v1", "storageclasses", namespaced=False)
DRA_GROUP = "resource.k8s.io"
DRA_VERSIONS = ("v1", "v1beta2", "v1beta1")
