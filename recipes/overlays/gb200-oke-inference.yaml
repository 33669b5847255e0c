---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-oke-inference
spec:
  base: oke-ol-inference
  criteria: {service: oke, accelerator: gb200, os: ol, intent: inference}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32.4"}
