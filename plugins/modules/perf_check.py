from __future__ import annotations

DOCUMENTATION = r"""
module: perf_check
short_description: Measure inference or NCCL performance
version_added: 0.1.0
description:
  - Measures one target, and returns its metrics. The task fails where there is no valid measurement.
  - A O(workload) is deployed, measured and removed within this task. A lease frees its GPUs if the task dies.
  - It follows the play's C(gate_) variables, such as C(gate_namespace) and the time-outs.
  - Use M(perfgate.gpu.constraint_eval) to hold the metrics against limits.
author: The perfgate maintainers
requirements:
  - For O(service) and O(workload), the Python packages kubernetes, PyYAML, Jinja2, jmespath and cryptography.
  - For O(endpoint) and O(results), Python 3.9 alone, so that they can be delegated to any host.
extends_documentation_fragment: perfgate.gpu.connection
attributes:
  check_mode:
    description: Shows the plan, and has the API server dry-run the manifests. It sends no load.
    support: full
options:
  check:
    description: The check to run.
    type: str
    required: true
    choices: [inference-perf, nccl-all-reduce-bw, nccl-all-reduce-bw-net, nccl-all-reduce-bw-nvls]
  results:
    description: A saved nccl-tests log, or an export of AIPerf, GenAI-Perf or C(vllm bench serve).
    type: path
  endpoint:
    description: The URL of a running OpenAI-compatible server, with or without C(/v1).
    type: str
  service:
    description: A running Service, as C(namespace/name) or C(namespace/name:port), to measure from inside the cluster.
    type: str
  model:
    description: The model to request. By default, the one that the server lists.
    type: str
  gpus:
    description: The GPUs behind O(endpoint), O(service) or O(results). By default C(gate_gpus), which is 1.
    type: int
  concurrency:
    description: The requests in flight. By default 16 for each GPU.
    type: int
  requests:
    description: The requests to measure. By default 1000, or eight times the concurrency if that is more.
    type: int
  warmup:
    description: The requests to send first and leave out. By default as many as the concurrency.
    type: int
  input_tokens:
    description: The length of each prompt. By default 128.
    type: int
  output_tokens:
    description: The length of each answer. By default 128.
    type: int
  seed:
    description: Seeds the prompts. By default 100.
    type: int
  sweep:
    description: Further concurrencies to measure on the same server.
    type: list
    elements: int
  objectives:
    description: Latency objectives in milliseconds, for the metric C(inference-goodput).
    type: dict
    suboptions:
      ttft:
        description: The time to the first token.
        type: float
      itl:
        description: The mean time between tokens.
        type: float
      latency:
        description: The time to the last token.
        type: float
  endpoint_api_key:
    description: A bearer token for O(endpoint) or O(service). Also read from E(PERFGATE_API_KEY).
    type: str
  endpoint_ca_cert:
    description: A PEM file with the CA that signed the server's certificate.
    type: path
  endpoint_validate_certs:
    description: Whether to verify the server's certificate.
    type: bool
    default: true
  workload:
    description: What to deploy. A role fills this in; see C(docs/extending.md).
    type: dict
    suboptions:
      runtime:
        description: The runtime's name in the report.
        type: str
        required: true
      role:
        description: The prefix of the role's variables, which error messages point to.
        type: str
        required: true
      template:
        description: The text of a Jinja template of the manifests.
        type: str
      values:
        description: More names for the template.
        type: dict
        default: {}
      image:
        description: The workers' image. For NCCL, the fabric's by default.
        type: str
        default: ""
      env:
        description: The workers' environment variables.
        type: dict
        default: {}
      resources:
        description: Each worker's requests and limits, besides its GPUs.
        type: dict
        default: {}
      credentials:
        description: Values to hand to the workers through a Secret that ends with the run.
        type: list
        elements: dict
        default: []
        suboptions:
          name:
            description: The environment variable, and the key in the Secret.
            type: str
            required: true
          value:
            description: The credential.
            type: str
          secret:
            description: An existing Secret that holds it, under its name or under C(token), for when there is no value.
            type: str
          when_absent:
            description: What to do when neither a value nor a Secret is given.
            type: str
            choices: [error, omit, empty]
            default: omit
          registry:
            description: A registry that takes the credential as its password.
            type: str
          username:
            description: The user at that registry.
            type: str
      operator:
        description: The operator whose custom resource the template holds.
        type: dict
        suboptions:
          name:
            description: Its name in messages.
            type: str
            required: true
          group:
            description: The resource's API group.
            type: str
            required: true
          plural:
            description: The resource's plural name.
            type: str
            required: true
          ready:
            description: A JMESPath expression that is true of the resource once it is ready.
            type: str
            required: true
          versions:
            description:
              - The API versions, best first. Each has a C(name).
              - It may have its own C(template), an image C(tag), a pattern of C(releases), and C(routing_modes).
            type: list
            elements: dict
            required: true
      download:
        description: How to fill the model cache. Without it there is no cache.
        type: dict
        suboptions:
          key:
            description: Names what is downloaded. Runs with the same key share a cache.
            type: str
            required: true
          command:
            description: The command, which runs in the workers' image.
            type: list
            elements: str
            required: true
          path_variable:
            description: The environment variable that tells the command where to write.
            type: str
            required: true
          needs_gpu:
            description: Whether the command must see a GPU.
            type: bool
            default: false
          user:
            description: The user to run as.
            type: int
            default: 1000
          group:
            description: The group to run as.
            type: int
            default: 1000
      service_suffix:
        description: What follows the run's name in the name of the Service to load.
        type: str
        default: ""
      port:
        description: That Service's port.
        type: int
        default: 8000
      other_pods:
        description: How many pods there are besides the workers, such as a frontend.
        type: int
        default: 0
      routing_mode:
        description: Replaces the recipe's C(inference-routing-mode).
        type: str
      fabric:
        description: For NCCL, the fabric's name.
        type: str
      nodes:
        description: For NCCL, how many nodes to use. With 0, the recipe's C(nccl-nodes), or two.
        type: int
        default: 0
      rdma_resources:
        description: For NCCL, extended resources for each worker, each with a count or V(all).
        type: dict
        default: {}
      max_size:
        description: For NCCL, the largest message.
        type: str
        default: 16G
  gate:
    description: The C(gate_) variables and the run's plan. The action plugin fills this in.
    type: dict
"""

EXAMPLES = r"""
- name: Measure a running server from a bastion
  perfgate.gpu.perf_check:
    check: inference-perf
    endpoint: https://llm.example.org/v1
    concurrency: 64
  delegate_to: bastion
  register: inference

- name: Read a log that Slurm saved
  perfgate.gpu.perf_check:
    check: nccl-all-reduce-bw
    results: slurm-1234.out
  register: nccl
"""

RETURN = r"""
metrics:
  description: Each metric's name with its value. Empty where there is no valid measurement.
  returned: always
  type: dict
  sample: {"nccl-all-reduce-bw": 338.8}
details:
  description: The full results, such as the load, the confidence intervals or NCCL's size curve.
  returned: always
  type: dict
errors:
  description: Why there is no valid measurement.
  returned: always
  type: list
  elements: str
violations:
  description: What is wrong whatever the speed, such as wrong values or a fall-back to sockets. It fails the task.
  returned: always
  type: list
  elements: str
notes:
  description: What else a reader should know.
  returned: always
  type: list
  elements: str
nodes:
  description: The nodes that were measured.
  returned: always
  type: list
  elements: str
leftovers:
  description: Objects that were deleted but had not gone in time.
  returned: always
  type: list
  elements: str
manifests:
  description: In check mode, the objects that a run would create, with Secrets masked.
  returned: always
  type: list
  elements: dict
"""

from typing import Any

from ansible.module_utils.basic import env_fallback

from ..module_utils.checks.perform import perform
from ..module_utils.connection_options import CONNECTION_SPEC
from ..module_utils.host import run_module

CREDENTIAL_SPEC = {
    "name": {"type": "str", "required": True},
    "value": {"type": "str", "no_log": True},
    "secret": {"type": "str", "no_log": False},
    "when_absent": {"type": "str", "choices": ["error", "omit", "empty"], "default": "omit"},
    "registry": {"type": "str"},
    "username": {"type": "str"},
}
OPERATOR_SPEC = {
    **{name: {"type": "str", "required": True} for name in ("name", "group", "plural", "ready")},
    "versions": {"type": "list", "elements": "dict", "required": True},
}
DOWNLOAD_SPEC = {
    "key": {"type": "str", "required": True, "no_log": False},
    "command": {"type": "list", "elements": "str", "required": True},
    "path_variable": {"type": "str", "required": True},
    "needs_gpu": {"type": "bool", "default": False},
    **{name: {"type": "int", "default": 1000} for name in ("user", "group")},
}
WORKLOAD_SPEC = {
    **{name: {"type": "str", "required": True} for name in ("runtime", "role")},
    **{name: {"type": "str"} for name in ("template", "routing_mode", "fabric")},
    **{name: {"type": "str", "default": ""} for name in ("image", "service_suffix")},
    **{name: {"type": "dict", "default": {}} for name in ("values", "env", "resources", "rdma_resources")},
    **{name: {"type": "int", "default": 0} for name in ("other_pods", "nodes")},
    "port": {"type": "int", "default": 8000},
    "max_size": {"type": "str", "default": "16G"},
    "credentials": {"type": "list", "elements": "dict", "default": [], "options": CREDENTIAL_SPEC},
    "operator": {"type": "dict", "options": OPERATOR_SPEC},
    "download": {"type": "dict", "options": DOWNLOAD_SPEC},
}
CHECKS = ["inference-perf", "nccl-all-reduce-bw", "nccl-all-reduce-bw-net", "nccl-all-reduce-bw-nvls"]
COUNTS = ("gpus", "concurrency", "requests", "warmup", "input_tokens", "output_tokens", "seed")
ARGUMENT_SPEC: dict[str, Any] = {
    "check": {"type": "str", "required": True, "choices": CHECKS},
    **{name: {"type": "path"} for name in ("results", "endpoint_ca_cert")},
    **{name: {"type": "str"} for name in ("endpoint", "service", "model")},
    **{name: {"type": "int", "no_log": False} for name in COUNTS},
    "sweep": {"type": "list", "elements": "int"},
    "objectives": {"type": "dict", "options": {name: {"type": "float"} for name in ("ttft", "itl", "latency")}},
    "endpoint_api_key": {"type": "str", "no_log": True, "fallback": (env_fallback, ["PERFGATE_API_KEY"])},
    "endpoint_validate_certs": {"type": "bool", "default": True},
    "workload": {"type": "dict", "options": WORKLOAD_SPEC},
    "gate": {"type": "dict"},
    **CONNECTION_SPEC,
}
run = perform


def main() -> None:
    run_module(run, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
