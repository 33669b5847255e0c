"""The setting to change for each kind of trouble."""

from __future__ import annotations

# Causes that lie in the settings or the cluster as a whole, so that a fleet run blames no node for them.
NOT_THE_NODE = frozenset({"quota", "admission", "config", "scheduling", "volume", "image", "removed"})


def advice_for(cause: str, part: str, role: str) -> str:
    image, resources = f"{role}_image", f"{role}_resources"
    if part == "load":
        image, resources = "gate_load_image", "gate_load_resources"
    return {
        "image": f"Check {image} and the registry credentials (gate_pull_secrets).",
        "config": f"Check the Secrets and variables that {role}_env names.",
        "crash": f"Check {image} and {role}_env." if part != "download" else "Check the model's name and credentials.",
        "memory": f"Raise the memory limit in {resources}.",
        "scheduling": f"Check gate_tolerations, gate_node_selector and {resources}.",
        "volume": "Set gate_cache_class to a storage class that this node can attach, or gate_cache=false.",
        "mount": "Check that the Secret or the node's file exists.",
        "quota": f"Raise the namespace's quota, choose another gate_namespace, or set {role}_resources and "
        "gate_load_resources.",
        "admission": "Relax the namespace's pod-security.kubernetes.io/enforce label or admission policy, or choose "
        "another gate_namespace.",
    }.get(cause, "")
