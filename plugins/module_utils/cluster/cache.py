"""The volumes that keep downloaded models between runs."""

from __future__ import annotations

import hashlib
import time

from ..errors import GateError, did_you_mean
from .client import ApiError, Client
from .kinds import MANAGED, PART_LABEL, STORAGE_CLASSES, VOLUME_CLAIMS, Object, name_of, selector
from .lease import CACHES_CLAIMED, claims
from .nodes import GpuNode
from .session import Session
from .trial import Trial

LABELS = {**MANAGED, PART_LABEL: "cache"}
LAST_USED = "perfgate.gpu/last-used"
DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"


def volumes(client: Client, namespace: str) -> list[Object]:
    listed = client.items(VOLUME_CLAIMS.path(namespace), labelSelector=selector(LABELS))
    kind = {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
    return [{**item, **kind} for item in listed if "deletionTimestamp" not in item["metadata"]]


class Cache:
    def __init__(self, session: Session, model_key: str) -> None:
        self._session = session
        self._model_key = model_key
        self.is_shared = session.variables.cache_access_mode == "ReadWriteMany"
        self._class = self._storage_class()

    def _storage_class(self) -> str:
        classes = list(self._session.client.items(STORAGE_CLASSES.path()))
        names, wanted = [name_of(item) for item in classes], self._session.variables.cache_class
        if wanted and wanted not in names:
            raise GateError(f"There is no storage class '{wanted}' (gate_cache_class).{did_you_mean(wanted, names)}")
        for item in sorted(classes, key=lambda item: item["metadata"]["creationTimestamp"], reverse=True):
            if wanted or item["metadata"].get("annotations", {}).get(DEFAULT_CLASS) == "true":
                return wanted or name_of(item)
        raise GateError(
            "The cluster has no default storage class for the model cache. Set gate_cache_class "
            f"({', '.join(names) or 'there is none'}), or gate_cache=false to download in every worker."
        )

    def manifest(self, node: GpuNode) -> Object:
        variables = self._session.variables
        # A ReadWriteOnce volume attaches to one node, in one zone.
        place = node.product if self.is_shared else node.name
        key = "\n".join((self._model_key, place, self._class, variables.cache_size, variables.cache_access_mode))
        return {
            "apiVersion": "v1",
            "kind": "PersistentVolumeClaim",
            "metadata": {
                "name": f"perfgate-cache-{hashlib.sha256(key.encode()).hexdigest()[:12]}",
                "annotations": {"perfgate.gpu/model": self._model_key, "perfgate.gpu/for": place},
            },
            "spec": {
                "accessModes": [variables.cache_access_mode],
                "storageClassName": self._class,
                "resources": {"requests": {"storage": variables.cache_size}},
            },
        }

    def attach(self, trial: Trial) -> str:
        """Finds or makes the volume for the trial's node, and returns the claim's name."""
        session, manifest = self._session, self.manifest(trial.nodes[0])
        path = VOLUME_CLAIMS.path(session.namespace, name_of(manifest))
        if session.is_fleet and not self.is_shared and not session.client.find(path):
            # A kept volume for each node of a fleet would have no bound, so this one ends with its trial.
            claim = trial.create([{**manifest, "metadata": {"name": f"{trial.name}-cache"}}])[0]
        else:
            session.lease.claim_cache(name_of(manifest))
            trial.wait(
                "schedule", lambda: "deletionTimestamp" not in (session.client.find(path) or manifest)["metadata"]
            )
            claim = session.client.create(session.stamped(manifest, LABELS))
        trial.volume = claim["metadata"]["uid"]
        return name_of(claim)

    def mark_filled(self, name: str) -> None:
        change = {"metadata": {"annotations": {LAST_USED: str(round(time.time(), 3))}}}
        self._session.client.call("PATCH", VOLUME_CLAIMS.path(self._session.namespace, name), change)

    def prune(self) -> None:
        """Deletes volumes that were never filled, and the least recently used beyond the bound."""
        session = self._session
        client = session.parting_client()

        def last_used(item: Object) -> float:
            return float(item["metadata"].get("annotations", {}).get(LAST_USED, 0))

        try:
            ranked = sorted(volumes(client, session.namespace), key=last_used, reverse=True)
            in_use = claims(client, session.namespace, CACHES_CLAIMED)
            for rank, item in enumerate(ranked):
                if name_of(item) not in in_use and (rank >= session.variables.cache_max_volumes or not last_used(item)):
                    client.delete(item)
        except ApiError as error:
            session.leftovers.append(f"Model caches beyond gate_cache_max_volumes: {error}")
