"""Removes what earlier runs left. It goes by our labels alone, and spares every run that still renews its lease."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence

from ..host import Host
from ..redaction import Redactor
from ..variables import Variables
from . import cache, lease
from .client import ApiError, Client
from .connection import Connection
from .kinds import JOBS, LEASE_LABEL, MANAGED, PODS, Kind, Object, name_of, selector, title

POLL_S = 1.0
# Long enough to see a live run renew its lease, when there is no waiting for a dead one's to expire.
GLANCE_S = 2 * lease.RENEWAL_S + 1
# A silent lease that outlasts this was given a long gate_lease on purpose, and is spared.
LONGEST_WAIT_S = 180.0


def clean_up(params: Object, host: Host) -> Object:
    variables = Variables(**params["variables"])
    client = Client(Connection(params, Redactor()), variables.timeout_api)
    cleanup = Cleanup(client, variables.namespace, host.say, host.check_mode)
    return cleanup.run(params["cache"], variables.timeout_teardown)


class Cleanup:
    def __init__(self, client: Client, namespace: str, say: Callable[[str], None], check_mode: bool) -> None:
        self._client, self._namespace, self._say, self._check_mode = client, namespace, say, check_mode

    def run(self, with_cache: bool, timeout: float) -> Object:
        # Objects first: one that is created after this cannot be mistaken for an orphan.
        objects = list(self._labelled(self._kinds()))
        live = self._live_leases()
        doomed = [item for item in objects if item["metadata"]["labels"][LEASE_LABEL] not in live]
        if with_cache:
            in_use = lease.claims(self._client, self._namespace, lease.CACHES_CLAIMED)
            doomed += [
                item for item in cache.volumes(self._client, self._namespace) if in_use.get(name_of(item)) not in live
            ]
        leftovers = [] if self._check_mode else self._remove(doomed, timeout)
        removed = sorted({title(item) for item in doomed} - set(leftovers))
        verb = "Would remove" if self._check_mode else "Removed"
        lines = [f"{verb} {name}" for name in removed] or [f"Nothing to remove in namespace {self._namespace}."]
        self._say("\n".join([*lines, *(f"Spared the live run {name}" for name in sorted(live))]))
        result = {"changed": bool(doomed), "removed": removed, "spared": sorted(live), "leftovers": leftovers}
        stuck = f"Deleted, but held by a finalizer or still terminating: {', '.join(leftovers)}"
        return {**result, "failed": True, "msg": stuck} if leftovers else result

    def _kinds(self) -> Iterator[tuple[Kind, str]]:
        """Every namespaced kind, since a user's runtime may have created any."""
        groups = self._client.call("GET", "/apis")["groups"]
        for api_version in ("v1", *(group["preferredVersion"]["groupVersion"] for group in groups)):
            try:
                entries = self._client.uninterruptible(patience=0).resources(api_version)
            except ApiError:  # an aggregated API that is down
                continue
            for entry in entries:
                if entry["namespaced"] and {"list", "delete"} <= set(entry["verbs"]):
                    yield Kind(api_version, entry["name"]), entry["kind"]

    def _labelled(self, kinds: Iterator[tuple[Kind, str]]) -> Iterator[Object]:
        ours = f"{selector(MANAGED)},{LEASE_LABEL}"
        for kind, name in kinds:
            try:
                for item in self._client.items(kind.path(self._namespace), labelSelector=ours):
                    yield {"apiVersion": kind.api_version, "kind": name, "metadata": item["metadata"]}
            except ApiError as error:
                # What we may not list, we did not create; or it goes with its lease.
                if error.status != 403 or kind == JOBS:
                    raise

    def _deadlines(self) -> dict[str, int]:
        return {
            name_of(job): job["spec"]["activeDeadlineSeconds"]
            for job in self._client.items(JOBS.path(self._namespace), labelSelector=lease.LEASES)
            if lease.is_held(job) and lease.KEPT not in job["metadata"].get("annotations", {})
        }

    def _live_leases(self) -> set[str]:
        """A lease is live if its deadline rises. A silent one may be in an API outage, so it gets until it expires."""
        unproven, live, start = self._deadlines(), set(), time.monotonic()
        if unproven:
            self._say(f"Waiting for {len(unproven)} lease(s) to be renewed or to expire")
        while unproven and not (self._check_mode and time.monotonic() - start > GLANCE_S):
            time.sleep(POLL_S)
            now = self._deadlines()
            live |= {name for name in unproven if now.get(name, 0) > unproven[name]}
            unproven = {name: deadline for name, deadline in unproven.items() if name in now and name not in live}
            if time.monotonic() - start > LONGEST_WAIT_S:
                return live | unproven.keys()
        return live

    def _remove(self, doomed: Sequence[Object], timeout: float) -> list[str]:
        lingering = [item for item in doomed if not self._client.delete(item, "Foreground")]
        leases = {item["metadata"]["labels"].get(LEASE_LABEL) for item in doomed}
        end = time.monotonic() + timeout
        while True:
            lingering = [item for item in lingering if self._client.find(self._client.path_of(item))]
            pods = [
                f"Pod/{name_of(pod)}"
                for pod in self._client.items(PODS.path(self._namespace), labelSelector=LEASE_LABEL)
                if pod["metadata"]["labels"][LEASE_LABEL] in leases
            ]
            if not (lingering or pods) or time.monotonic() > end:
                return [*map(title, lingering), *pods]
            time.sleep(POLL_S / 2)
