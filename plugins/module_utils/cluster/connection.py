"""Finds the API server and its credentials, under kubernetes.core's option names."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import urllib3
from kubernetes import config as kube_config
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject

from ..errors import GateError, did_you_mean
from ..redaction import Redactor

POOL_SIZE = 80
OVERRIDES = {
    "host": "host",
    "ca_cert": "ssl_ca_cert",
    "client_cert": "cert_file",
    "client_key": "key_file",
    "validate_certs": "verify_ssl",
    "proxy": "proxy",
}


class Connection:
    def __init__(self, options: Mapping[str, Any], redactor: Redactor) -> None:
        self._options = options
        self._redactor = redactor
        self._lock = threading.Lock()
        self.context = ""
        self.reload()

    def reload(self) -> None:
        """Reads the credentials again, which picks up a rotated token or certificate."""
        with self._lock:
            configuration = Configuration()
            if self._options.get("kubeconfig") or self._options.get("context") or not self._options.get("host"):
                self._load_files(configuration)
            for option, attribute in OVERRIDES.items():
                if self._options.get(option) not in (None, ""):
                    setattr(configuration, attribute, self._options[option])
            if "://" not in configuration.host:
                configuration.host = f"https://{configuration.host}"
            if not configuration.verify_ssl:
                urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
            configuration.connection_pool_maxsize = POOL_SIZE
            self._configuration = configuration
            self.server: str = configuration.host.rstrip("/")
            self.pool: urllib3.PoolManager = RESTClientObject(configuration).pool_manager

    def _load_files(self, configuration: Configuration) -> None:
        named = self._options.get("kubeconfig") or os.environ.get("KUBECONFIG")
        paths = named or "~/.kube/config"
        context = self._options.get("context") or None
        found = any(Path(path).expanduser().is_file() for path in paths.split(os.pathsep))
        in_cluster = not (found or named or context) and "KUBERNETES_SERVICE_HOST" in os.environ
        if not (found or in_cluster):
            raise GateError(
                f"There is no kubeconfig at {paths}. Set `kubeconfig`, KUBECONFIG or the K8S_AUTH_* variables."
            )
        try:
            if in_cluster:
                kube_config.load_incluster_config(configuration)
                self.context = "in-cluster"
                return
            merged = kube_config.kube_config.KubeConfigMerger(paths).config
            names = [entry["name"] for entry in merged.value["contexts"]]
            self.context = context or merged.value["current-context"]
            if self.context not in names:
                raise GateError(f"{paths} has no context '{self.context}'.{did_you_mean(self.context, names)}")
            kube_config.load_kube_config(paths, self.context, configuration, persist_config=False)
        except GateError:
            raise
        except kube_config.ConfigException as error:
            raise GateError(f"Cannot use the credentials in {paths}: {str(error).splitlines()[0][:200]}") from None
        except Exception as error:
            # A parser's message quotes the file, and the file holds credentials.
            mark = getattr(error, "problem_mark", None)
            place = f", line {mark.line + 1}" if mark else ""
            raise GateError(f"{paths}{place} is not a usable kubeconfig ({type(error).__name__}).") from None

    def authorization(self) -> dict[str, str]:
        with self._lock:
            if token := (self._options.get("api_key") or "").strip():
                header = f"Bearer {token}"
            else:
                header = self._configuration.auth_settings().get("BearerToken", {}).get("value") or ""
        self._redactor.add(header.rpartition(" ")[2])
        return {"Authorization": header} if header else {}
