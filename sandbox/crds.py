"""The operators' CRDs, minimal or real, and the cluster-wide objects that a platform install would make."""

import json
from pathlib import Path

import yaml

from .api import Api, Object
from .dra_plugin import GPU_DRIVER, IMEX_DRIVER
from .errors import SandboxError, wait_until
from .operators.compute_domain import CHANNEL_CLASS
from .operators.storage import LOCAL_CLASS, PROVISIONER, SHARED_CLASS

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
REAL_CRDS = Path(__file__).resolve().parents[2] / "shared/data/crds"
DYNAMO_VERSIONS = {"v1beta1": ["v1beta1", "v1alpha1"], "v1alpha1": ["v1alpha1"]}
REAL_DYNAMO_FILES = {"v1beta1": "dynamographdeployments.v1beta1", "v1alpha1": "dynamographdeployments.v1alpha1-only"}
# Tells whether the installed CRD is the wanted one.
VARIANT = "sandbox.perfgate.gpu/variant"


def definitions(dynamo: str, real: Path | None) -> list[Object]:
    if dynamo not in DYNAMO_VERSIONS:
        raise SandboxError(f"unknown Dynamo API version {dynamo!r}; choose from {', '.join(DYNAMO_VERSIONS)}")
    networks = _minimal("networking.gke.io", "Network", ["v1"], "Cluster")
    if real:
        files = ("nimservices", REAL_DYNAMO_FILES[dynamo], "computedomains", "queues")
        return [networks, *(_real(real / f"{name}.yaml") for name in files)]
    return [
        networks,
        _minimal("apps.nvidia.com", "NIMService", ["v1alpha1"]),
        _minimal("nvidia.com", "DynamoGraphDeployment", DYNAMO_VERSIONS[dynamo]),
        _minimal("resource.nvidia.com", "ComputeDomain", ["v1beta1"]),
        _minimal("scheduling.run.ai", "Queue", ["v2"], "Cluster"),
    ]


def install(api: Api, wanted: list[Object]) -> bool:
    """Returns whether any CRD changed. Replacing a CRD deletes its objects."""
    installed = {crd["metadata"]["name"]: crd["metadata"].get("annotations", {}).get(VARIANT) for crd in api.list(CRDS)}
    changed = [
        crd for crd in wanted if installed.get(crd["metadata"]["name"]) != crd["metadata"]["annotations"][VARIANT]
    ]
    for crd in changed:
        remove(api, crd["metadata"]["name"])
        api.create(CRDS, crd)
    wait_until("the CRDs to be served", lambda: all(_served(api, crd["spec"]) for crd in changed))
    _create_platform_objects(api)
    return bool(changed)


def remove(api: Api, name: str) -> None:
    api.delete(f"{CRDS}/{name}")
    wait_until(f"the CRD {name} to go", lambda: not api.find(f"{CRDS}/{name}"))


def _served(api: Api, spec: Object) -> bool:
    listings = (api.find(f"/apis/{spec['group']}/{version['name']}") for version in spec["versions"])
    return all(listing and spec["names"]["plural"] in [r["name"] for r in listing["resources"]] for listing in listings)


def _minimal(group: str, kind: str, versions: list[str], scope: str = "Namespaced") -> Object:
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = [
        {"name": name, "served": True, "storage": name == versions[0], "schema": schema, "subresources": {"status": {}}}
        for name in versions
    ]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}", "annotations": {VARIANT: f"minimal {versions[0]}"}},
        "spec": {"group": group, "scope": scope, "names": {"kind": kind, "plural": plural}, "versions": served},
    }


def _real(path: Path) -> Object:
    def without_prose(node: Object) -> Object:
        return {key: value for key, value in node.items() if key != "description" or not isinstance(value, str)}

    # Descriptions are most of the size, and the API server is slow with large schemas.
    crd: Object = json.loads(json.dumps(yaml.load(path.read_bytes(), yaml.CSafeLoader)), object_hook=without_prose)
    crd["metadata"].setdefault("annotations", {})[VARIANT] = f"real {path.name}"
    # With no conversion webhook, only the stored version keeps its fields.
    newest = max(version["name"] for version in crd["spec"]["versions"])
    for version in crd["spec"]["versions"]:
        version["storage"] = version["name"] == newest
    return crd


def _create_platform_objects(api: Api) -> None:
    def put(version: str, kind: str, plural: str, name: str, **fields: object) -> None:
        metadata = {"name": name, "annotations": fields.pop("annotations", {})}
        api.apply(f"/apis/{version}/{plural}", {"apiVersion": version, "kind": kind, "metadata": metadata, **fields})

    put("scheduling.run.ai/v2", "Queue", "queues", "dynamo-default", spec={})
    put("scheduling.run.ai/v2", "Queue", "queues", "dynamo", spec={"parentQueue": "dynamo-default"})
    put("networking.gke.io/v1", "Network", "networks", "default", spec={"type": "L3"})
    for index in range(8):
        put("networking.gke.io/v1", "Network", "networks", f"sandbox-gpu-nic-{index}", spec={"type": "Device"})
    for name, driver in ((GPU_DRIVER, GPU_DRIVER), (CHANNEL_CLASS, IMEX_DRIVER)):
        selectors = [{"cel": {"expression": f"device.driver == '{driver}'"}}]
        put("resource.k8s.io/v1", "DeviceClass", "deviceclasses", name, spec={"selectors": selectors})
    put("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", "nvidia", handler="runc")
    for name, binding in ((LOCAL_CLASS, "WaitForFirstConsumer"), (SHARED_CLASS, "Immediate")):
        default = {"storageclass.kubernetes.io/is-default-class": str(name == LOCAL_CLASS).lower()}
        fields = {"annotations": default, "provisioner": PROVISIONER, "volumeBindingMode": binding}
        put("storage.k8s.io/v1", "StorageClass", "storageclasses", name, **fields)
