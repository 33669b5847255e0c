"""Gathers a workload's credentials, from the task or from existing Secrets, into Secrets that end with the run."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence

from ..errors import GateError
from .kinds import SECRETS, Object
from .session import Session


def secret(name: str, values: dict[str, str], secret_type: str = "Opaque") -> Object:
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "type": secret_type, "stringData": values}


class Credentials:
    def __init__(self, session: Session, wanted: Sequence[Object], image: str = "") -> None:
        self._session = session
        self.secret_name = f"{session.name}-credentials"
        self.pull_secrets = list(session.variables.pull_secrets)
        for name in self.pull_secrets:
            if not session.client.find(SECRETS.path(session.namespace, name)):
                raise GateError(f"There is no Secret '{name}' in namespace {session.namespace} (gate_pull_secrets).")
        values = {}
        for entry in wanted:
            value = (entry.get("value") or self._stored(entry)).strip()
            session.request.redactor.add(value)
            if value or entry.get("when_absent") == "empty":
                values[entry["name"]] = value
            if value and entry.get("registry") == image.partition("/")[0]:
                self._add_login(entry["registry"], entry["username"], value)
        self.env = [
            {"name": name, "valueFrom": {"secretKeyRef": {"name": self.secret_name, "key": name}}} for name in values
        ]
        if values:
            session.shared.append(secret(self.secret_name, values))

    @property
    def pull_references(self) -> list[Object]:
        return [{"name": name} for name in self.pull_secrets]

    def _stored(self, entry: Object) -> str:
        name, namespace = entry["name"], self._session.namespace
        if not entry.get("secret"):
            if entry.get("when_absent") == "error":
                raise GateError(f"No credentials: set the environment variable {name}.")
            return ""
        stored = (self._session.client.find(SECRETS.path(namespace, entry["secret"])) or {}).get("data") or {}
        for key in (name, "token"):
            if stored.get(key):
                return base64.b64decode(stored[key]).decode(errors="replace")
        raise GateError(
            f"No credentials: the environment variable {name} is not set, and namespace {namespace} has no Secret "
            f"'{entry['secret']}' with the key {name}. Provide one of them."
        )

    def _add_login(self, registry: str, username: str, password: str) -> None:
        name = f"{self._session.name}-registry"
        config = json.dumps({"auths": {registry: {"username": username, "password": password}}})
        self._session.shared.append(secret(name, {".dockerconfigjson": config}, "kubernetes.io/dockerconfigjson"))
        self.pull_secrets.append(name)
