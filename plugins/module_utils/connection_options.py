"""The options by which a module reaches the cluster, named as in kubernetes.core."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import env_fallback


def _option(kind: str, variable: str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "fallback": (env_fallback, [f"K8S_AUTH_{variable}"]), **more}


CONNECTION_SPEC = {
    "kubeconfig": _option("path", "KUBECONFIG"),
    "context": _option("str", "CONTEXT"),
    "host": _option("str", "HOST"),
    "api_key": _option("str", "API_KEY", no_log=True),
    "ca_cert": _option("path", "SSL_CA_CERT"),
    "client_cert": _option("path", "CERT_FILE"),
    "client_key": _option("path", "KEY_FILE", no_log=False),
    "validate_certs": _option("bool", "VERIFY_SSL"),
    "proxy": _option("str", "PROXY"),
}
