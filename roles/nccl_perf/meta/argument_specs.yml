---
argument_specs:
  main:
    short_description: Measure NCCL all-reduce bandwidth
    description:
      - Runs all_reduce_perf across nodes over ssh, and proves which fabric carried it.
      - The result is registered as C(nccl_perf_result). The C(gate_) variables apply.
    options:
      nccl_perf_check:
        description: Which of the three NCCL checks to run. The plan sets it.
        type: str
      nccl_perf_fabric:
        description: The fabric's name. The recipe selects it.
        type: str
      nccl_perf_nodes:
        description: How many nodes to use. With 0, the recipe's C(nccl-nodes), or two.
        type: int
      nccl_perf_image:
        description: Replaces the fabric's image.
        type: str
      nccl_perf_preflight_image:
        description: The image that checks files on the nodes. It needs sh and grep.
        type: str
      nccl_perf_env:
        description: Variables for the ranks, laid over the fabric's.
        type: dict
      nccl_perf_rdma_resources:
        description: Extended resources for each worker, each with a count or V(all), laid over the fabric's.
        type: dict
      nccl_perf_resources:
        description: Each worker's requests and limits, besides its devices.
        type: dict
      nccl_perf_launcher_resources:
        description: The requests and limits of the launcher and the preflights.
        type: dict
      nccl_perf_max_size:
        description: The largest message, whose bandwidth is judged.
        type: str
