class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The kubeconfig file. Also read from the variable C(kubeconfig) and from E(K8S_AUTH_KUBECONFIG).
      - Without it or O(host), E(KUBECONFIG), then C(~/.kube/config), then the pod's own credentials are used.
    type: path
  context:
    description: The kubeconfig's context. Also read from the variable C(context) and from E(K8S_AUTH_CONTEXT).
    type: str
  host:
    description: The API server's URL. Also read from E(K8S_AUTH_HOST).
    type: str
  api_key:
    description: A bearer token for the API server. Also read from E(K8S_AUTH_API_KEY).
    type: str
  ca_cert:
    description: The CA certificate of the API server. Also read from E(K8S_AUTH_SSL_CA_CERT).
    type: path
  client_cert:
    description: A client certificate. Also read from E(K8S_AUTH_CERT_FILE).
    type: path
  client_key:
    description: The client certificate's key file. Also read from E(K8S_AUTH_KEY_FILE).
    type: path
  validate_certs:
    description:
      - Whether to verify the API server's certificate. Also read from E(K8S_AUTH_VERIFY_SSL).
      - It is verified unless this or the kubeconfig says otherwise.
    type: bool
  proxy:
    description: The URL of an HTTP proxy to the API server. Also read from E(K8S_AUTH_PROXY).
    type: str
"""
