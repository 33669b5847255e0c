---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-gke-cos-inference
spec:
  base: gke-cos-inference
  criteria: {service: gke, accelerator: h100, os: cos, intent: inference}
  constraints:
    - {name: K8s.server.version, value: ">= 1.32"}
