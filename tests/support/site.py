"""A test's own corner of a sandbox: a namespace, some nodes, and the shipped least-privilege account."""

import itertools
import secrets

from sandbox.account import install_account, new_token, write_kubeconfig

from .runs import DYNAMO, NCCL, NIM, Started, eventually, overlay

NGC_KEY = "canary-ngc-4f1d9c2e7b"
HF_TOKEN = "canary-hf-8a3e6b1d5c"
# Short, and with limits that a busy test machine meets with room to spare.
LIGHT_LOAD = {
    "inference-concurrency-per-gpu": 2,
    "inference-requests": 8,
    "inference-output-tokens": 16,
    "inference-throughput": ">= 10",
    "inference-ttft-p99": "<= 5000",
}
LEFT_BY_RUNS = {
    "/api/v1": ("pods", "services", "secrets", "configmaps", "persistentvolumeclaims"),
    "/apis/batch/v1": ("jobs",),
    "/apis/apps/v1": ("deployments",),
    "/apis/networking.k8s.io/v1": ("networkpolicies",),
    "/apis/resource.k8s.io/v1": ("resourceclaims", "resourceclaimtemplates"),
    "/apis/apps.nvidia.com/v1alpha1": ("nimservices",),
    "/apis/nvidia.com/v1beta1": ("dynamographdeployments",),
    "/apis/nvidia.com/v1alpha1": ("dynamographdeployments",),
    "/apis/resource.nvidia.com/v1beta1": ("computedomains",),
}
POOL_LABEL = "node.kubernetes.io/instance-type"


class Site:
    def __init__(self, sandbox, nodes, folder, profile="h100-eks", gpus=None):
        self.sandbox, self.api, self.nodes, self.folder = sandbox, sandbox.api, nodes, folder
        self.namespace = f"test-{secrets.token_hex(3)}"
        self._runs = itertools.count(1)
        install_account(self.api, self.namespace)
        self.token = new_token(self.api, self.namespace)
        self.kubeconfig = write_kubeconfig(sandbox, self.token, folder / "kubeconfig")
        sandbox.apply_profile(profile, nodes, gpus)
        for node in nodes:
            # An instance type of their own, or other tests' nodes would count as their peers.
            self.patch_node(
                node, {"metadata": {"labels": {POOL_LABEL: self.namespace}}, "spec": {"unschedulable": None}}
            )

    def close(self):
        self.sandbox.clear_faults(self.namespace)
        for path in ("/apis/batch/v1/namespaces/{}/jobs", "/api/v1/namespaces/{}/pods"):
            self.api.delete(path.format(self.namespace))
        eventually(lambda: not self.pods())

    def patch_node(self, node, change):
        self.api.patch(f"/api/v1/nodes/{node}", change)

    def path(self, plural, root="/api/v1"):
        return f"{root}/namespaces/{self.namespace}/{plural}"

    def set_faults(self, node=None, **faults):
        self.sandbox.set_faults(self.namespace, faults, node)

    def light(self, runtime, constraints=None):
        """A recipe for the runtime that is quick to run."""
        if runtime == "nccl":
            return NCCL
        base = {"nim": NIM, "dynamo": DYNAMO}[runtime]
        return overlay(self.folder, base, {**LIGHT_LOAD, **(constraints or {})}, name=f"light-{runtime}")

    def variables(self, **more):
        return {
            "kubeconfig": self.kubeconfig,
            "gate_namespace": self.namespace,
            "gate_node_selector": {POOL_LABEL: self.namespace},
            "gate_load_resources": {"requests": {"cpu": "50m"}},
            **more,
        }

    def start(self, recipe, *flags, env=None, playbook="validate.yml", **variables):
        folder = self.folder / f"run-{next(self._runs)}"
        env = {"NGC_API_KEY": NGC_KEY, "HF_TOKEN": HF_TOKEN, **(env or {})}
        return Started(folder, self.variables(recipe=recipe, **variables), *flags, env=env, playbook=playbook)

    def validate(self, recipe, *flags, **variables):
        """Whatever the verdict, nothing may be left and no credential shown."""
        run = self.start(recipe, *flags, **variables).finish()
        self.assert_clean(run)
        return run

    def assert_clean(self, run):
        assert not self.pods(), run.output
        eventually(lambda: not self.left())
        saved = "".join(path.read_text() for path in run.folder.rglob("*") if path.is_file())
        for secret in (NGC_KEY, HF_TOKEN, self.token, "PRIVATE KEY"):
            assert secret not in run.output + saved

    def pods(self, part=None):
        pods = self.api.list(self.path("pods"))
        return [pod for pod in pods if pod["metadata"]["name"].startswith("pg-") and part in (None, part_of(pod))]

    def left(self):
        return [
            f"{plural}/{item['metadata']['name']}"
            for root, plurals in LEFT_BY_RUNS.items()
            for plural in plurals
            for item in (self.api.find(self.path(plural, root)) or {}).get("items", [])
            if item["metadata"]["name"].startswith("pg-")
        ]

    def caches(self):
        claims = self.api.list(self.path("persistentvolumeclaims"))
        return [claim["metadata"]["name"] for claim in claims if "deletionTimestamp" not in claim["metadata"]]

    def is_measuring(self):
        loading = any("perfgate.gpu/load" in pod["metadata"].get("annotations", {}) for pod in self.pods("load"))
        return loading or any(pod["status"]["phase"] == "Running" for pod in self.pods("launcher"))

    def occupy(self, node, gpus):
        """Somebody else's pod, which holds GPUs."""
        container = {
            "name": "other",
            "image": "docker.io/library/busybox:1.37",
            "command": ["sleep", "3600"],
            "resources": {"limits": {"nvidia.com/gpu": gpus}},
        }
        spec = {
            "nodeName": node,
            "containers": [container],
            "terminationGracePeriodSeconds": 0,
            "serviceAccountName": "perfgate",
        }
        self.api.create(self.path("pods"), {"metadata": {"generateName": "other-"}, "spec": spec})


def part_of(pod):
    return pod["metadata"]["labels"].get("perfgate.gpu/part", "server")
