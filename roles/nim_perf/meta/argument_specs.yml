---
argument_specs:
  main:
    short_description: Measure NVIDIA NIM
    description:
      - Deploys a NIMService with one worker on each free GPU of a node, measures it, and removes it.
      - The result is registered as C(nim_perf_result). The C(gate_) variables apply.
    options:
      nim_perf_model:
        description: The model to serve and request. By default C(gate_model), then the recipe's, then the one in the image.
        type: str
      nim_perf_image:
        description: The NIM image, with its tag. By default the model's entry in O(nim_perf_images), else O(nim_perf_any_model_image).
        type: str
      nim_perf_images:
        description: The image that holds each model. The first is the default.
        type: dict
      nim_perf_any_model_image:
        description: The image that serves any other model, from Hugging Face.
        type: str
      nim_perf_download_command:
        description: The command in the image that downloads the model into the cache.
        type: list
        elements: str
      nim_perf_env:
        description: More environment variables for the workers, such as C(NIM_MODEL_PROFILE).
        type: dict
      nim_perf_resources:
        description: Each worker's requests and limits, besides its GPU.
        type: dict
      nim_perf_ngc_api_key:
        description: The NGC key, for the model and for nvcr.io. By default E(NGC_API_KEY).
        type: str
        no_log: true
      nim_perf_ngc_secret:
        description: An existing Secret with the key C(NGC_API_KEY), used when no key is given.
        type: str
      nim_perf_hf_token:
        description: A token for a gated Hugging Face model. By default E(HF_TOKEN).
        type: str
        no_log: true
      nim_perf_hf_secret:
        description: An existing Secret with the key C(HF_TOKEN) or C(token), used when no token is given.
        type: str
      nim_perf_scheduler:
        description: The workers' scheduler, such as V(kai-scheduler).
        type: str
      nim_perf_queue:
        description: An existing KAI queue.
        type: str
