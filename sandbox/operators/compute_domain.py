"""The DRA driver's controller: a ComputeDomain gets a claim template for its IMEX channel."""

from ..api import Object
from .base import Operator, ReconcileError

CHANNEL_CLASS = "compute-domain-default-channel.nvidia.com"


class ComputeDomainOperator(Operator):
    versions = ("resource.nvidia.com/v1beta1",)
    plural = "computedomains"
    finalizer = "resource.nvidia.com/computeDomain"
    manager = "nvidia-dra-driver-gpu"

    def deploy(self, owner: Object) -> Object:
        name = owner["spec"]["channel"]["resourceClaimTemplate"]["name"]
        spec = {"spec": {"devices": {"requests": [{"name": "channel", "exactly": {"deviceClassName": CHANNEL_CLASS}}]}}}
        labels = {"resource.nvidia.com/computeDomain": owner["metadata"]["uid"]}
        self.own(owner, "resource.k8s.io/v1", "ResourceClaimTemplate", name, spec, labels)
        return {"status": "Ready"}

    def failed(self, owner: Object, error: ReconcileError) -> Object:
        return {"status": "NotReady"}
