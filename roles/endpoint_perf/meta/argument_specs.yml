---
argument_specs:
  main:
    short_description: Measure a running server
    description:
      - Measures an OpenAI-compatible URL or Service. It deploys no server and changes nothing of yours.
      - The result is registered as C(endpoint_perf_result). The C(gate_) variables apply.
    options:
      endpoint_perf_url:
        description: The URL, measured from the host that runs the task. By default C(gate_endpoint).
        type: str
      endpoint_perf_service:
        description: The Service, as C(namespace/name) or C(namespace/name:port). By default C(gate_service).
        type: str
      endpoint_perf_model:
        description: The model to request. By default C(gate_model), then the recipe's, then the one that the server lists.
        type: str
      endpoint_perf_api_key:
        description: A bearer token. By default E(PERFGATE_API_KEY).
        type: str
        no_log: true
      endpoint_perf_ca_cert:
        description: A PEM file with the CA that signed the server's certificate.
        type: str
      endpoint_perf_validate_certs:
        description: Whether to verify the server's certificate.
        type: bool
