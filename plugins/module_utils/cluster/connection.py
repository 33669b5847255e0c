"""Finds the API server and its credentials, under kubernetes.core's option names."""

from __future__ import annotations

import os
import ssl
import tempfile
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
        # The library writes a kubeconfig's keys to files and removes them at exit, which an Ansible worker skips.
        with self._lock, tempfile.TemporaryDirectory() as key_folder:
            configuration = Configuration()
            if self._options.get("kubeconfig") or self._options.get("context") or not self._options.get("host"):
                self._load_files(configuration, key_folder)
            for option, attribute in OVERRIDES.items():
                if self._options.get(option) not in (None, ""):
                    setattr(configuration, attribute, self._options[option])
            if "://" not in configuration.host:
                configuration.host = f"https://{configuration.host}"
            configuration.connection_pool_maxsize = POOL_SIZE
            pool: urllib3.PoolManager = RESTClientObject(configuration).pool_manager
            pool.connection_pool_kw.update(
                ssl_context=_tls(configuration), ca_certs=None, cert_file=None, key_file=None
            )
            self._configuration, self.pool = configuration, pool
            self.server: str = configuration.host.rstrip("/")

    def _load_files(self, configuration: Configuration, key_folder: str) -> None:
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
            kube_config.load_kube_config(
                paths, self.context, configuration, persist_config=False, temp_file_path=key_folder
            )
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


def _tls(configuration: Configuration) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if not configuration.verify_ssl:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        elif configuration.ssl_ca_cert:
            context.load_verify_locations(configuration.ssl_ca_cert)
        else:
            context.load_default_certs()
        if configuration.cert_file:
            context.load_cert_chain(configuration.cert_file, configuration.key_file, password="")
    except OSError as error:
        raise GateError(f"Cannot load the CA or client certificate for {configuration.host}: {error}.") from None
    return context
