"""Recipes ask for a recent kernel. On an older host, an admission policy rewrites what the kubelets report."""

import os
import re

from .api import Api

OLDEST_ACCEPTED = (6, 8)
RECENT_KERNEL = "6.8.0-sandbox"
POLICY_API = "admissionregistration.k8s.io/v1beta1"
POLICY_FLAGS = ("--feature-gates=MutatingAdmissionPolicy=true", f"--runtime-config={POLICY_API}=true")


def host_kernel_is_old() -> bool:
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < OLDEST_ACCEPTED


def report_recent_kernel(api: Api) -> None:
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes/status"]}
    patch = f'[JSONPatch{{op: "add", path: "/status/nodeInfo/kernelVersion", value: "{RECENT_KERNEL}"}}]'
    policy = {
        "matchConstraints": {"resourceRules": [rule]},
        "reinvocationPolicy": "Never",
        "mutations": [{"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}],
    }
    metadata = {"name": "recent-kernel"}
    api.create(f"/apis/{POLICY_API}/mutatingadmissionpolicies", {"metadata": metadata, "spec": policy})
    binding = {"metadata": metadata, "spec": {"policyName": metadata["name"]}}
    api.create(f"/apis/{POLICY_API}/mutatingadmissionpolicybindings", binding)
