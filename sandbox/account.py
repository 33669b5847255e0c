"""Gives a sandbox the shipped RBAC manifests, and a kubeconfig for their ServiceAccount."""

import sys
from pathlib import Path

import yaml

from .api import Api
from .cluster import Sandbox

RBAC = Path(__file__).parents[1] / "deploy" / "rbac.yaml"
ACCOUNT = "perfgate"


def install_account(api: Api, namespace: str = ACCOUNT) -> None:
    """Applies the manifests, moved to `namespace`."""
    for item in yaml.safe_load_all(RBAC.read_bytes()):
        metadata, version = item["metadata"], item["apiVersion"]
        for holder in (metadata, *item.get("subjects", [])):
            if "namespace" in holder:
                holder["namespace"] = namespace
        if item["kind"] in ("Namespace", "ClusterRoleBinding"):
            metadata["name"] = namespace
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        inside = f"/namespaces/{namespace}" if "namespace" in metadata else ""
        api.apply(f"{root}{inside}/{item['kind'].lower()}s", item)


def new_token(api: Api, namespace: str = ACCOUNT) -> str:
    path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{ACCOUNT}/token"
    return str(api.create(path, {"spec": {"expirationSeconds": 4 * 3600}})["status"]["token"])


def write_kubeconfig(sandbox: Sandbox, token: str, path: Path, server: str = "") -> Path:
    config = yaml.safe_load(sandbox.kubeconfig.read_bytes())
    config["users"][0]["user"] = {"token": token}
    config["clusters"][0]["cluster"]["server"] = server or sandbox.api.url
    draft = path.with_suffix(".part")
    draft.touch(mode=0o600)
    draft.write_text(yaml.safe_dump(config))
    return draft.replace(path)


if __name__ == "__main__":
    running = Sandbox(Path(sys.argv[1]))
    install_account(running.api)
    print(write_kubeconfig(running, new_token(running.api), running.state.root / "account.kubeconfig"))
