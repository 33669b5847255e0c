---
# The options of the module awx.awx.credential_type, which are also the fields of /api/v2/credential_types/.
name: perfgate tokens
description: Tokens for pulling and calling the models that perfgate.gpu measures
kind: cloud
inputs:
  fields:
    - id: ngc_api_key
      label: NGC API key
      type: string
      secret: true
      help_text: Pulls NIM images and models. Leave it empty if the namespace already has the Secrets.
    - id: hf_token
      label: Hugging Face token
      type: string
      secret: true
      help_text: Downloads gated or private models.
    - id: endpoint_api_key
      label: Endpoint API key
      type: string
      secret: true
      help_text: The bearer token of a server that gate_endpoint or gate_service names.
injectors:
  env:
    NGC_API_KEY: "{{ ngc_api_key }}"
    HF_TOKEN: "{{ hf_token }}"
    PERFGATE_API_KEY: "{{ endpoint_api_key }}"
