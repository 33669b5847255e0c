"""A volume provisioner. Volumes are folders in the state folder."""

import shutil

from ..api import Api, Object
from ..layout import NODE_STATE, State
from .loop import Loop

PROVISIONER = "sandbox.perfgate.gpu/folder"
LOCAL_CLASS = "standard"
SHARED_CLASS = "shared"
VOLUMES = "/api/v1/persistentvolumes"
PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"


class Provisioner:
    def __init__(self, api: Api, state: State) -> None:
        self._api = api
        self._state = state

    def watch(self, loop: Loop) -> None:
        loop.watch(["/api/v1/persistentvolumeclaims"], self.provision)
        loop.watch([VOLUMES], self.reclaim)

    def provision(self, namespace: str, name: str) -> bool:
        claim = self._api.find(f"/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}")
        if not claim or claim["spec"].get("volumeName"):
            return False
        spec, uid, annotations = claim["spec"], claim["metadata"]["uid"], claim["metadata"].get("annotations", {})
        node = annotations.get("volume.kubernetes.io/selected-node")
        ours = annotations.get("volume.kubernetes.io/storage-provisioner") == PROVISIONER
        if not ours or (node and "ReadWriteMany" in spec["accessModes"]):
            return False
        folder = self._state.volumes / f"pvc-{uid}"
        folder.mkdir(exist_ok=True)
        # As on a cloud disk, a node's volume is writable through fsGroup alone.
        folder.chmod(0o755 if node else 0o777)
        volume = {
            "capacity": spec["resources"]["requests"],
            "accessModes": spec["accessModes"],
            "storageClassName": spec["storageClassName"],
            "persistentVolumeReclaimPolicy": "Delete",
            "claimRef": {"namespace": namespace, "name": name, "uid": uid},
            **_source(str(State(NODE_STATE).volumes / folder.name), node),
        }
        if not self._api.find(f"{VOLUMES}/{folder.name}"):
            metadata = {"name": folder.name, "annotations": {PROVISIONED_BY: PROVISIONER}}
            self._api.create(VOLUMES, {"metadata": metadata, "spec": volume})
        return False

    def reclaim(self, _namespace: str, name: str) -> bool:
        volume = self._api.find(f"{VOLUMES}/{name}")
        ours = volume and volume["metadata"].get("annotations", {}).get(PROVISIONED_BY) == PROVISIONER
        if volume and ours and volume["status"]["phase"] == "Released":
            shutil.rmtree(self._state.volumes / name, ignore_errors=True)
            self._api.delete(f"{VOLUMES}/{name}")
        return False


def _source(path: str, node: str | None) -> Object:
    if not node:
        return {"hostPath": {"path": path}}
    on_node = {"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}
    return {
        "local": {"path": path},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node]}]}},
    }
