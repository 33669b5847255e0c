---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: oke-ol-inference
spec:
  base: oke-ol
  criteria: {service: oke, os: ol, intent: inference}
  constraints:
    - {name: K8s.server.version, value: ">= 1.30"}
