---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: oke-ol
spec:
  criteria: {service: oke, os: ol}
  constraints:
    - {name: K8s.server.version, value: ">= 1.28"}
