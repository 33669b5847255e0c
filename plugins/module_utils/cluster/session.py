"""One check's stay in the cluster: its client, its lease, its watches and the objects that its trials share."""

from __future__ import annotations

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..checks.request import Request
from ..errors import GateError
from . import lease
from .client import ApiError, Client
from .connection import Connection
from .kinds import EVENTS, LEASE_LABEL, MANAGED, NAMESPACES, PODS, RUN_LABEL, Kind, Object, selector, title
from .mirror import Mirror

# After a signal nobody is waiting for a slow API server, and the lease will finish the job.
PARTING_PATIENCE_S = 10.0


class Session:
    lease: lease.Lease

    def __init__(self, request: Request) -> None:
        self.request = request
        self.variables = request.variables
        self.namespace = request.variables.namespace
        self.name = f"pg-{request.step.run_id}-{secrets.token_hex(2)}"
        self.labels = {RUN_LABEL: request.step.run_id, LEASE_LABEL: self.name}
        self.evidence = Path(request.step.report_dir, request.step.evidence)
        connection = Connection(request.params, request.redactor)
        self.client = Client(connection, request.variables.timeout_api, request.interrupts.sleep)
        self.mirror = Mirror(self.client.uninterruptible(), self.namespace, self.name)
        self.custom_kinds: list[Kind] = []
        self.shared: list[Object] = []
        self.leftovers: list[str] = []
        self.kept = False
        self.is_fleet = request.variables.scope == "fleet"

    @property
    def keeps(self) -> bool:
        return self.variables.keep and self.request.step.last and not self.request.interrupts.cause()

    def parting_client(self) -> Client:
        return self.client.uninterruptible(PARTING_PATIENCE_S if self.request.interrupts.cause() else None)

    def stamped(self, item: Object, labels: dict[str, str], namespace: str = "") -> Object:
        if not self.client.kind_of(item).namespaced:
            raise GateError(f"{title(item)} is not namespaced, so the run's lease could not own it.")
        metadata = item["metadata"]
        labels = {**metadata.get("labels", {}), **MANAGED, **labels}
        return {**item, "metadata": {**metadata, "namespace": namespace or self.namespace, "labels": labels}}

    def owned(self, item: Object, labels: dict[str, str]) -> Object:
        stamped = self.stamped(item, labels)
        stamped["metadata"]["ownerReferences"] = [self.lease.owner]
        return stamped

    def has_namespace(self) -> bool:
        try:
            return self.client.find(NAMESPACES.path(name=self.namespace)) is not None
        except ApiError as error:
            if error.status == 403:  # an account that is confined to its namespace
                return True
            raise

    def dry_run(self, objects: Sequence[Object]) -> list[Object]:
        """Has the API server and its webhooks vet the objects, which are returned."""
        namespace = self.namespace if self.has_namespace() else "default"
        for item in (*self.shared, *objects):
            self.client.create(self.stamped(item, self.labels, namespace), dry_run=True)
        return [self.stamped(item, self.labels) for item in (*self.shared, *objects)]

    def _make_namespace(self) -> None:
        try:
            self.client.call("POST", NAMESPACES.path(), {"metadata": {"name": self.namespace, "labels": MANAGED}})
        except ApiError as error:
            if error.status != 409:
                raise GateError(f"Cannot create the namespace {self.namespace} (gate_namespace). {error}") from None

    @contextmanager
    def leased(self) -> Iterator[None]:
        if not self.has_namespace():
            self._make_namespace()
        job = self.client.create(self.stamped(lease.manifest(self.name, self.variables.lease), self.labels))
        self.lease = lease.Lease(self.client.uninterruptible(), job, self.variables.lease)
        try:
            self.mirror.follow(PODS)
            self.mirror.follow(EVENTS)
            for kind in self.custom_kinds:
                self.mirror.follow(kind, labelSelector=selector(self.labels))
            yield
        finally:
            self.mirror.close()
            try:
                if self.kept:
                    self.lease.keep(self.variables.keep_for)
                else:
                    self.lease.release(self.parting_client())
            except GateError as error:
                self.leftovers.append(
                    f"{title(job)} and all it owns, until it expires in {self.variables.lease:g} s: {error}"
                )

    def share(self) -> None:
        for item in self.shared:
            self.client.create(self.owned(item, self.labels))

    def check(self, trial_start: float | None = None) -> None:
        """Raises when the check must stop."""
        self.request.interrupts.check()
        self.lease.check()
        self.mirror.check()
        if overdue := self.request.overdue(trial_start):
            raise GateError(overdue)
