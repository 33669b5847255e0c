"""One certificate authority, one serving certificate, one administrator."""

import base64
import json
from pathlib import Path

from .layout import API_SERVICE_ADDRESS, HUB_ADDRESS
from .processes import run


def create_pki(folder: Path) -> None:
    def issue(name: str, subject: str, *options: str) -> None:
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key")
        certificate = ("-x509", "-days", "365", "-subj", subject, "-out", f"{name}.crt")
        run("openssl", "req", *key, *certificate, *options, cwd=folder)

    leaf = ("-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    names = f"IP:127.0.0.1,IP:{HUB_ADDRESS},IP:{API_SERVICE_ADDRESS},DNS:kubernetes.default.svc"
    issue("ca", "/CN=sandbox-ca", "-addext", "keyUsage=critical,keyCertSign")
    issue("server", "/CN=sandbox-server", *leaf, "-addext", f"subjectAltName={names}")
    issue("admin", "/O=system:masters/CN=sandbox-admin", *leaf)
    run("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "tokens.key", cwd=folder)


def write_kubeconfig(path: Path, server: str, pki: Path) -> None:
    def data(name: str) -> str:
        return base64.b64encode((pki / name).read_bytes()).decode()

    user = {"client-certificate-data": data("admin.crt"), "client-key-data": data("admin.key")}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "sandbox", "cluster": {"server": server, "certificate-authority-data": data("ca.crt")}}],
        "users": [{"name": "admin", "user": user}],
        "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "admin"}}],
        "current-context": "sandbox",
    }
    path.touch(mode=0o600)
    path.write_text(json.dumps(config, indent=2))
