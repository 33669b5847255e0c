---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-aks-inference
spec:
  base: aks-inference
  criteria: {service: aks, accelerator: h100, intent: inference}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32.4"}
