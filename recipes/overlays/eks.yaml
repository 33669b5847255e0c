---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: eks
spec:
  criteria: {service: eks}
  constraints:
    - {name: K8s.server.version, value: ">= 1.28"}
