"""The Job that owns all that a check creates. If we stop renewing it, Kubernetes expires it and frees the GPUs."""

from __future__ import annotations

import json
import math
import threading
import time
from collections.abc import Iterable

from ..errors import GateError
from .client import ApiError, Client
from .kinds import JOBS, MANAGED, PART_LABEL, Object, name_of, selector

LEASES = selector({**MANAGED, PART_LABEL: "lease"})
NODES_CLAIMED = "perfgate.gpu/nodes"
CACHES_CLAIMED = "perfgate.gpu/caches"
KEPT = "perfgate.gpu/kept"
RENEWAL_S = 5.0


def is_held(lease: Object) -> bool:
    """False once Kubernetes has expired the lease or someone has deleted it."""
    conditions = lease.get("status", {}).get("conditions") or []
    expired = any(entry["type"] in ("Failed", "FailureTarget") and entry["status"] == "True" for entry in conditions)
    return not expired and "deletionTimestamp" not in lease["metadata"]


def claims(client: Client, namespace: str, what: str, besides: str = "") -> dict[str, str]:
    """What held leases claim, each with its lease's name."""
    return {
        claimed: name_of(lease)
        for lease in client.items(JOBS.path(namespace), labelSelector=LEASES)
        if name_of(lease) != besides and is_held(lease)
        for claimed in json.loads(lease["metadata"].get("annotations", {}).get(what, "[]"))
    }


def manifest(name: str, seconds: float) -> Object:
    never_started = {"name": "lease", "image": "none"}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {"name": name, "labels": {PART_LABEL: "lease"}},
        "spec": {
            "parallelism": 0,
            "completions": 1,
            "activeDeadlineSeconds": math.ceil(seconds),
            "ttlSecondsAfterFinished": 0,
            "template": {"spec": {"restartPolicy": "Never", "containers": [never_started]}},
        },
    }


class Lease:
    def __init__(self, client: Client, job: Object, seconds: float) -> None:
        self._client = client
        self._job = job
        self._namespace = job["metadata"]["namespace"]
        self._seconds = seconds
        self._born = time.monotonic()
        self._lost = False
        self._caches: set[str] = set()
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self.owner = {"apiVersion": "batch/v1", "kind": "Job", "name": name_of(job), "uid": job["metadata"]["uid"]}
        self._renewer = threading.Thread(target=self._renew, daemon=True)
        self._renewer.start()

    def _patch(self, change: Object, client: Client | None = None) -> Object:
        return (client or self._client).call("PATCH", JOBS.path(self._namespace, name_of(self._job)), change)

    def _deadline(self, seconds: float) -> Object:
        return {"spec": {"activeDeadlineSeconds": math.ceil(time.monotonic() - self._born + seconds)}}

    def _renew(self) -> None:
        # One attempt at a time, so that the renewal after an outage carries a fresh deadline.
        impatient = self._client.uninterruptible(patience=0)
        pause = usual = min(RENEWAL_S, self._seconds / 10)
        while not self._lost and not self._stopping.wait(pause):
            try:
                self._lost = not is_held(self._patch(self._deadline(self._seconds), impatient))
                pause = usual
            except ApiError as error:
                self._lost = error.status == 404
                pause = min(usual, 1.0)

    def check(self) -> None:
        if self._lost:
            raise GateError(
                f"The lease {name_of(self._job)} expired or was deleted, and Kubernetes removed the workload. "
                "After a long API outage, raise gate_lease."
            )

    def nodes_of_others(self) -> dict[str, str]:
        return claims(self._client, self._namespace, NODES_CLAIMED, besides=name_of(self._job))

    def claim_nodes(self, names: Iterable[str]) -> bool:
        """Writes the claim before reading the others', so that of two rivals at most one goes ahead."""
        wanted = sorted(names)
        self._annotate(NODES_CLAIMED, wanted)
        if self.nodes_of_others().keys().isdisjoint(wanted):
            return True
        self._annotate(NODES_CLAIMED, [])
        return False

    def claim_cache(self, name: str) -> None:
        with self._lock:
            if name not in self._caches:
                self._caches.add(name)
                self._annotate(CACHES_CLAIMED, sorted(self._caches))

    def _annotate(self, key: str, names: list[str]) -> None:
        self._patch({"metadata": {"annotations": {key: json.dumps(names)}}})

    def keep(self, seconds: float) -> None:
        self._stopping.set()
        self._renewer.join()
        self._patch({"metadata": {"annotations": {KEPT: "true", NODES_CLAIMED: None}}, **self._deadline(seconds)})

    def release(self, client: Client) -> None:
        self._stopping.set()
        client.delete(self._job)
