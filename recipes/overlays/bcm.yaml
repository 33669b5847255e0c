---
# Self-managed clusters under Base Command Manager.
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: bcm
spec:
  criteria: {service: bcm}
  constraints:
    - {name: K8s.server.version, value: ">= 1.34"}
