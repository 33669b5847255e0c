"""Reads one entry of fabrics.yaml, with the role's variables laid over it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields

from ..cluster.client import Client
from ..cluster.kinds import Object, name_of
from ..errors import GateError, did_you_mean

GKE_NETWORKS = ("networking.gke.io", ("v1",), "networks")


@dataclass
class Fabric:
    image: str = ""
    mpirun: str = ""
    program: str = ""
    serves: list[Object] = field(default_factory=list)
    # False allows plain sockets to carry the all-reduce.
    rdma: bool = True
    resources: dict[str, int | str] = field(default_factory=dict)
    env: Object = field(default_factory=dict)
    mpirun_args: list[str] = field(default_factory=list)
    compute_domain: bool = False
    gke_networks: Object = field(default_factory=dict)
    profile: str = ""
    preflights: list[Object] = field(default_factory=list)
    annotations: dict[str, str] = field(default_factory=dict)
    volumes: list[Object] = field(default_factory=list)
    mounts: list[Object] = field(default_factory=list)
    sidecars: dict[str, Object] = field(default_factory=dict)


def read_fabric(name: str, entry: Mapping[str, object], workload: Object) -> Fabric:
    known = {item.name: type(getattr(Fabric(), item.name)) for item in fields(Fabric)}
    stated: Object = {key: value for key, value in entry.items() if value is not None}
    for key, value in stated.items():
        if key not in known:
            raise GateError(
                f"The fabric '{name}' (gate_fabrics) has the unknown key '{key}'.{did_you_mean(key, known)}"
            )
        if not isinstance(value, known[key]):
            raise GateError(f"In the fabric '{name}' (gate_fabrics), '{key}' must be a {known[key].__name__}.")
    fabric = Fabric(**stated)
    fabric.image = workload["image"] or fabric.image
    fabric.env = {key: value for key, value in {**fabric.env, **workload["env"]}.items() if value is not None}
    resources = {**fabric.resources, **workload["rdma_resources"]}
    fabric.resources = {key: amount for key, amount in resources.items() if amount}
    for key in ("image", "mpirun", "program"):
        if not getattr(fabric, key):
            raise GateError(f"The fabric '{name}' (gate_fabrics) needs '{key}'.")
    for resource, amount in fabric.resources.items():
        if amount != "all" and not str(amount).isdigit():
            raise GateError(f"The amount of {resource} must be a whole number or 'all', not '{amount}'.")
    if not all(isinstance(preflight, dict) and preflight.get("file") for preflight in fabric.preflights):
        raise GateError(f"In the fabric '{name}' (gate_fabrics), each preflight needs 'file'.")
    return fabric


def gke_annotations(client: Client, wanted: Object) -> dict[str, str]:
    """Attaches the GPU networks, in order, as eth1 and onwards."""
    kind = client.served(*GKE_NETWORKS)
    names = sorted(name_of(item) for item in client.items(kind.path())) if kind else []
    networks = [name for name in names if wanted["name_contains"] in name]
    if len(networks) < wanted["count"]:
        raise GateError(
            f"Preflight failed: the fabric needs {wanted['count']} GKE Networks whose names contain "
            f"'{wanted['name_contains']}', and the cluster has {len(networks)}."
        )
    interfaces = [
        {"interfaceName": f"eth{index}", "network": network}
        for index, network in enumerate(["default", *networks[: wanted["count"]]])
    ]
    return {"networking.gke.io/default-interface": "eth0", "networking.gke.io/interfaces": json.dumps(interfaces)}
