"""Holds the cluster against the recipe's readiness constraints, before anything is deployed."""

from __future__ import annotations

from ..checks.placing import scope_of
from ..checks.request import Data, Step
from ..cluster.choice import why_outside
from ..cluster.client import ApiError, Client
from ..cluster.connection import Connection
from ..cluster.inventory import read_gpu_nodes
from ..errors import GateError
from ..redaction import Redactor
from ..variables import Variables
from ..verdict.node_facts import is_other_gpu
from ..verdict.readiness import judge_readiness
from .state import Run


class Denied(GateError):
    pass


def read_readiness(run: Run, step: Step, variables: Variables, options: Data, accelerators: Data) -> dict[str, str]:
    """Fills in the run's cluster and readiness, and returns the nodes to leave out for having another GPU."""
    redactor = Redactor()
    try:
        connection = Connection(options, redactor)
        client = Client(connection, variables.timeout_api)
        version = client.call("GET", "/version").get("gitVersion", "")
        nodes = read_gpu_nodes(client)
    except ApiError as error:
        raise (Denied if error.status == 403 else GateError)(redactor.text(str(error))) from None
    run.cluster = {
        "server": connection.server,
        "context": connection.context,
        "version": version,
        "namespace": variables.namespace,
        "gpu_nodes": len(nodes),
    }
    scope = scope_of(variables, step)
    in_scope = [node for node in nodes if not why_outside(node, scope)]
    accelerator = run.recipe["criteria"].get("accelerator", "any")
    other_gpus = {
        node.name: f"has another GPU, {node.product}"
        for node in in_scope
        if accelerator != "any" and is_other_gpu(node.as_object(), accelerator, accelerators)
    }
    # A pool of other GPUs is no fault, so long as the recipe's GPU is there too and the pool was not asked for.
    if scope.names or not any(node.product and node.name not in other_gpus for node in in_scope):
        other_gpus = {}
    judged = [node.as_object() for node in in_scope if node.name not in other_gpus]
    run.readiness = judge_readiness(run.recipe, version, judged, accelerators)
    return other_gpus
