---
argument_specs:
  main:
    short_description: Measure NVIDIA Dynamo
    description:
      - Deploys a DynamoGraphDeployment with one vLLM worker on each free GPU of a node, measures it, and removes it.
      - The result is registered as C(dynamo_perf_result). The C(gate_) variables apply.
    options:
      dynamo_perf_model:
        description: The Hugging Face model. By default C(gate_model), then the recipe's, then Qwen/Qwen3-0.6B.
        type: str
      dynamo_perf_image:
        description: The image of the frontend and the workers. With no tag, it gets the operator's release.
        type: str
      dynamo_perf_routing_mode:
        description: Replaces the recipe's C(inference-routing-mode).
        type: str
      dynamo_perf_queue:
        description: An existing KAI queue.
        type: str
      dynamo_perf_args:
        description: More arguments for C(dynamo.vllm).
        type: list
        elements: str
      dynamo_perf_env:
        description: More environment variables for every component.
        type: dict
      dynamo_perf_resources:
        description: Each worker's requests and limits, besides its GPU.
        type: dict
      dynamo_perf_frontend_resources:
        description: The frontend's requests and limits.
        type: dict
      dynamo_perf_hf_token:
        description: A token for a gated model. By default E(HF_TOKEN).
        type: str
        no_log: true
      dynamo_perf_hf_secret:
        description: An existing Secret with the key C(HF_TOKEN) or C(token), used when no token is given.
        type: str
