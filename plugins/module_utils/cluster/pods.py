"""Pieces of pod specs that the helper Jobs and the roles' templates share."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from .client import Client
from .kinds import DRA_GROUP, DRA_VERSIONS, HOSTNAME_LABEL, Object
from .nodes import GPU, GpuNode

# A service mesh's proxy would add latency, and keep the pod from finishing.
NO_MESH = {"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled"}
RESTRICTED_CONTAINER = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}


def restricted_pod(user: int, group: int) -> Object:
    return {
        "runAsNonRoot": True,
        "runAsUser": user,
        "runAsGroup": group,
        "fsGroup": group,
        "fsGroupChangePolicy": "OnRootMismatch",
        "seccompProfile": {"type": "RuntimeDefault"},
    }


def placement(node: GpuNode) -> Object:
    return {"nodeSelector": {HOSTNAME_LABEL: node.hostname}, "tolerations": node.tolerations}


def helper_job(name: str, labels: dict[str, str], pod: Object) -> Object:
    """A Job that runs one pod once."""
    defaults = {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
    }
    template = {"metadata": {"labels": labels, "annotations": NO_MESH}, "spec": {**defaults, **pod}}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name},
        "spec": {"backoffLimit": 0, "template": template},
    }


@dataclass
class Gpus:
    """How each pod asks for its devices: by extended resource, or by DRA claim."""

    limits: dict[str, int] = field(default_factory=dict)
    claim_templates: dict[str, str] = field(default_factory=dict)
    objects: Sequence[Object] = ()

    @property
    def pod_claims(self) -> list[Object]:
        return [
            {"name": name, "resourceClaimTemplateName": template} for name, template in self.claim_templates.items()
        ]

    def resources(self, users: Object, claims: bool = True) -> Object:
        """A container's resources: the user's, with the devices added."""
        merged = {**users, "limits": {**users.get("limits", {}), **self.limits}}
        merged["claims"] = [{"name": name} for name in self.claim_templates if claims]
        return {key: value for key, value in merged.items() if value}


def gpus_on(client: Client, node: GpuNode, count: int, trial_name: str) -> Gpus:
    kind = client.served(DRA_GROUP, DRA_VERSIONS, "resourceclaimtemplates") if node.dra else None
    if kind is None:
        return Gpus(limits={GPU: count})
    wanted = {"deviceClassName": "gpu.nvidia.com", "allocationMode": "ExactCount", "count": count}
    request = {"name": "gpu", **(wanted if kind.api_version.endswith("v1beta1") else {"exactly": wanted})}
    template = {
        "apiVersion": kind.api_version,
        "kind": "ResourceClaimTemplate",
        "metadata": {"name": f"{trial_name}-gpu"},
        "spec": {"spec": {"devices": {"requests": [request]}}},
    }
    return Gpus(claim_templates={"gpu": f"{trial_name}-gpu"}, objects=[template])
